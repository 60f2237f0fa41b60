"""Logs that a crash, a bad disk or a bad program left behind: each is read or refused, quickly."""

import resource
import struct
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import zstandard
from cli_runner import eigendex
from hypothesis import given, settings
from hypothesis import strategies as st

from eigendex_ros.errors import InputError
from eigendex_ros.trials.analysis.score import score_log
from eigendex_ros.trials.log import messages
from eigendex_ros.trials.log.reader import read_ends, read_log
from eigendex_ros.trials.log.records import RecordEncoder
from eigendex_ros.trials.log.repair import repair_log
from eigendex_ros.trials.log.scan import MAGIC, open_mcap, records, scan
from eigendex_ros.trials.log.writer import LogWriter

SAMPLE = next((Path(__file__).parents[1] / "stored" / "v1").rglob("*_hammering.mcap"))
CONTENT = SAMPLE.read_bytes()
_CHUNK = 6


def record(opcode: int, body: bytes) -> bytes:
    return struct.pack("<BQ", opcode, len(body)) + body


def opening() -> bytes:
    """The sample, as far as its header."""
    with open_mcap(SAMPLE) as file:
        found = records(file)
        return MAGIC + record(*next(found)) + record(*next(found))


def chunk(piece: bytes, times: int) -> bytes:
    size = len(piece) * times
    packer = zstandard.ZstdCompressor().compressobj(size)
    packed = b"".join(packer.compress(piece) for _ in range(times)) + packer.flush()
    return record(_CHUNK, struct.pack("<16xQII4sQ", size, 0, 4, b"zstd", len(packed)) + packed)


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """The sample in many chunks, as the recorder leaves a log. Some hold no record."""
    raw = scan(SAMPLE, lambda _: True)
    found = [
        (stamp_ns, index, messages.Topic(name, raw.types[name]), data)
        for name in raw.messages
        for index, (stamp_ns, data) in enumerate(
            zip(raw.stamps_ns[name], raw.messages[name], strict=True)
        )
    ]
    writer = LogWriter(tmp_path_factory.mktemp("log") / "whole.mcap", read_log(SAMPLE).header)
    for count, (stamp_ns, _, topic, data) in enumerate(sorted(found, key=lambda each: each[:2])):
        writer.write(topic, stamp_ns, data)
        if count % 3 == 0:
            writer.flush()
    return read_log(writer.close().log)


_SHARES = st.integers(0, 9999).map(lambda n: n / 10_000)
_EXTREMES = [b"\xff" * 8, b"\xff\xff\xff\x7f", bytes(8), bytes(4096)]
_SPLICES = st.tuples(  # Where, how many bytes go, and what comes in their place.
    _SHARES.map(lambda share: (0.5 + 617 * share) % 1),  # Small draws would all hit the magic.
    st.sampled_from([None, None, 0, 1, 512, 1 << 30]),
    st.binary(max_size=16)
    | st.sampled_from(_EXTREMES)
    | _SHARES.map(lambda share: CONTENT[int(share * len(CONTENT)) :][:4096]),
)


@settings(max_examples=150)
@given(splices=st.lists(_SPLICES, min_size=1, max_size=3))
def test_whatever_is_recovered_is_true_and_a_repaired_copy_agrees(whole, tmp_path_factory, splices):
    content, folder = bytearray(whole.path.read_bytes()), tmp_path_factory.mktemp("log")
    for share, count, new in splices:
        at = int(share * len(content))
        content[at : at + (len(new) if count is None else count)] = new
    (path := folder / "damaged.mcap").write_bytes(content)
    with suppress(InputError):
        read_ends(path)
    try:
        score = score_log(log := read_log(path))
    except InputError:
        return
    for kept, original in ((log.policy, whole.policy), (log.referee, whole.referee)):
        for name, values in kept.items():
            np.testing.assert_array_equal(values, original[name][kept["tick"].astype(int)])
    true = score_log(whole)
    if score.outcome not in ("fault", "incomplete"):
        assert (score.outcome, score.reached) == (true.outcome, true.reached)
        assert len(log.policy["tick"]) == len(whole.policy["tick"])
    copy = repair_log(path, folder / "repaired.mcap")
    assert (copy.outcome, copy.reached) == (score.outcome, score.reached)
    assert path.read_bytes() == content


def test_a_size_that_is_merely_damaged_loses_only_its_chunk(tmp_path):
    content = bytearray(CONTENT)
    content[len(opening()) + 9 + 16 + 5] = 0xFF  # The first chunk now claims 280 TB.
    (path := tmp_path / "bad.mcap").write_bytes(content)
    assert score_log(read_log(path)).outcome in ("fault", "incomplete")


@pytest.mark.parametrize("fields", [{}, {"reached": np.nan, "error": 0}])
def test_records_of_another_program_are_refused(tmp_path, fields):
    poses = {"object_pose": np.zeros(7), "goal_pose": np.zeros(7)}
    writer = LogWriter(tmp_path / "odd.mcap", read_log(SAMPLE).header)
    writer.write(messages.REFEREE_RECORD, 0, RecordEncoder(0).encode(0, **fields, **poses))
    with pytest.raises(InputError, match=r"damaged: its records.* reached"):
        writer.close()


def test_huge_claims_and_bombs_are_refused_under_a_cap_on_memory_and_time(tmp_path):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (600 << 20,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))

    topic = b"/referee/record"
    channel = record(4, struct.pack("<HHI", 1, 0, len(topic)) + topic)
    flood = record(5, struct.pack("<H20x", 1)) * 30_000  # About a megabyte of empty messages.
    logs = {
        "a chunk of": opening() + chunk(bytes(1 << 20), 300),
        "200 times the size": opening() + channel + chunk(flood, 4) * 20_000,
        "no readable eigendex_ros.header": MAGIC + struct.pack("<BQ", 12, 1 << 62) + CONTENT,
    }
    for cause, content in logs.items():
        (path := tmp_path / "huge.mcap").write_bytes(content)
        result = eigendex("score", path, preexec_fn=cap)
        assert result.returncode == 2 and cause in result.stderr, result.stderr
        assert result.stderr.count("\n") == 1
