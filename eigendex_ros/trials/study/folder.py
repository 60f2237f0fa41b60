"""A study's folder: its public schedule, its key, its lock, and the record of its end."""

import fcntl
import hashlib
import os
from pathlib import Path

from pydantic import JsonValue

from eigendex_ros.config import MAX_JSON_BYTES, Settings, load, read_bytes
from eigendex_ros.errors import InputError
from eigendex_ros.files import write_whole
from eigendex_ros.trials.planning.plan import PolicyName, utc_now
from eigendex_ros.trials.study.experiment import Design

STUDY_FILE, END_FILE, KEY_FOLDER = "study.json", "ended.json", "key"


class Study(Settings):
    """Written before the first trial. It names no policy."""

    format_version: int = 1
    id: str
    name: str
    created_at: str
    design: Design
    tasks: tuple[str, ...]
    policy_count: int
    conditions: tuple[dict[str, JsonValue], ...]  # For each task.
    blocks: tuple[tuple[int, int], ...]  # In running order: the task, and the block's number in it.
    key_sha256: str  # Shows that the key was not edited after the trials.

    @property
    def size(self) -> int:
        return len(self.blocks) * self.policy_count

    def block_of(self, slot: int) -> tuple[int, int]:
        return self.blocks[(slot - 1) // self.policy_count]


class Key(Settings):
    format_version: int = 1
    salt: str  # Or the study's hash of the key could be searched for the order.
    policies: tuple[PolicyName, ...]
    aliases: tuple[int, ...]  # What each policy is numbered in looks at the unfinished study.
    order: tuple[int, ...]  # The policy of each slot.


class End(Settings):
    format_version: int = 1
    ended_at: str
    early_reason: str = ""  # Empty if every planned trial was run.


class StudyFolder:
    def __init__(self, path: Path) -> None:
        if not (path / STUDY_FILE).is_file():
            raise InputError(f"{path}: expected a study's folder, with a {STUDY_FILE}")
        self.path = path
        self.study = load(Study, path / STUDY_FILE)
        self.end = load(End, path / END_FILE) if (path / END_FILE).exists() else None
        self._key: Key | None = None

    @classmethod
    def create(cls, path: Path, key: Key, **fields: object) -> "StudyFolder":
        content = key.model_dump_json().encode()
        (path / KEY_FOLDER).mkdir(mode=0o700, exist_ok=True)
        write_whole(_key_path(path), content, overwrite=True)  # A crash may have left one.
        sha256 = hashlib.sha256(content).hexdigest()
        study = Study.model_validate({"created_at": utc_now(), "key_sha256": sha256, **fields})
        write_whole(path / STUDY_FILE, study.model_dump_json().encode())
        return cls(path)

    @property
    def hidden(self) -> bool:
        return self.study.design.blind and self.end is None

    @property
    def key(self) -> Key:
        """Nothing from it may be shown while `hidden`."""
        if self._key is None:
            path = _key_path(self.path)
            sha256 = hashlib.sha256(read_bytes(path, MAX_JSON_BYTES)).hexdigest()
            if sha256 != self.study.key_sha256:
                raise InputError(f"{path} has changed since the study began; put the original back")
            self._key = load(Key, path)
        return self._key

    def policy_of(self, slot: int) -> PolicyName:
        return self.key.policies[self.key.order[slot - 1]]

    def finish(self, early_reason: str = "") -> None:
        """Opens the key. No further trial can be run."""
        self.end = End(ended_at=utc_now(), early_reason=early_reason)
        write_whole(self.path / END_FILE, self.end.model_dump_json().encode())


def _key_path(folder: Path) -> Path:
    return folder / KEY_FOLDER / "key.json"


def study_beside(log: Path, study_id: str) -> StudyFolder | None:
    """The log's study, unless the log has been copied away from it."""
    for path in log.absolute().parents[:2]:
        if (path / STUDY_FILE).is_file() and (folder := StudyFolder(path)).study.id == study_id:
            return folder
    return None


def lock_study(path: Path) -> None:
    """Keeps every other process from running or ending the study, until this one exits."""
    descriptor = os.open(path / ".lock", os.O_RDWR | os.O_CREAT)
    try:
        fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        os.close(descriptor)
        raise InputError(f"another run of the study in {path} is going on") from None
