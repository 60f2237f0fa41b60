"""Lays out an indexed MCAP file, a chunk of messages at a time.

The `mcap` package's writer takes a call for each message and fixes the compression level, which
makes it 1.8 (mcap 1.7) to 3 (1.5) times as slow.
"""

import struct
import zlib
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any, BinaryIO

import numpy as np
import zstandard
from mcap import records
from mcap.data_stream import RecordBuilder
from mcap.opcode import Opcode
from numpy.typing import ArrayLike

from eigendex_ros.trials.log.rows import join_rows
from eigendex_ros.trials.log.scan import MAGIC

_HEAD = np.dtype("u1, <u8, <u2, <u4, <u8, <u8")  # Opcode, length, channel, sequence, two times.
_ZSTD_LEVEL = -1  # Two or three times as fast as the default, for files a tenth larger.


def _encode(*parts: Any) -> bytes:
    builder = RecordBuilder()
    for part in parts:
        part.write(builder)
    return bytes(builder.end())


class Container:
    def __init__(self, file: BinaryIO, library: str) -> None:
        self._file, self._compressor = file, zstandard.ZstdCompressor(_ZSTD_LEVEL)
        self._schemas: list[records.Schema] = []
        self._channels: list[records.Channel] = []
        self._chunks: list[records.ChunkIndex] = []
        self._metadata: list[records.MetadataIndex] = []
        self._counts: Counter[int] = Counter()
        self._announced = b""  # New schemas and channels, which start the next chunk.
        file.write(MAGIC + _encode(records.Header("ros2", library)))

    def add_channel(self, topic: str, type_name: str, definition: bytes) -> int:
        number = len(self._channels) + 1
        self._schemas.append(records.Schema(number, definition, "ros2msg", type_name))
        self._channels.append(records.Channel(number, topic, "cdr", {}, number))
        self._announced += _encode(self._schemas[-1], self._channels[-1])
        return number

    def add_metadata(self, name: str, entries: dict[str, str]) -> None:
        record = _encode(records.Metadata(name, entries))
        self._metadata.append(records.MetadataIndex(self._file.tell(), len(record), name))
        self._file.write(record)

    def add_chunk(
        self, channels: ArrayLike, stamps_ns: ArrayLike, messages: Collection[bytes]
    ) -> None:
        sizes = np.array([*map(len, messages)]) + _HEAD.itemsize
        heads, times_ns = np.zeros(len(sizes), _HEAD), np.array(stamps_ns, "<u8")
        heads["f0"], heads["f1"], heads["f2"] = Opcode.MESSAGE, sizes - 9, channels
        heads["f4"] = heads["f5"] = times_ns
        parts = [self._announced] * (1 + 2 * len(sizes))
        parts[1::2], parts[2::2] = join_rows(len(sizes), heads), messages
        content, self._announced = b"".join(parts), b""
        shared: dict[str, Any] = {
            "compression": "zstd",
            "message_start_time": int(times_ns.min()),
            "message_end_time": int(times_ns.max()),
            "uncompressed_size": len(content),
        }
        packed, start = self._compressor.compress(content), self._file.tell()
        chunk = _encode(records.Chunk(data=packed, uncompressed_crc=zlib.crc32(content), **shared))

        entries = np.empty((len(sizes), 2), "<u8")
        entries[:, 0], entries[:, 1] = times_ns, len(parts[0]) + sizes.cumsum() - sizes
        indexes, offsets = b"", {}
        for channel in dict.fromkeys(heads["f2"].tolist()):
            own = entries[heads["f2"] == channel]
            self._counts[channel] += len(own)
            offsets[channel] = start + len(chunk) + len(indexes)
            head = struct.pack("<BQHI", Opcode.MESSAGE_INDEX, 6 + own.nbytes, channel, own.nbytes)
            indexes += head + own.tobytes()
        self._file.writelines((chunk, indexes))
        self._chunks.append(
            records.ChunkIndex(
                chunk_start_offset=start,
                chunk_length=len(chunk),
                compressed_size=len(packed),
                message_index_offsets=offsets,
                message_index_length=len(indexes),
                **shared,
            )
        )

    def finish(self) -> None:
        self._file.write(_encode(records.DataEnd(0)))
        start, summary, offsets = self._file.tell(), b"", []
        groups: dict[Opcode, Sequence[Any]] = {
            Opcode.SCHEMA: self._schemas,
            Opcode.CHANNEL: self._channels,
            Opcode.STATISTICS: [self._statistics()],
            Opcode.CHUNK_INDEX: self._chunks,
            Opcode.METADATA_INDEX: self._metadata,
        }
        for opcode, group in groups.items():
            encoded = _encode(*group)
            offsets.append(records.SummaryOffset(opcode, start + len(summary), len(encoded)))
            summary += encoded
        footer = records.Footer(start, start + len(summary), summary_crc=0)
        summary += _encode(*offsets, footer)[:-4]  # The checksum covers all that precedes it.
        self._file.write(summary + struct.pack("<I", zlib.crc32(summary)) + MAGIC)

    def _statistics(self) -> records.Statistics:
        return records.Statistics(
            attachment_count=0,
            channel_count=len(self._channels),
            channel_message_counts=self._counts,
            chunk_count=len(self._chunks),
            message_count=self._counts.total(),
            message_start_time=min((c.message_start_time for c in self._chunks), default=0),
            message_end_time=max((c.message_end_time for c in self._chunks), default=0),
            metadata_count=len(self._metadata),
            schema_count=len(self._schemas),
        )
