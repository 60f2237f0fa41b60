"""Judges a log's poses again under another tolerance."""

from dataclasses import replace

from eigendex_ros.config import validate
from eigendex_ros.errors import InputError
from eigendex_ros.samples import PoseSample
from eigendex_ros.trials.analysis.score import TrialScore, score_log
from eigendex_ros.trials.log.reader import TrialLog
from eigendex_ros.trials.referee import make_referee


def rescore_log(log: TrialLog, rule: str, tolerance: float) -> TrialScore:
    """The policy moved on when the old rule said so, so a tighter one can only understate it."""
    task, records, score = log.header.task, log.referee, score_log(log)
    if rule not in type(task.rules).model_fields:
        raise InputError(f"{log.path} is a {task.kind} trial, which has no {rule}")
    rules = validate(type(task.rules), task.rules.model_dump() | {rule: tolerance}, "re-scoring")
    referee, time_s = make_referee(task.model_copy(update={"rules": rules}), log.header.seed), 0.0
    for index, time_s in enumerate(records["time_s"].tolist() if records else ()):
        pose, measured = records["object_pose"][index], bool(records["measured"][index])
        referee.update(time_s, PoseSample(0, pose, measured))
        if referee.outcome:
            break
    label = f"{rule} {tolerance:g} in place of {getattr(task.rules, rule):g}"
    score = replace(score, reached=referee.reached, duration_s=time_s, rescored=label)
    if referee.outcome and score.outcome != "fault":
        return replace(score, outcome=referee.outcome, reason="")
    if score.outcome in ("completed", "stuck"):
        return replace(score, outcome="incomplete", reason="under this rule it would have gone on")
    return score
