"""Walks the records of an MCAP file, also of one that a crash cut short.

The `mcap` package's indexed reader refuses such a file, and its stream reader builds an object
for every message, which makes scoring several times slower.
"""

import os
import struct
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

import zstandard
from mcap.opcode import Opcode

from eigendex_ros.errors import InputError

MAGIC = b"\x89MCAP0\r\n"
DAMAGE_NAME = "eigendex_ros.damage"  # Metadata in a repaired copy: chunks were left out.
MAX_RECORD_BYTES = 64 << 20  # Our chunks hold 1 MiB.
MAX_EXPANSION = 200  # Our logs unpack to a few times their size.
_FREE_BYTES = 8 << 20  # Unpacked on top of that.
_SCHEMA, _CHANNEL, _MESSAGE = 3, 4, 5  # Plain numbers, which the inner loop compares faster.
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

    def add_metadata(self, record: bytes) -> None:
        name, at = _string(record, 0)
        entries, at = {}, at + 4
        while at < len(record):
            key, at = _string(record, at)
            entries[key], at = _string(record, at)
        self.metadata[name] = entries


@contextmanager
def open_mcap(path: Path) -> Iterator[BinaryIO]:
    """The file, just after its magic. Whatever stops it from being read is an InputError."""
    try:
        if path.exists() and not path.is_file():  # Opening a pipe would wait for ever.
            raise InputError("expected a file")
        with path.open("rb") as file:
            if file.read(len(MAGIC)) != MAGIC:
                raise InputError("not an MCAP file")
            yield file
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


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
            elif opcode < 0x80:  # Those above are for private use.
                raise ValueError("no such record belongs in a chunk")

    with open_mcap(path) as file:
        failed = unpacked = 0
        for opcode, record in records(file):
            try:
                if opcode == Opcode.METADATA:
                    result.add_metadata(record)
                elif opcode == Opcode.CHUNK:
                    room = _FREE_BYTES + MAX_EXPANSION * file.tell() - unpacked
                    size, unpack = _open_chunk(record, min(room, MAX_RECORD_BYTES))
                    unpacked += size
                    take(unpack())
                elif opcode in (_SCHEMA, _CHANNEL, _MESSAGE):
                    take(_PREFIX.pack(opcode, len(record)) + record)
                elif opcode != Opcode.DATA_END:
                    continue
                result.damaged_chunks = failed
            except InputError:
                raise
            except (ValueError, struct.error, zstandard.ZstdError):
                failed += 1
            if opcode == Opcode.DATA_END:
                break
        file.seek(-len(MAGIC), 2)
        result.closed = file.tell() > 0 and file.read() == MAGIC
    result.damaged_chunks += DAMAGE_NAME in result.metadata
    return result


def records(file: BinaryIO) -> Iterator[tuple[int, bytes]]:
    """From the file's position on, as far as they are whole."""
    size = os.fstat(file.fileno()).st_size
    while len(prefix := file.read(_PREFIX.size)) == _PREFIX.size:
        opcode, length = _PREFIX.unpack(prefix)
        # A power cut can leave zeros at the end of a file, and no record has opcode 0.
        if not opcode or length > min(MAX_RECORD_BYTES, size - file.tell()):
            return
        yield opcode, file.read(length)


def _string(data: bytes, start: int) -> tuple[str, int]:
    end = start + 4 + struct.unpack_from("<I", data, start)[0]
    return data[start + 4 : end].decode(), end


def _open_chunk(record: bytes, max_bytes: int) -> tuple[int, Callable[[], bytes]]:
    """Its unpacked size, and the function that unpacks it. ValueError means damage."""
    size, crc = struct.unpack_from("<QI", record, 16)
    compression, at = _string(record, 28)
    packed, is_zstd = record[at + 8 :], compression == "zstd"
    if (zstandard.frame_content_size(packed) if is_zstd else len(packed)) not in (size, -1):
        raise ValueError("its two sizes differ")
    if size > max_bytes:
        raise InputError(
            f"a chunk of {len(packed):,} bytes unpacks to {size:,}; the limits are "
            f"{MAX_RECORD_BYTES >> 20} MiB a chunk, and {MAX_EXPANSION} times the size of the file"
        )

    def unpack() -> bytes:
        data = zstandard.ZstdDecompressor().stream_reader(packed).read(size) if is_zstd else packed
        if len(data) != size or crc not in (0, zlib.crc32(data)):
            raise ValueError("its checksum differs")
        return data

    return size, unpack
