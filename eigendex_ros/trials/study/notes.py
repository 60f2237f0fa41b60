"""Voids and notes. A log is never rewritten, so each is a small file of its own beside it."""

import time
from pathlib import Path
from typing import Literal

from eigendex_ros.config import Settings, load
from eigendex_ros.errors import InputError
from eigendex_ros.files import write_whole
from eigendex_ros.trials.log.reader import read_ends
from eigendex_ros.trials.planning.plan import utc_now
from eigendex_ros.trials.study.folder import study_beside

MAX_TEXT = 2000


class Note(Settings):
    format_version: int = 1
    kind: Literal["note", "void"]
    text: str
    created_at: str
    after_unblinding: bool = False

    def __str__(self) -> str:
        late = " after the key was opened" if self.after_unblinding else ""
        return f"voided{late}: {self.text}" if self.kind == "void" else self.text


def void_trial(log: Path, reason: str) -> Note:
    """Takes a trial out of every mean. It stays on record, and an open study runs it again."""
    return _append(log, "void", reason)


def add_note(log: Path, text: str) -> Note:
    return _append(log, "note", text)


def read_notes(log: Path, trial_id: str) -> list[Note]:
    """Oldest first."""
    return [load(Note, path) for path in sorted(_folder(log, trial_id).glob("[!.]*.json"))]


def _folder(log: Path, trial_id: str) -> Path:
    return log.parent / "notes" / trial_id  # By trial, so that a renamed log keeps its notes.


def _append(log: Path, kind: Literal["note", "void"], text: str) -> Note:
    text = text.strip().encode(errors="replace").decode()
    if not text:
        raise InputError("a void needs a reason" if kind == "void" else "the note is empty")
    if len(text) > MAX_TEXT:
        raise InputError(f"{len(text):,} characters are over the limit of {MAX_TEXT:,}")
    header = read_ends(log)[0]
    study = study_beside(log, header.study.id) if header.study else None
    late = bool(study and study.study.design.blind and study.end)
    note = Note(kind=kind, text=text, created_at=utc_now(), after_unblinding=late)
    path = _folder(log, header.trial_id) / f"{time.time_ns()}-{kind}.json"
    try:
        write_whole(path, note.model_dump_json().encode())
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    return note
