"""Many logs at once, from their headers and closing summaries alone."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from eigendex_ros.config import describe, validate
from eigendex_ros.errors import InputError
from eigendex_ros.trials.analysis.score import Annotator, TrialScore, keep_longest, score_log
from eigendex_ros.trials.log.messages import DIAGNOSTICS
from eigendex_ros.trials.log.reader import TrialLog, read_ends, read_log
from eigendex_ros.trials.log.schema import Header
from eigendex_ros.trials.study.digest import Digest, digest_log


@dataclass(frozen=True)
class LoggedTrial:
    header: Header
    score: TrialScore
    digest: Digest


def closing_summary(score: TrialScore, log: TrialLog) -> dict[str, Any]:
    summary = score.as_json() | {"digest": digest_log(log).model_dump()}
    del summary["log"]
    return summary


def read_trials(logs: Iterable[Path]) -> list[LoggedTrial]:
    """One entry a trial, with its notes and its study's verdict, in running order."""
    annotate, trials = Annotator(), {}
    for trial in map(_read_trial, logs):
        trials[trial.score.log] = replace(trial, score=annotate(trial.score, trial.header.study))
    kept = [trials[score.log] for score in keep_longest(t.score for t in trials.values())]
    return sorted(kept, key=lambda trial: (trial.header.created_at, trial.header.trial_id))


def _read_trial(path: Path) -> LoggedTrial:
    header, summary = read_ends(path)
    if "digest" not in summary:  # A crash left the log open.
        log = read_log(path, [DIAGNOSTICS])
        return LoggedTrial(header, score_log(log), digest_log(log))
    digest = validate(Digest, summary["digest"], str(path))
    known = {
        field.name: summary[field.name] for field in fields(TrialScore) if field.name in summary
    }
    try:
        return LoggedTrial(header, _scores().validate_python(known | {"log": path}), digest)
    except ValidationError as error:
        raise InputError(f"{path}: damaged summary: {describe(error)}") from None


@cache
def _scores() -> TypeAdapter[TrialScore]:
    return TypeAdapter(TrialScore)
