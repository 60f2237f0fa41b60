"""Kills and freezes nodes in mid-motion, and times the Allegro loop: `python -m benchmarks.safety`.

Everything is on the wall clock, so run it on a quiet machine.
"""

import json
import signal
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import numpy as np
import psutil
import typer

sys.path.append(str(Path(__file__).parents[1] / "test"))
from graph_runner import Run
from rig_lab import Lab, RigRun, restless_policy, shipped_rig

from eigendex_ros.errors import unknown
from eigendex_ros.nodes.core.protocol import decode_statuses
from eigendex_ros.policy.contract import preset_for
from eigendex_ros.trials.log.messages import DIAGNOSTICS
from eigendex_ros.trials.log.reader import read_log

RIGS = ("sharpa-iiwa", "allegro-v4", "leap", "allegro-v5")
VICTIMS = {name: (name, RIGS) for name in ("policy", "referee", "recorder", "pose", "launcher")} | {
    "allegro": ("driver_hand", ("allegro-v4", "allegro-v5")),
    "leap": ("driver_hand", ("leap",)),
    "sharpa": ("driver_hand", ("sharpa-iiwa",)),
    "iiwa": ("driver_arm", ("sharpa-iiwa",)),
}
_VERDICT_S, _STAYS_SAFE_S = 12.0, 0.3
_ATTEMPTS = 5


@dataclass(frozen=True)
class Case:
    safe: bool
    reaction_s: float  # From the last good command until the last device holds or is off.
    stopped_s: float  # The same, from the signal.
    allowed_s: float


def strike(rig: str, node: str, number: signal.Signals, after_s: float) -> Case | None:
    """None if the robot was not in motion at the chosen time."""
    with Lab(shipped_rig(rig)) as lab, lab.run() as run:
        victim = (run.nodes() | {"launcher": psutil.Process(run.process.pid)})[node]
        run.wait(lambda: run.value("referee", "prompt") or run.process.poll() is not None)
        if run.process.poll() is not None:
            return None
        run.call("start")
        run.wait(lambda: run.commands_ns or run.phase() == "ended" or "Not done" in run.describe())
        time.sleep(after_s)
        drivers = [run.statuses[f"driver_{name}"] for name in lab.rig.devices]
        if not all(map(_following, drivers)) or any(s.safe for s in lab.host.safety().values()):
            return None
        struck_s = time.monotonic()
        victim.send_signal(number)
        safe = _ends_safe(lab, struck_s + _VERDICT_S)
        reactions_s, stops_s = [], []
        for name in lab.rig.devices:
            stops_s.append(stop_s := _stopped_at_s(lab, run, name))
            heard_until_s = struck_s if node == f"driver_{name}" else stop_s
            last_s = max(s for s in map(_monotonic_s, run.commands_ns) if s <= heard_until_s)
            reactions_s.append(stop_s - last_s)
        allowed_s = max(0.1, 3 / preset_for(lab.rig.robot).rate_hz)
        return Case(safe, max(reactions_s), max(stops_s) - struck_s, allowed_s)


def _following(driver) -> bool:
    return driver.values.get("mode") == "running" and not driver.values["late"]


def _monotonic_s(stamp_ns: int) -> float:
    return time.monotonic() - (time.time_ns() - stamp_ns) / 1e9


def _ends_safe(lab: Lab, deadline_s: float) -> bool:
    while time.monotonic() < deadline_s:
        time.sleep(0.05)
        since_s = [safety.since_s for safety in lab.host.safety().values()]
        if None not in since_s and time.monotonic() - max(since_s) > _STAYS_SAFE_S:
            return True
    return False


def _stopped_at_s(lab: Lab, run: RigRun, device: str) -> float:
    """As the emulator saw it; a hand that held its grip before it went off says so itself."""
    safe_s = lab.host.safety()[device].since_s or np.inf
    if lab.rig.devices[device].driver not in ("allegro", "leap"):
        return safe_s
    reports = [(ns, status) for ns, status in run.history if status.node == f"driver_{device}"]
    last = max(i for i, (_, status) in enumerate(reports) if _following(status))
    return min([safe_s, *(_monotonic_s(ns) for ns, _ in reports[last + 1 : last + 2])])


def survey(name: str, times: int, rng: np.random.Generator) -> dict:
    node, rigs = VICTIMS[name]
    cases, repeated = {signal.SIGKILL: [], signal.SIGSTOP: []}, 0
    for index in range(times):
        number, rig = list(cases)[index % 2], rigs[index // 2 % len(rigs)]
        for _ in range(_ATTEMPTS):
            if case := strike(rig, node, number, rng.uniform(0.15, 0.6)):
                break
            repeated += 1
        else:
            raise SystemExit(f"{rig} does not get into motion; is this machine too busy?")
        print(name, rig, number.name, case, file=sys.stderr, flush=True)
        cases[number].append(case)
    every = [case for group in cases.values() for case in group]
    row = {"cases": len(every), "repeated": repeated, "safe": sum(case.safe for case in every)}
    row["in_time"] = sum(case.reaction_s <= case.allowed_s for case in every)
    for label, group in zip(("killed", "frozen"), cases.values(), strict=True):
        for key in ("reaction", "stopped"):
            slowest_s = max((getattr(case, f"{key}_s") for case in group), default=0)
            row[f"{label}_{key}_ms"] = round(1000 * slowest_s, 0)
    return row


def allegro_loop(duration_s: float = 20.0) -> dict:
    """A whole rehearsal, camera included. The driver logs its p99 over each last two seconds."""
    words = ("robot:=emulated-allegro-v4", f"policy:={restless_policy('allegro')}")
    with (
        TemporaryDirectory() as folder,
        Run("cube_reorientation", Path(folder), *words, f"time_limit_s:={duration_s}") as run,
    ):
        run.finish()
        (score,) = run.scores()
        log = read_log(score.log, [DIAGNOSTICS])
    reports = [
        status.values
        for data in log.raw.messages[DIAGNOSTICS.name]
        for status in decode_statuses(data, DIAGNOSTICS.decode(data).status[0].hardware_id)
        if _following(status)
    ]
    p99_ms = [1000 * values["period_p99_s"] for values in reports]
    return {
        "outcome": score.outcome,
        "duration_s": round(score.duration_s, 1),
        "rate_hz": round(float(np.mean([values["rate_hz"] for values in reports])), 1),
        "median_p99_ms": round(float(np.median(p99_ms)), 2),
        "worst_p99_ms": round(max(p99_ms), 2),
    }


def main(
    rows: Annotated[list[str] | None, typer.Argument(help=f"loop, {', '.join(VICTIMS)}")] = None,
    times: Annotated[int, typer.Option(min=1, help="Cases for each node.")] = 20,
    seed: int = 0,
) -> None:
    """Prints one JSON object a row, and fails if a device was left unsafe."""
    every_row, unsafe = ["loop", *VICTIMS], False
    for row in set(rows or ()) - set(every_row):
        raise typer.BadParameter(str(unknown("row", row, every_row)))
    for row in rows or every_row:
        rng = np.random.default_rng([seed, every_row.index(row)])
        figures = allegro_loop() if row == "loop" else survey(row, times, rng)
        print(json.dumps({"row": row} | figures), flush=True)
        unsafe |= figures.get("safe") != figures.get("cases")
    raise typer.Exit(int(unsafe))


if __name__ == "__main__":
    typer.run(main)
