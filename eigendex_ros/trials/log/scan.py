"""Walks the records of an MCAP file, also of one that a crash cut short.

The `mcap` package's indexed reader refuses such a file, and its stream reader builds an object
for every message, which makes scoring several times slower.
"""

import struct
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

import zstandard

from eigendex_ros.errors import InputError

MAGIC = b"\x89MCAP0\r\n"
MAX_RECORD_BYTES = 256 << 20
_SCHEMA, _CHANNEL, _MESSAGE, _CHUNK, _METADATA, _DATA_END = 3, 4, 5, 6, 12, 15
_PREFIX = struct.Struct("<BQ")
_MESSAGE_HEAD = struct.Struct("<HIQQ")  # Channel, sequence, log time, publish time.


@dataclass
class Scan:
    metadata: dict[str, dict[str, str]] = field(default_factory=dict)
    types: dict[str, str] = field(default_factory=dict)  # By topic.
    stamps_ns: dict[str, list[int]] = field(default_factory=dict)
    messages: dict[str, list[bytes]] = field(default_factory=dict)
    damaged_chunks: int = 0  # In the middle of the file; a torn end does not count.
    closed: bool = False


def scan(path: Path, wanted: Callable[[str], bool]) -> Scan:
    """Everything readable, with the messages of the topics that `wanted` accepts."""
    result, schemas = Scan(), {0: ""}
    sinks: dict[int, tuple[list[int], list[bytes]]] = {}

    def take(data: bytes) -> None:
        end, size = 0, len(data)
        while end < size:
            opcode, length = _PREFIX.unpack_from(data, end)
            start, end = end + 9, end + 9 + length
            if opcode == _MESSAGE:
                channel, _, stamp_ns, _ = _MESSAGE_HEAD.unpack_from(data, start)
                if sink := sinks.get(channel):
                    sink[0].append(stamp_ns)
                    sink[1].append(data[start + _MESSAGE_HEAD.size : end])
            elif opcode == _SCHEMA:
                schemas[struct.unpack_from("<H", data, start)[0]] = _string(data, start + 2)[0]
            elif opcode == _CHANNEL:
                channel, schema = struct.unpack_from("<HH", data, start)
                if wanted(topic := _string(data, start + 4)[0].removeprefix("/")):
                    result.types[topic] = schemas.get(schema, "")
                    stamps_ns = result.stamps_ns.setdefault(topic, [])
                    sinks[channel] = (stamps_ns, result.messages.setdefault(topic, []))

    with path.open("rb") as file:
        if file.read(len(MAGIC)) != MAGIC:
            raise InputError(f"{path}: not an MCAP file")
        failed = 0
        for opcode, record in _records(file):
            try:
                if opcode == _METADATA:
                    name, entries = _metadata(record)
                    result.metadata[name] = entries
                elif opcode == _CHUNK:
                    take(_unpack_chunk(record))
                elif opcode != _DATA_END:
                    take(_PREFIX.pack(opcode, len(record)) + record)
                result.damaged_chunks = failed
            except (ValueError, struct.error, zstandard.ZstdError):
                failed += 1
        file.seek(-len(MAGIC), 2)
        result.closed = file.tell() > 0 and file.read() == MAGIC
    return result


def _records(file: BinaryIO) -> Iterator[tuple[int, bytes]]:
    while len(prefix := file.read(_PREFIX.size)) == _PREFIX.size:
        opcode, length = _PREFIX.unpack(prefix)
        # A power cut can leave zeros at the end of a file, and no record has opcode 0.
        if not opcode or length > MAX_RECORD_BYTES or len(record := file.read(length)) < length:
            return
        if opcode in (_SCHEMA, _CHANNEL, _MESSAGE, _CHUNK, _METADATA, _DATA_END):
            yield opcode, record
        if opcode == _DATA_END:
            return


def _string(data: bytes, start: int) -> tuple[str, int]:
    end = start + 4 + struct.unpack_from("<I", data, start)[0]
    return data[start + 4 : end].decode(), end


def _metadata(record: bytes) -> tuple[str, dict[str, str]]:
    name, at = _string(record, 0)
    entries, at = {}, at + 4
    while at < len(record):
        key, at = _string(record, at)
        entries[key], at = _string(record, at)
    return name, entries


def _unpack_chunk(record: bytes) -> bytes:
    size, crc = struct.unpack_from("<QI", record, 16)
    compression, at = _string(record, 28)
    data = record[at + 8 :]
    if compression == "zstd" and size <= MAX_RECORD_BYTES:
        data = zstandard.ZstdDecompressor().stream_reader(data).read(size)
    if len(data) != size or crc not in (0, zlib.crc32(data)):
        raise ValueError("damaged chunk")
    return data
