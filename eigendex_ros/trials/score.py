"""Scores, from the referee's records in a log."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from eigendex_ros.text import table
from eigendex_ros.trials.log.reader import TrialLog, find_logs, read_log
from eigendex_ros.trials.log.records import Records
from eigendex_ros.trials.referee import Outcome
from eigendex_ros.trials.task import ToolTask


@dataclass(frozen=True)
class TrialScore:
    log: Path
    trial_id: str
    task: str
    policy: str
    policy_sha256: str
    seed: int
    outcome: Outcome
    reason: str
    duration_s: float
    reached: int
    waypoints: int | None  # None in cube trials.

    @property
    def metric(self) -> str:
        return "task_progress" if self.waypoints else "consecutive_successes"

    @property
    def value(self) -> float:
        return self.reached / self.waypoints if self.waypoints else self.reached

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {"log": str(self.log), self.metric: self.value}


def score_log(log: TrialLog) -> TrialScore:
    header, end, records = log.header, log.end, log.referee
    outcome: Outcome = "incomplete"
    reason = "the log ends before the trial does"
    if end and end.outcome:
        outcome, reason = end.outcome, end.text
    gap = _gap("referee", records, end.referee_records if end else None) or _gap(
        "policy", log.policy, end.policy_records if end else None
    )
    if log.raw.damaged_chunks:
        gap = gap or "part of the log is damaged"
    if gap and outcome != "fault":
        outcome, reason = "fault", gap
    return TrialScore(
        log=log.path,
        trial_id=header.trial_id,
        task=header.task.name,
        policy=header.policy.name,
        policy_sha256=header.policy.sha256,
        seed=header.seed,
        outcome=outcome,
        reason=reason,
        duration_s=float(records["time_s"][-1]) if records else 0.0,
        reached=int(records["reached"][-1]) if records else 0,
        waypoints=len(header.task.trajectory.goals) if isinstance(header.task, ToolTask) else None,
    )


def _gap(node: str, records: Records, expected: int | None) -> str:
    ticks = records.get("tick", np.zeros(0))
    if np.array_equal(ticks, np.arange(len(ticks) if expected is None else expected)):
        return ""
    return f"the {node}'s records have a gap"


def score_paths(paths: Iterable[Path]) -> list[TrialScore]:
    """One score a trial: of a log and its copies, the longest counts."""
    scores: dict[str, TrialScore] = {}
    for path in find_logs(paths):
        score = score_log(read_log(path))
        other = scores.get(score.trial_id)
        if other is None or _completeness(score) > _completeness(other):
            scores[score.trial_id] = score
    return list(scores.values())


def _completeness(score: TrialScore) -> tuple[float, bool]:
    return score.duration_s, score.outcome != "incomplete"


def summarize(scores: Sequence[TrialScore]) -> dict[str, Any]:
    """Every trial counts with what it reached, however it ended. Unlike metrics have no mean."""
    groups: dict[tuple[str, str, str], list[TrialScore]] = {}
    for score in scores:
        groups.setdefault((score.task, score.policy_sha256, score.metric), []).append(score)
    one_metric = len({score.metric for score in scores}) == 1
    return {
        "trials": [score.as_json() for score in scores],
        "mean": fmean(score.value for score in scores) if one_metric else None,
        "groups": [
            {
                "task": task,
                "policy": group[0].policy,
                "metric": metric,
                "n": len(group),
                "mean": fmean(score.value for score in group),
                "outcomes": dict(Counter(score.outcome for score in group)),
            }
            for (task, _, metric), group in groups.items()
        ],
    }


def format_progress(reached: int, waypoints: int | None) -> str:
    if waypoints:
        return f"{reached}/{waypoints} waypoints ({reached / waypoints:.0%})"
    return f"{reached} goal{'s' * (reached != 1)}"


def format_scores(scores: Sequence[TrialScore]) -> str:
    """The table that ends `run`, `evaluate` and `score`."""
    rows = [
        (
            s.task,
            s.seed,
            s.outcome,
            format_progress(s.reached, s.waypoints),
            f"{s.duration_s:.1f} s",
            s.log,
        )
        for s in scores
    ]
    lines = [table(("Task", "Seed", "Outcome", "Score", "Time", "Log"), rows), ""]
    lines += [f"{s.log.name}: {s.outcome}: {s.reason}" for s in scores if s.outcome == "fault"]
    means = [
        (
            group["task"],
            group["policy"],
            group["n"],
            f"{group['mean']:.1%} progress"
            if group["metric"] == "task_progress"
            else f"{group['mean']:.2f} consecutive successes",
            ", ".join(f"{count} {outcome}" for outcome, count in group["outcomes"].items()),
        )
        for group in summarize(scores)["groups"]
    ]
    return "\n".join([*lines, table(("Task", "Policy", "Trials", "Mean", "Outcomes"), means)])
