import signal
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from eigendex_ros.errors import unknown

app = typer.Typer()
# The arm and its hand move in one world, so either name brings both.
_RIGS = {"sharpa": "sharpa-iiwa", "iiwa": "sharpa-iiwa"} | {
    name: name for name in ("allegro-v4", "allegro-v5", "leap")
}


@app.command()
def emulate(
    device: Annotated[str, typer.Argument(metavar=f"{{{','.join(_RIGS)}}}")],
    task: Annotated[
        str | None, typer.Option(help="The task whose object and scene to show.")
    ] = None,
) -> None:
    """Stand in for a device until Ctrl-C, for rehearsing a rig file."""
    from eigendex_ros.hardware.rig import load_rig
    from eigendex_ros.nodes.launching.supervisor import require_ros
    from eigendex_ros.trials.task import load_task, task_for

    if device.lower() not in _RIGS:
        raise unknown("device", device, _RIGS)
    require_ros()
    from eigendex_ros.nodes.devices.bench_rig import bench_rig

    rig = load_rig(f"emulated-{_RIGS[device.lower()]}")
    scene = load_task(task or task_for(rig.robot))
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    signal.signal(signal.SIGTTIN, signal.SIG_IGN)  # Or reading in the background would freeze it.
    with (
        suppress(KeyboardInterrupt),
        tempfile.TemporaryDirectory(prefix="eigendex-") as folder,
        bench_rig(rig, scene, Path(folder)) as bench,
    ):
        print(f"# Rehearse with robot:={bench.rig_file}, or copy these lines to your rig file.")
        print("# Enter puts the object back at its start. Ctrl-C ends the emulator.")
        print(bench.rig_file.read_text(), flush=True)
        with suppress(OSError):
            for _ in sys.stdin:
                bench.host.place_object(bench.start_pose)
        threading.Event().wait()
