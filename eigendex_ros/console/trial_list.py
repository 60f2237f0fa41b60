"""The trials so far, scored from their logs, and the operator's notes on them."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from eigendex_ros.console.source import Annotation, Reply
from eigendex_ros.errors import InputError
from eigendex_ros.trials.analysis.score import score_log
from eigendex_ros.trials.analysis.score_table import format_progress
from eigendex_ros.trials.log.reader import read_log
from eigendex_ros.trials.study.notes import add_note, read_notes, void_trial

_SCORING_S = 0.5  # For one answer; a page that opens late gets the older scores bit by bit.


@dataclass(frozen=True)
class Listed:
    number: int
    id: str
    task: str
    log: Path
    running: bool = False  # Its log is still being written.


class TrialList:
    def __init__(self, listed: Callable[[], list[Listed]]) -> None:
        self.changes = 0
        self._listed = listed
        self._results: dict[Path, dict[str, Any]] = {}
        self._scoring = threading.Lock()  # So that many pages read each log once.

    def rows(self) -> list[dict[str, Any]]:
        """Newest first."""
        until_s = time.monotonic() + _SCORING_S
        return [
            {"number": trial.number, "id": trial.id, "task": trial.task}
            | ({"outcome": "running"} if trial.running else self._result(trial.log, until_s))
            | _notes(trial)
            for trial in reversed(self._listed())
        ]

    def annotate(self, annotation: Annotation) -> Reply:
        """Raises InputError if nothing was saved."""
        trial = next((each for each in self._listed() if each.number == annotation.trial), None)
        if trial is None:
            raise InputError(f"trial {annotation.trial} has no log")
        if annotation.kind == "void":
            void_trial(trial.log, annotation.text)
        else:
            add_note(trial.log, annotation.text)
        self.changes += 1
        return Reply("done", f"Saved with trial {trial.number}.")

    def _result(self, log: Path, until_s: float) -> dict[str, Any]:
        with self._scoring:
            if log not in self._results:
                if time.monotonic() > until_s:
                    self.changes += 1  # So that the page asks again.
                    return {"outcome": "scoring"}
                try:
                    score = score_log(read_log(log))
                except InputError as error:
                    return {"outcome": "unreadable", "reason": str(error)}
                self._results[log] = {
                    "outcome": score.outcome,
                    "reason": score.reason,
                    "score": format_progress(score.reached, score.waypoints),
                    "duration_s": score.duration_s,
                }
            return self._results[log]


def _notes(trial: Listed) -> dict[str, Any]:
    try:
        notes = read_notes(trial.log, trial.id)
    except InputError as error:
        return {"void": False, "notes": [str(error)]}
    return {"void": any(note.kind == "void" for note in notes), "notes": list(map(str, notes))}
