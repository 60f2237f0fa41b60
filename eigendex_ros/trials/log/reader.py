"""Reads trial logs. Nothing here writes."""

import json
import struct
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.serde import SerdeError

from eigendex_ros.config import validate
from eigendex_ros.errors import InputError, one_line
from eigendex_ros.trials.log.ends import scan_ends
from eigendex_ros.trials.log.messages import EVENTS, POLICY_RECORD, REFEREE_RECORD, Topic
from eigendex_ros.trials.log.records import Records, decode_records
from eigendex_ros.trials.log.scan import Scan, scan
from eigendex_ros.trials.log.schema import HEADER_NAME, SUMMARY_NAME, Event, Header


@dataclass(frozen=True)
class TrialLog:
    path: Path
    header: Header
    events: list[Event]
    referee: Records
    policy: Records
    raw: Scan  # With the messages of any further topics that were asked for.

    @property
    def end(self) -> Event | None:
        return next((event for event in self.events if event.kind == "end"), None)


def read_log(path: Path, topics: Iterable[Topic] = ()) -> TrialLog:
    """As much of a log as is readable, whether or not it was closed. Raises InputError."""
    names = {topic.name for topic in (EVENTS, POLICY_RECORD, REFEREE_RECORD, *topics)}
    try:
        return decode_log(path, scan(path, names.__contains__))
    except MemoryError:
        pass  # Refused out here, where what has been read is free again.
    raise InputError(f"{path}: too large for the memory that is left")


def decode_log(path: Path, raw: Scan) -> TrialLog:
    """Takes the records and events out of `raw`."""
    header = read_header(path, raw)
    try:
        events = [Event.decode(data) for data in raw.messages.pop(EVENTS.name, [])]
        referee = decode_records(raw.messages.pop(REFEREE_RECORD.name, []))
        policy = decode_records(raw.messages.pop(POLICY_RECORD.name, []))
        _check_numbers(referee, "tick", "time_s", "reached")
        _check_numbers(policy, "tick", "time_s")
    except (ValueError, struct.error, SerdeError) as error:
        raise InputError(f"{path}: damaged: {one_line(error)[:200]}") from None
    return TrialLog(path, header, events, referee, policy, raw)


def _check_numbers(records: Records, *names: str) -> None:
    """The fields that a score is made of."""
    for name in names if records else ():
        if name not in records or records[name].ndim != 1 or not np.isfinite(records[name]).all():
            raise ValueError(f"its records have no number for {name}")


def read_ends(path: Path) -> tuple[Header, dict[str, Any]]:
    """The header, and the closing summary if there is one, without reading what lies between."""
    raw = scan_ends(path)
    try:
        summary = dict(json.loads(raw.metadata[SUMMARY_NAME]["json"]))
    except (KeyError, ValueError, TypeError, RecursionError):
        summary = {}
    return read_header(path, raw), summary


def read_header(path: Path, raw: Scan) -> Header:
    try:
        document = json.loads(raw.metadata[HEADER_NAME]["json"])
    except (KeyError, ValueError, RecursionError):
        raise InputError(f"{path}: not a trial log: it has no readable {HEADER_NAME}") from None
    return validate(Header, document, str(path))


def logs_under(folder: Path) -> list[Path]:
    """Names with a leading dot are drafts, or a file manager's side files."""
    return sorted(folder.rglob("[!.]*.[mM][cC][aA][pP]"))


def find_logs(paths: Iterable[Path]) -> list[Path]:
    """The files themselves, and the logs anywhere under the folders; each once."""
    found: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise InputError(f"{path}: no such file or folder")
        logs = logs_under(path) if path.is_dir() else [path]
        if not logs:
            raise InputError(f"{path}: no .mcap logs in this folder")
        for log in logs:
            found.setdefault(log.resolve(), log)
    return list(found.values())
