"""Our MCAP layout against the `mcap` package's own writer."""

import io
from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st
from mcap.reader import make_reader
from mcap.stream_reader import StreamReader
from mcap.writer import IndexType, Writer

from eigendex_ros.trials.log import container

MESSAGES = st.tuples(st.integers(1, 3), st.integers(0, 2**63 - 1), st.binary(max_size=40))


def ours(chunks):
    mcap = container.Container(file := io.BytesIO(), "library")
    mcap.add_metadata("first", {"json": "{}"})
    for name in "abc":
        mcap.add_channel(f"/{name}", f"pkg/msg/{name}", name.encode())
    for chunk in chunks:
        mcap.add_chunk(*zip(*chunk, strict=True))
    mcap.add_metadata("last", {"json": "[]"})
    mcap.finish()
    return file.getvalue()


def theirs(chunks):
    mcap = Writer(file := io.BytesIO(), index_types=IndexType.ALL & ~IndexType.ATTACHMENT)
    mcap.start("ros2", "library")
    mcap.add_metadata("first", {"json": "{}"})
    for name in "abc":
        schema = mcap.register_schema(f"pkg/msg/{name}", "ros2msg", name.encode())
        mcap.register_channel(f"/{name}", "cdr", schema)
    for chunk in chunks:
        for channel, stamp_ns, data in chunk:
            mcap.add_message(channel, stamp_ns, data, stamp_ns)
        mcap.flush()
    mcap.add_metadata("last", {"json": "[]"})
    mcap.finish()
    return file.getvalue()


@given(chunks=st.lists(st.lists(MESSAGES, min_size=1, max_size=8), min_size=1, max_size=4))
def test_the_bytes_are_those_of_the_reference_writer(chunks):
    with patch.object(container, "_ZSTD_LEVEL", 3):  # The reference's, which has no option for it.
        assert ours(chunks) == theirs(chunks)


def test_a_file_without_messages_is_whole():
    content = ours([])
    assert make_reader(io.BytesIO(content)).get_summary().statistics.message_count == 0
    assert list(StreamReader(io.BytesIO(content), validate_crcs=True).records)
