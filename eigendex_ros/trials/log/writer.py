"""Writes one trial's log, so that a crash loses only what came after the last flush."""

import fcntl
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import numpy as np

from eigendex_ros import __version__
from eigendex_ros.errors import Fault
from eigendex_ros.trials.analysis.score import TrialScore, score_log
from eigendex_ros.trials.log.container import Container
from eigendex_ros.trials.log.messages import DIAGNOSTICS, STORE, Topic
from eigendex_ros.trials.log.reader import decode_log, read_log
from eigendex_ros.trials.log.scan import Scan
from eigendex_ros.trials.log.schema import HEADER_NAME, SUMMARY_NAME, Header
from eigendex_ros.trials.study.logged import closing_summary

_CHUNK_BYTES = 1 << 20


@cache
def _definition(type_name: str) -> bytes:
    return STORE.generate_msgdef(type_name, ros_version=2)[0].encode()


class LogWriter:
    """Every method raises Fault if the disk refuses. An existing file is never touched."""

    def __init__(self, path: Path, header: Header) -> None:
        self.path = path
        self._channels: dict[Topic, int] = {}
        self._waiting: list[tuple[int, int, bytes]] = []
        self._waiting_bytes = 0
        self._metadata = {HEADER_NAME: {"json": header.model_dump_json()}}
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
                self._mcap = Container(self._file, f"eigendex_ros {__version__}")
                self._mcap.add_metadata(HEADER_NAME, self._metadata[HEADER_NAME])
                self._file.flush()
                draft.rename(path)
            finally:
                draft.unlink(missing_ok=True)

    def write(self, topic: Topic, stamp_ns: int, data: bytes) -> None:
        self._waiting.append((self._channel(topic), stamp_ns, data))
        self._waiting_bytes += len(data)
        if self._waiting_bytes >= _CHUNK_BYTES:
            self._end_chunk()

    def write_streams(self, streams: Mapping[Topic, tuple[Sequence[int], Sequence[bytes]]]) -> None:
        """Many stamps and messages of each topic, merged by stamp. Each topic keeps its order."""
        self._end_chunk()
        parts = []
        for topic, (stamps_ns, messages) in streams.items():
            if messages:
                own_ns = np.array(stamps_ns, np.uint64)
                turns_ns = np.maximum.accumulate(own_ns)  # A clock may have been set back.
                channels = np.full(len(own_ns), self._channel(topic))
                parts.append((turns_ns, channels, own_ns, np.array(messages, object)))
        if parts:
            turns_ns, *columns = map(np.concatenate, zip(*parts, strict=True))
            order = turns_ns.argsort(kind="stable")
            chunks = np.cumsum([*map(len, columns[2][order])]) // _CHUNK_BYTES
            with self._disk():
                for rows in np.split(order, np.flatnonzero(np.diff(chunks)) + 1):
                    self._mcap.add_chunk(*(column[rows] for column in columns))

    def _channel(self, topic: Topic) -> int:
        if (channel := self._channels.get(topic)) is None:
            channel = self._mcap.add_channel(f"/{topic.name}", topic.type, _definition(topic.type))
            self._channels[topic] = channel
        return channel

    def _end_chunk(self) -> None:
        waiting, self._waiting, self._waiting_bytes = self._waiting, [], 0
        if waiting:
            with self._disk():
                self._mcap.add_chunk(*zip(*waiting, strict=True))

    def add_metadata(self, name: str, document: object) -> None:
        with self._disk():
            self._mcap.add_metadata(name, {"json": json.dumps(document)})

    def flush(self) -> None:
        """Hands everything to the system at once, and to the disk in the background."""
        self._end_chunk()
        with self._disk():
            self._file.flush()
            if self._syncing is None or self._syncing.done():
                if self._syncing:
                    self._syncing.result()
                self._syncing = self._syncer.submit(os.fsync, self._file.fileno())

    def close(self, written: Mapping[str, list[bytes]] | None = None) -> TrialScore:
        """Scores the log, and ends it with that summary.

        It is read back, unless the caller still holds the messages that it has `written`, by topic.
        """
        self._end_chunk()
        with self._disk():
            self._file.flush()
            if written is None:
                log = read_log(self.path, [DIAGNOSTICS])
            else:
                log = decode_log(self.path, Scan(self._metadata, messages=dict(written)))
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
