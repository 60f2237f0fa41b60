"""What a report draws of one trial. A closed log ends with it, so no report reads the ticks."""

import json
from contextlib import suppress

import numpy as np
from pydantic import Field

from eigendex_ros.config import Settings
from eigendex_ros.trials.log.messages import DIAGNOSTICS
from eigendex_ros.trials.log.reader import TrialLog

LATE_PERIODS = 1.5


class Spread(Settings):
    median_s: float
    p99_s: float
    max_s: float


class Digest(Settings):
    format_version: int = 1
    goal_times_s: tuple[float, ...] = ()
    roughness_rad_s2: float | None = None  # The RMS acceleration of the joint targets.
    ticks: int = 0
    late_ticks: int = 0
    timing: dict[str, Spread] = Field(default_factory=dict)  # period, compute, pose_age.
    guard: dict[str, dict[str, dict[str, int]]] = Field(default_factory=dict)
    hottest_c: dict[str, float] = Field(default_factory=dict)  # By node.


def digest_log(log: TrialLog) -> Digest:
    """`log` must have been read with the diagnostics topic."""
    referee, policy, rate_hz = log.referee, log.policy, log.header.rate_hz
    gains = np.diff(referee["reached"], prepend=0) > 0 if referee else None
    period_s = np.diff(policy.get("time_s", []))
    series = {
        "period": period_s,
        "compute": policy.get("compute_s", np.zeros(0)),
        "pose_age": policy.get("pose_age_s", np.zeros(0)),
    }
    roughness = None
    if len(period_s) > 1:
        steps_rad = np.diff(policy["q_target_rad"], 2, axis=0)
        roughness = float(np.sqrt(np.mean(steps_rad**2))) * rate_hz**2
    return Digest(
        goal_times_s=tuple(referee["time_s"][gains].round(3).tolist()) if referee else (),
        roughness_rad_s2=roughness,
        ticks=len(policy.get("time_s", ())),
        late_ticks=int((period_s > LATE_PERIODS / rate_hz).sum()),
        timing={name: _spread(values) for name, values in series.items() if len(values)},
        guard=log.end.guard if log.end else {},
        hottest_c=_hottest_c(log.raw.messages.get(DIAGNOSTICS.name, [])),
    )


def _spread(values_s: np.ndarray) -> Spread:
    median_s, p99_s, max_s = np.percentile(values_s, (50, 99, 100)).tolist()
    return Spread(median_s=median_s, p99_s=p99_s, max_s=max_s)


def _hottest_c(messages: list[bytes]) -> dict[str, float]:
    hottest: dict[str, float] = {}
    entries = (e for m in messages if b"temperatures_c" in m for e in DIAGNOSTICS.decode(m).status)
    for entry in entries:
        for text in (pair.value for pair in entry.values if pair.key == "temperatures_c"):
            with suppress(ValueError, TypeError, AttributeError):  # Other programs publish too.
                hottest[entry.name] = max(hottest.get(entry.name, 0), *json.loads(text).values())
    return hottest
