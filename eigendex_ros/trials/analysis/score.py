"""Scores, from the referee's records in a log."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache, partial
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from eigendex_ros.jobs import Batch, Processes, Site, run_jobs
from eigendex_ros.trials.log.reader import TrialLog, find_logs, read_ends, read_log
from eigendex_ros.trials.log.records import Records
from eigendex_ros.trials.outcome import Outcome
from eigendex_ros.trials.planning.plan import StudyTag
from eigendex_ros.trials.study.folder import StudyFolder, study_beside
from eigendex_ros.trials.study.notes import read_notes
from eigendex_ros.trials.task import ToolTask

_LOGS_A_WORKER = 16  # Fewer are read sooner than a process starts.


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
    interrupted: bool = False  # The run ended before the trial did.
    set_aside: str = ""  # Why no mean includes it.
    counts_as_zero: bool = False  # By its study's plan.
    notes: tuple[str, ...] = ()
    rescored: str = ""  # The rule that differs from the one under which it ran.

    @property
    def metric(self) -> str:
        return "task_progress" if self.waypoints else "consecutive_successes"

    @property
    def value(self) -> float:
        if self.counts_as_zero:
            return 0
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
        interrupted=end is None or end.interrupted,
    )


def _gap(node: str, records: Records, expected: int | None) -> str:
    ticks = records.get("tick", np.zeros(0))
    if np.array_equal(ticks, np.arange(len(ticks) if expected is None else expected)):
        return ""
    return f"the {node}'s records have a gap"


class Annotator:
    """Adds what lies beside a log: its notes, its study's verdict, and a finished study's key."""

    def __init__(self) -> None:
        self._study = cache(lambda folder, study_id: study_beside(folder / "log", study_id))

    def __call__(self, score: TrialScore, tag: StudyTag | None) -> TrialScore:
        if tag and (folder := self._study(score.log.parent, tag.id)):
            score = _by_plan(score, folder, tag.slot)
        notes = read_notes(score.log, score.trial_id)
        voids = "; ".join(str(note) for note in notes if note.kind == "void")
        remarks = tuple(str(note) for note in notes if note.kind == "note")
        return replace(score, set_aside=voids or score.set_aside, notes=remarks)


def _by_plan(score: TrialScore, folder: StudyFolder, slot: int) -> TrialScore:
    ending = "incomplete" if score.interrupted else score.outcome
    treatment = getattr(folder.study.design.outcomes, ending, "count")
    if not folder.hidden:
        policy = folder.policy_of(slot)
        score = replace(score, policy=policy.name, policy_sha256=policy.sha256)
    set_aside = f"the plan says `{ending}: repeat`" if treatment == "repeat" else ""
    return replace(score, set_aside=set_aside, counts_as_zero=treatment == "zero")


def score_paths(
    paths: Iterable[Path], score: Callable[[TrialLog], TrialScore] = score_log, cores: int = 1
) -> list[TrialScore]:
    """With several `cores`, call it from the main thread."""
    annotate, logs = Annotator(), find_logs(paths)
    job = partial(_score_one, logs, score)
    if (workers := min(cores, len(logs) // _LOGS_A_WORKER)) > 1:
        found = list(run_jobs(Batch(job, len(logs), logs[0].parent), Processes(workers)))
    else:
        found = [job(number, Site()) for number in range(len(logs))]
    if len(found) < len(logs):  # A mean of some of the trials must not pass for that of all.
        raise KeyboardInterrupt
    return keep_longest(annotate(*each) for each in found)


def _score_one(
    logs: Sequence[Path], score: Callable[[TrialLog], TrialScore], number: int, _: Site
) -> tuple[TrialScore, StudyTag | None]:
    log = read_log(logs[number])
    return score(log), log.header.study


def annotated(scores: Iterable[TrialScore]) -> list[TrialScore]:
    """A run's own scores as `score` would give them now, without reading the logs again."""
    annotate = Annotator()
    return [annotate(score, read_ends(score.log)[0].study) for score in scores]


def keep_longest(scores: Iterable[TrialScore]) -> list[TrialScore]:
    """One score a trial: of a log and its copies, the longest counts, and a void on any holds."""
    kept: dict[str, TrialScore] = {}
    for score in scores:
        other = kept.get(score.trial_id, score)
        longest = max(other, score, key=_completeness)
        voids = [s.set_aside for s in (other, score) if s.set_aside.startswith("voided")]
        kept[score.trial_id] = replace(longest, set_aside=voids[0]) if voids else longest
    return list(kept.values())


def _completeness(score: TrialScore) -> tuple[float, bool]:
    return score.duration_s, score.outcome != "incomplete"


def summarize(scores: Sequence[TrialScore]) -> dict[str, Any]:
    """A trial counts however it ended, unless it is set aside. Unlike metrics have no mean."""
    counted = [score for score in scores if not score.set_aside]
    groups: dict[tuple[str, ...], list[TrialScore]] = {}
    for score in counted:
        key = (score.task, score.policy, score.policy_sha256, score.metric)
        groups.setdefault(key, []).append(score)
    one_metric = len({score.metric for score in counted}) == 1
    return {
        "trials": [score.as_json() for score in scores],
        "mean": fmean(score.value for score in counted) if one_metric else None,
        "rescored": next((score.rescored for score in scores if score.rescored), None),
        "groups": [
            {
                "task": task,
                "policy": policy,
                "metric": metric,
                "n": len(group),
                "mean": fmean(score.value for score in group),
                "outcomes": dict(Counter(score.outcome for score in group)),
            }
            for (task, policy, _, metric), group in groups.items()
        ],
    }
