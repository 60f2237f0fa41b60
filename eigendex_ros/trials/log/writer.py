"""Writes one trial's log, so that a crash loses only what came after the last flush."""

import fcntl
import json
import os
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from mcap.writer import Writer

from eigendex_ros import __version__
from eigendex_ros.errors import Fault
from eigendex_ros.trials.analysis.score import TrialScore, score_log
from eigendex_ros.trials.log.messages import DIAGNOSTICS, STORE, Topic
from eigendex_ros.trials.log.reader import read_log
from eigendex_ros.trials.log.schema import HEADER_NAME, SUMMARY_NAME, Header
from eigendex_ros.trials.study.logged import closing_summary


@cache
def _definition(type_name: str) -> bytes:
    return STORE.generate_msgdef(type_name, ros_version=2)[0].encode()


class LogWriter:
    """Every method raises Fault if the disk refuses. An existing file is never touched."""

    def __init__(self, path: Path, header: Header) -> None:
        self.path = path
        self._channels: dict[Topic, int] = {}
        self._syncer = ThreadPoolExecutor(1)
        self._syncing: Future[None] | None = None
        if path.exists():
            raise Fault(f"{path} already exists")
        # The log gets its name only once it has a header, so that every log can be scored.
        draft = path.with_name(f".{path.name}.partial")
        with self._disk():
            self._file = draft.open("xb")
            try:
                fcntl.flock(self._file, fcntl.LOCK_EX)  # A study resumes only once this is closed.
                self._mcap = Writer(self._file)
                self._mcap.start(profile="ros2", library=f"eigendex_ros {__version__}")
                self._mcap.add_metadata(HEADER_NAME, {"json": header.model_dump_json()})
                self._mcap.flush()
                draft.rename(path)
            finally:
                draft.unlink(missing_ok=True)

    def write(self, topic: Topic, stamp_ns: int, data: bytes) -> None:
        try:  # Not `_disk`, which would double the cost of this hot call.
            if (channel := self._channels.get(topic)) is None:
                schema = self._mcap.register_schema(topic.type, "ros2msg", _definition(topic.type))
                channel = self._mcap.register_channel(f"/{topic.name}", "cdr", schema)
                self._channels[topic] = channel
            self._mcap.add_message(channel, stamp_ns, data, stamp_ns)
        except OSError as error:
            raise self._fault(error) from None

    def add_metadata(self, name: str, document: object) -> None:
        with self._disk():
            self._mcap.add_metadata(name, {"json": json.dumps(document)})

    def flush(self) -> None:
        """Hands everything to the system at once, and to the disk in the background."""
        with self._disk():
            self._mcap.flush()
            if self._syncing is None or self._syncing.done():
                if self._syncing:
                    self._syncing.result()
                self._syncing = self._syncer.submit(os.fsync, self._file.fileno())

    def close(self) -> TrialScore:
        """Scores what really reached the file, and ends the file with that summary."""
        with self._disk():
            self._mcap.flush()
            log = read_log(self.path, [DIAGNOSTICS])
            score = score_log(log)
            self.add_metadata(SUMMARY_NAME, closing_summary(score, log))
            self._mcap.finish()
            self._file.flush()
            self._syncer.shutdown()
            os.fsync(self._file.fileno())
            self._file.close()
        return score

    @contextmanager
    def _disk(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise self._fault(error) from None

    def _fault(self, error: OSError) -> Fault:
        self._syncer.shutdown()
        with suppress(OSError, AttributeError):
            self._file.close()
        return Fault(f"cannot write the log {self.path}: {error.strerror}")
