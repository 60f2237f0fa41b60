"""Runs one command in an empty folder, and measures it from outside."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from benchmarks.commands import ROOT
from benchmarks.commands.cases import Case
from benchmarks.commands.native import TALLY
from eigendex_ros.errors import Fault

_TIMEOUT_S = 600
# A child of this large process would start with its peak of memory, so a small one stands between.
_WATCHER = """
import os, resource, signal, subprocess, sys
signal.signal(signal.SIGINT, lambda *_: None)
status = subprocess.call(sys.argv[1:])
used = resource.getrusage(resource.RUSAGE_CHILDREN)
with open("usage", "w") as file:
    print([used.ru_utime + used.ru_stime, used.ru_maxrss], file=file)
sys.exit(status)
"""


def time_command(case: Case, words: Sequence[object], parent: Path) -> dict[str, float]:
    module = "benchmarks.commands.native" if case.native else "eigendex_ros"
    program = case.program or (sys.executable, "-m", module)
    pin = ("taskset", "-c", str(min(os.sched_getaffinity(0)))) * case.one_core
    command = [*pin, sys.executable, "-Sc", _WATCHER, *program, *map(str, words)]
    with tempfile.TemporaryDirectory(dir=parent) as name:
        folder, figures = Path(name), {}
        with (folder / "output").open("w") as output:
            began_s = time.monotonic()
            process = subprocess.Popen(
                command,
                cwd=folder,
                env=os.environ | {"PYTHONPATH": str(ROOT)},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        try:
            while process.poll() is None and time.monotonic() < began_s + _TIMEOUT_S:
                if case.ready and not figures and case.ready(folder):
                    figures["ready_s"] = time.monotonic() - began_s
                    if case.serves:
                        os.killpg(process.pid, signal.SIGINT)
                time.sleep(0.02 if case.ready and not figures else 0.005)
            figures["wall_s"] = time.monotonic() - began_s
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
        if process.wait():
            raise Fault(f"status {process.returncode}: {(folder / 'output').read_text()[-400:]}")
        cpu_s, peak_kb = json.loads((folder / "usage").read_text())
        figures |= {"cpu_s": cpu_s, "cores": cpu_s / figures["wall_s"], "peak_mb": peak_kb // 1000}
        if case.native:
            figures["native_share"] = sum(map(float, (folder / TALLY).read_text().split())) / cpu_s
    return {key: round(value, 3 if "share" in key else 2) for key, value in figures.items()}
