"""Scoring a one-hour log of the tool task, beside decoding it with `mcap_ros2`."""

import tempfile
from io import BytesIO
from pathlib import Path

from mcap.data_stream import ReadDataStream
from mcap.opcode import Opcode
from mcap.reader import make_reader
from mcap.records import Chunk
from mcap.stream_reader import get_chunk_data_stream
from mcap_ros2.decoder import DecoderFactory

from benchmarks.common import timed_ms, times
from eigendex_ros.trials.analysis.score import score_paths
from eigendex_ros.trials.evaluation.evaluate import evaluate
from eigendex_ros.trials.log import messages, scan
from eigendex_ros.trials.log.reader import read_log
from eigendex_ros.trials.log.records import RecordEncoder
from eigendex_ros.trials.log.writer import LogWriter
from eigendex_ros.trials.planning.planner import make_plan

_TICKS, _FLUSH_EVERY = 3600 * 60, 6
_STREAMS = (
    messages.JOINT_STATES,
    messages.JOINT_COMMANDS,
    messages.OBJECT_POSE,
    messages.GOAL_POSE,
)
_NUMBERING = ("stamp", "tick", "time_s")


def _write_an_hour(folder: Path) -> Path:
    """A real trial's ticks over and over, numbered afresh and flushed as the recorder does."""
    values = {"pose": "truth", "time_limit_s": "10", "log_dir": str(folder)}
    (trial,) = evaluate(make_plan("tool_task", values))
    log = read_log(trial.log, _STREAMS)
    writer = LogWriter(folder / "hour.mcap", log.header)
    records = {messages.POLICY_RECORD: log.policy, messages.REFEREE_RECORD: log.referee}
    encoders = {topic: RecordEncoder(0) for topic in records}
    for tick in range(_TICKS):
        stamp_ns, row = tick * 10**9 // 60, tick % len(log.policy["tick"])
        for topic in _STREAMS:
            writer.write(topic, stamp_ns, log.raw.messages[topic.name][row])
        for topic, fields in records.items():
            own = {name: column[row] for name, column in fields.items() if name not in _NUMBERING}
            writer.write(topic, stamp_ns, encoders[topic].encode(stamp_ns, **own))
        if tick % _FLUSH_EVERY == 0:
            writer.flush()
    counts = {"policy_records": _TICKS, "referee_records": _TICKS, "stamp_ns": stamp_ns}
    writer.write(messages.EVENTS, stamp_ns, log.end.model_copy(update=counts).encode())
    assert writer.close().outcome == "time_limit"
    return writer.path


def _decode(path: Path, topics: list[str] | None) -> None:
    with path.open("rb") as file:
        reader = make_reader(file, decoder_factories=[DecoderFactory()])
        for _ in reader.iter_decoded_messages(topics, log_time_order=False):
            pass


def _unpack(path: Path) -> None:
    """The floor: each chunk is read, unpacked and checked, and no message is looked at."""
    with scan.open_mcap(path) as file:
        for opcode, record in scan.records(file):
            if opcode == Opcode.CHUNK:
                chunk = Chunk.read(ReadDataStream(BytesIO(record)))
                get_chunk_data_stream(chunk, validate_crc=True)


def measure() -> dict:
    with tempfile.TemporaryDirectory() as folder:
        path = _write_an_hour(Path(folder))
        ours_ms = timed_ms(lambda: score_paths([path]))
        # The peer decodes only the topics that a score needs.
        peer_ms = timed_ms(lambda: _decode(path, ["/referee/record", "/policy/record", "/events"]))
        floor_s, megabytes = timed_ms(lambda: _unpack(path)) / 1000, path.stat().st_size / 1e6
        return times(ours_ms / 1000, peer_ms / 1000, "s", floor_s=floor_s, megabytes=megabytes)
