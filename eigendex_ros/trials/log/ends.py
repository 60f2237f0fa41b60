"""Reads the metadata at both ends of a log in a few seeks, however long the log is."""

import io
import struct
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from mcap.data_stream import ReadDataStream
from mcap.exceptions import McapError
from mcap.opcode import Opcode
from mcap.records import Metadata

from eigendex_ros.errors import InputError
from eigendex_ros.trials.log.scan import MAGIC, MAX_RECORD_BYTES, Scan

_FOOTER = struct.Struct("<9xQQ4x8s")  # Where the summary and its offsets start; the magic.
_SUMMARY_OFFSET = struct.Struct("<9xBQQ")  # A group of records: their opcode, start and length.


def scan_ends(path: Path) -> Scan:
    """Of a log that a crash left open, only the metadata that follows the file's header."""
    result = Scan()
    with path.open("rb") as file:
        if file.read(len(MAGIC)) != MAGIC:
            raise InputError(f"{path}: not an MCAP file")
        with suppress(ValueError, OverflowError, OSError, McapError, struct.error):
            _record(file)
            _take_metadata(file, result)
            for start in _metadata_starts(file):
                file.seek(start)
                _take_metadata(file, result)
    return result


def _record(file: BinaryIO) -> tuple[int, bytes]:
    opcode, length = struct.unpack("<BQ", file.read(9))
    return opcode, file.read(min(length, MAX_RECORD_BYTES))


def _take_metadata(file: BinaryIO, result: Scan) -> None:
    opcode, record = _record(file)
    if opcode == Opcode.METADATA:
        found = Metadata.read(ReadDataStream(io.BytesIO(record)))
        result.metadata[found.name] = found.metadata


def _metadata_starts(file: BinaryIO) -> list[int]:
    footer_start = file.seek(-_FOOTER.size, 2)
    _, offsets_start, magic = _FOOTER.unpack(file.read())
    if magic != MAGIC or not 0 < footer_start - offsets_start < 1 << 16:
        return []
    file.seek(offsets_start)
    starts = []
    for opcode, start, length in _SUMMARY_OFFSET.iter_unpack(file.read()[: -_FOOTER.size]):
        file.seek(start)
        while opcode == Opcode.METADATA_INDEX and file.tell() < start + length:
            starts.append(struct.unpack_from("<Q", _record(file)[1])[0])
    return starts
