"""One node's process: `python -m eigendex_ros.nodes.main NAME JOB_FILE`."""

import gc
import importlib
import os
import shutil
import signal
import sys
import threading
from contextlib import closing, suppress
from pathlib import Path

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_ROLES = {
    "trial": ("policy", "referee", "recorder"),
    "devices": ("driver", "simulator", "emulator"),
    "pose": ("pose",),
    "operator": ("console",),
    "link": ("link", "remote"),
    "commissioning": ("doctor",),
}
_FOLDERS = {role: folder for folder, roles in _ROLES.items() for role in roles}


def main() -> int:
    # First, so that Ctrl-C during the slow imports below is not a traceback.
    stop = threading.Event()
    for each in STOP_SIGNALS:
        signal.signal(each, lambda *_: stop.set())
    gc.disable()  # Start-up makes little garbage, and looking for it takes a tenth of the time.

    name = sys.argv[1]
    role = name.partition("_")[0]
    if role == "driver":
        from eigendex_ros.hardware.devices.sharpa import preload_libfmt

        preload_libfmt()

    import rclpy
    from rclpy.signals import SignalHandlerOptions

    from eigendex_ros.nodes.core.discovery import EarlyJoin

    try:
        job_json = Path(sys.argv[2]).read_bytes()
    except FileNotFoundError:
        return 0  # The run ended before this node had started, and its DDS profile is gone too.
    # A node must go on talking after a signal, until the trial's log is closed.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    early = EarlyJoin(name)

    from eigendex_ros.errors import EigendexError
    from eigendex_ros.nodes.core.base import Launch
    from eigendex_ros.nodes.core.clock_steps import waking_after_steps
    from eigendex_ros.nodes.launching.graph import ERROR_SUFFIX, Job

    job = Job.model_validate_json(job_json)
    try:
        with closing(early):
            module = importlib.import_module(f"eigendex_ros.nodes.{_FOLDERS[role]}.{role}_node")
            launch = Launch(name, job, stop, early.joined_s)
            node = getattr(module, f"{role.capitalize()}Node")(launch)
        gc.freeze()  # Keeps later collections short, and so out of the control loop's way.
        gc.enable()
        try:
            with waking_after_steps(node.create_guard_condition(lambda: None).trigger):
                return node.run()
        finally:
            node.destroy_node()
    except EigendexError as error:
        who = "" if name == job.leader else f"{name}: "
        print(f"eigendex: {who}{error}", file=sys.stderr)
        with suppress(OSError):
            (job.folder / f"{name}{ERROR_SUFFIX}").write_text(str(error), errors="replace")
        return error.exit_status
    finally:
        if os.getppid() != job.launcher_pid:  # A killed launcher cannot tidy up.
            shutil.rmtree(job.folder, ignore_errors=True)
        rclpy.shutdown()


if __name__ == "__main__":
    status = main()
    for each in STOP_SIGNALS:  # Python drops its handlers before it has finished exiting.
        signal.signal(each, signal.SIG_IGN)
    sys.exit(status)
