"""Studies for tests: real plans and real logs, with chosen scores in place of a simulation."""

from pathlib import Path

import numpy as np
import yaml

from eigendex_ros.trials.log import messages
from eigendex_ros.trials.log.records import RecordEncoder
from eigendex_ros.trials.log.schema import Event, make_header
from eigendex_ros.trials.log.writer import LogWriter
from eigendex_ros.trials.planning.plan import Plan
from eigendex_ros.trials.planning.planner import make_plan


def write_plan(path: Path, policies: dict[str, Path], **settings) -> Path:
    document = {"policies": {name: str(file) for name, file in policies.items()}}
    document |= {"tasks": ["cube-leap"], "trials": 3} | settings
    path.write_text(yaml.safe_dump(document, sort_keys=False))
    return path


def start(experiment: Path | str, log_dir: Path, graph="cube_reorientation", **values) -> Plan:
    given = {"experiment": str(experiment), "log_dir": str(log_dir), "pose": "truth"}
    return make_plan(graph, given | values)


def write_trial(plan: Plan, number: int, reached: int, outcome="stuck", *, crash=False, **end):
    """One goal a second, and one second more. The targets accelerate at 2 rad/s^2."""
    trial = plan.trial(number)
    log = LogWriter(trial.log, make_header(plan, trial))
    referee, policy, rate_hz = RecordEncoder(0), RecordEncoder(0), int(trial.contract.rate_hz)
    for tick in range((reached + 1) * rate_hz + 1):
        stamp_ns = round(tick * 1e9 / rate_hz)
        record = referee.encode(stamp_ns, reached=min(reached, tick // rate_hz))
        log.write(messages.REFEREE_RECORD, stamp_ns, record)
        target_rad = np.full(2, (tick / rate_hz) ** 2)
        record = policy.encode(stamp_ns, pose_age_s=0.04, compute_s=0.002, q_target_rad=target_rad)
        log.write(messages.POLICY_RECORD, stamp_ns, record)
    log.flush()
    unclosed = trial.log.read_bytes()
    event = Event(stamp_ns=stamp_ns, trial_id=trial.id, kind="end", outcome=outcome, **end)
    log.write(messages.EVENTS, stamp_ns, event.encode())
    log.close()
    if crash:
        trial.log.write_bytes(unclosed)
    return trial.log


def run_all(plan: Plan, goals=(2, 5, 9), count: int | None = None) -> list[Path]:
    """Policy i reaches `goals[i]`, plus a little that varies with the seed."""
    return [
        write_trial(plan, number, goals[slot.policy] + slot.seed * (1 + slot.policy) % 3)
        for number, slot in enumerate(plan.slots[:count], 1)
    ]
