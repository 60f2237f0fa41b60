"""`python -m benchmarks.soak [--minutes 30]`. It is on the wall clock, so use a quiet machine."""

import signal
import sys
import time
from collections import defaultdict
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import numpy as np
import psutil
import typer

sys.path.append(str(Path(__file__).parents[2] / "test"))
from graph_runner import Run

from benchmarks.soak import page
from benchmarks.soak.empty_timer import empty_timers
from benchmarks.soak.ticks import summarise_ticks
from eigendex_ros.cli.output import JsonFlag, print_json, print_table

_SAMPLE_S, _LISTED = 5.0, 10
_USAGE = ("time_s", "resident_mb", "threads", "open_files", "cpu_s")


def _usage(process: psutil.Process, time_s: float) -> tuple[float, ...]:
    memory_mb, cpu_s = process.memory_info().rss / 1e6, sum(process.cpu_times()[:2])
    return time_s, memory_mb, process.num_threads(), process.num_fds(), cpu_s


def _attend(run: Run, seconds: float) -> dict:
    """Keeps the trials going, past any fault, so that the same processes are seen throughout."""
    console = page.Page(run.expect(r"http://([\d.:]+)/")[1])
    processes = run.nodes() | {"launcher": psutil.Process(run.process.pid)}
    usage, unanswered, began_s, sample_s = defaultdict(list), 0, time.monotonic(), _SAMPLE_S
    while (time_s := time.monotonic() - began_s) < seconds and run.process.poll() is None:
        try:
            console.update()
        except (OSError, HTTPException, KeyError):
            unanswered += 1
        if time_s >= sample_s:
            sample_s += _SAMPLE_S
            for name, process in processes.items():
                with suppress(psutil.Error):
                    usage[name].append(_usage(process, time_s))
        time.sleep(max(began_s + time_s + page.PERIOD_S - time.monotonic(), 0))
    return {
        "minutes": time_s / 60,
        "ended_early": time_s < seconds,
        "rescues": console.rescues,
        "console": {"polls": console.polls, "unanswered": unanswered},
        "usage": {
            name: dict(zip(_USAGE, np.transpose(rows).tolist(), strict=True))
            for name, rows in usage.items()
        },
    }


def _usage_row(name: str, usage: dict[str, list[float]]) -> list[str]:
    """The median of each fifth of the run, since a sample may fall in or between trials."""
    cells = [name]
    for key in _USAGE[1:4]:
        fifths = (part for part in np.array_split(usage[key], 5) if len(part))
        cells.append(" ".join(f"{np.median(part):.0f}" for part in fifths))
    return [*cells, f"{np.ptp(usage['cpu_s']) / max(np.ptp(usage['time_s']), _SAMPLE_S):.0%}"]


def _show(result: dict) -> None:
    missed, console = result["missed"], result["console"]
    print(f"{result['minutes']:.1f} minutes, {result['steps']} steps, trials: {result['outcomes']}")
    print(f"Missed deadlines: {missed['ours']} ours, {missed['machine']} the machine's.")
    print(f"The console answered {console['polls']} polls, and missed {console['unanswered']}.")
    print(f"Scheduling: {'real-time' if result['realtime'] else 'ordinary'}.")
    print(f"Times that an unattended run would have ended: {len(result['rescues'])}.")
    for line in (*result["faults"][:_LISTED], *result["rescues"][:_LISTED]):
        print(f"  {line}")
    late = [(name, *(f"{v:.2f}" for v in ms.values())) for name, ms in result["late_ms"].items()]
    print_table(("After the deadline, ms", "Median", "p99", "Max"), late)
    if gaps := sorted(result["gaps"], key=lambda gap: -gap["missed"])[:_LISTED]:
        rows = [[f"{v:.1f}" if isinstance(v, float) else str(v) for v in g.values()] for g in gaps]
        print_table(tuple(gaps[0]), rows)
    rows = [_usage_row(name, usage) for name, usage in result["usage"].items()]
    print_table(("By fifths of the run", "Resident MB", "Threads", "Open files", "CPU"), rows)


def main(
    minutes: Annotated[float, typer.Option(min=0.1)] = 30,
    keep: Annotated[Path | None, typer.Option(help="A new folder, to keep the logs in.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Exits with 1 if we missed a deadline, or anything would have ended an unattended run."""
    if keep and keep.exists():
        raise typer.BadParameter(f"{keep} exists")
    words = ("robot:=emulated-sharpa-iiwa", "autostart:=false", f"trials:={round(minutes * 60)}")
    with TemporaryDirectory() as scratch:
        folder = keep or Path(scratch)
        with empty_timers() as wakes, Run("tool_task", folder, *words) as run:
            result = _attend(run, minutes * 60)
            run.signal_all(signal.SIGINT)
            run.expect(None)
        result |= summarise_ticks(folder, wakes)
    if result["ended_early"]:
        print(f"The run ended early:\n{run.output[-3000:]}", file=sys.stderr)
    (print_json if as_json else _show)(result)
    failures = (result["ended_early"], result["faults"], result["rescues"], not result["steps"])
    raise typer.Exit(int(any(failures) or result["missed"]["ours"] > 0))


if __name__ == "__main__":
    typer.run(main)
