"""The policy's deadlines, from the logs: they lie at whole periods from each trial's start."""

from collections import Counter
from pathlib import Path

import numpy as np

from benchmarks.soak.empty_timer import Wakes
from eigendex_ros.trials.log.reader import TrialLog, logs_under, read_log

PERIOD_S = 1 / 60
_AFTERMATH_S = 3 * PERIOD_S  # After a stall, the inputs are still old for this long.


def spread_ms(values_s: np.ndarray) -> dict[str, float]:
    found = np.quantile(values_s, (0.5, 0.99, 1)) * 1000
    return dict(zip(("median", "p99", "max"), found.tolist(), strict=True))


def _gaps(log: TrialLog, wakes: Wakes) -> list[dict]:
    """Each run of deadlines, from the first step on, with no step done before the next deadline."""
    time_s, judged_s = log.policy["time_s"], log.referee["time_s"]
    ticks = time_s // PERIOD_S
    met = ticks[(time_s + log.policy["compute_s"]) // PERIOD_S == ticks]
    end = judged_s[-1] // PERIOD_S + 1
    edges, gaps = np.unique([ticks[0] - 1, *met[met < end], end]), []
    for index in np.flatnonzero(np.diff(edges) > 1):
        from_s, to_s = (edges[index] + 1) * PERIOD_S, edges[index + 1] * PERIOD_S
        start_s = log.events[0].stamp_ns / 1e9
        stall_s = wakes.worst_s(start_s + from_s - _AFTERMATH_S, start_s + to_s)
        near = np.abs(judged_s - np.clip(judged_s, from_s, to_s)) <= PERIOD_S
        missed = round((to_s - from_s) / PERIOD_S)
        gaps.append(
            {
                "log": log.path.name,
                "time_s": float(from_s),
                "missed": missed,
                "stall_ms": 1000 * stall_s,
                "pose_age_ms": 1000 * float(log.referee["pose_age_s"][near].max(initial=0)),
                "cause": "machine" if stall_s >= (to_s - from_s) / 2 else "ours",
            }
        )
    return gaps


def summarise_ticks(folder: Path, wakes: Wakes) -> dict:
    """A gap is the machine's if an empty timer stalled then too, for half as long or more."""
    outcomes, faults, gaps, late_s, done_s = Counter(), [], [], [], []
    for log in map(read_log, logs_under(folder)):
        outcomes[log.end.outcome if log.end else "unfinished"] += 1
        if log.end and log.end.outcome == "fault":
            faults.append(f"{log.path.name}: {log.end.text}")
        if log.policy and log.referee:
            gaps += _gaps(log, wakes)
            late_s.append(log.policy["time_s"] % PERIOD_S)
            done_s.append(late_s[-1] + log.policy["compute_s"])
    spreads = {"tick": late_s, "targets ready": done_s, "empty timer": [wakes.late_s]}
    return {
        "outcomes": dict(outcomes),
        "faults": faults,
        "steps": sum(map(len, late_s)),
        "missed": {
            cause: sum(gap["missed"] for gap in gaps if gap["cause"] == cause)
            for cause in ("ours", "machine")
        },
        "gaps": gaps,
        "realtime": wakes.realtime,
        "late_ms": {name: spread_ms(np.concatenate(v)) for name, v in spreads.items() if v},
    }
