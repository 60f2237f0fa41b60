"""Where a study stands. The logs decide: nothing else has to survive a crash."""

import fcntl
import time
from dataclasses import replace
from pathlib import Path

from eigendex_ros.config import Settings, load
from eigendex_ros.errors import InputError
from eigendex_ros.files import write_whole
from eigendex_ros.trials.log.reader import logs_under
from eigendex_ros.trials.planning.plan import StudyTag
from eigendex_ros.trials.study.folder import StudyFolder
from eigendex_ros.trials.study.logged import LoggedTrial, read_trials

_ROLL_FILE = "attempts.json"
_CLOSING_S = 15.0


class Roll(Settings):
    """Every attempt that has had a log, so that deleting one does not hide it."""

    format_version: int = 1
    attempts: tuple[tuple[int, int], ...] = ()  # The slot, and the attempt's number in it.


class Progress:
    """Of each slot's attempts, the first that is not set aside counts."""

    def __init__(self, folder: StudyFolder) -> None:
        self.folder, study = folder, folder.study
        self.attempts: dict[tuple[int, int], LoggedTrial] = {}
        for trial in read_trials(logs_under(folder.path)):
            if (tag := trial.header.study) and tag.id == study.id:
                self.attempts[tag.slot, tag.attempt] = trial
        self.counted: dict[int, LoggedTrial] = {}
        for (slot, attempt), trial in sorted(self.attempts.items()):
            if not trial.score.set_aside and self.counted.setdefault(slot, trial) is not trial:
                surplus = replace(trial.score, set_aside="an earlier attempt counts")
                self.attempts[slot, attempt] = replace(trial, score=surplus)
        roll_path = folder.path / _ROLL_FILE
        roll = load(Roll, roll_path) if roll_path.exists() else Roll()
        self.missing = [each for each in roll.attempts if each not in self.attempts]
        self._newest = dict(sorted([*self.attempts, *self.missing]))

    @property
    def remaining(self) -> list[int]:
        """The slots that are still to be run, from 1."""
        slots = range(1, self.folder.study.size + 1)
        return [] if self.folder.end else [slot for slot in slots if slot not in self.counted]

    def tag(self, slot: int, attempt: int | None = None) -> StudyTag:
        """By default, of the slot's next attempt."""
        study = self.folder.study
        attempt = attempt or self._newest.get(slot, 0) + 1
        return StudyTag(id=study.id, slot=slot, attempt=attempt, blind=study.design.blind)

    def save_roll(self) -> None:
        roll = Roll(attempts=tuple(sorted([*self.attempts, *self.missing])))
        write_whole(self.folder.path / _ROLL_FILE, roll.model_dump_json().encode(), overwrite=True)


def wait_for_writers(folder: Path) -> None:
    """A killed launcher's recorder lives on for a moment, and may yet close a whole trial."""
    give_up_s = time.monotonic() + _CLOSING_S
    for log in logs_under(folder):
        with log.open("rb") as file:
            while True:
                try:
                    fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                    break
                except BlockingIOError:
                    if time.monotonic() > give_up_s:
                        raise InputError(f"another run is still writing {log}") from None
                    time.sleep(0.1)
