"""Reads the metadata at both ends of a log in a few seeks, however long the log is."""

import struct
from contextlib import suppress
from itertools import islice, takewhile
from pathlib import Path
from typing import BinaryIO

from mcap.opcode import Opcode

from eigendex_ros.trials.log.scan import MAGIC, Scan, open_mcap, records

_FOOTER = struct.Struct("<9xQQ4x8s")  # Where the summary and its offsets start; the magic.
_SUMMARY_OFFSET = struct.Struct("<9xBQQ")  # A group of records: their opcode, start and length.
_MAX_METADATA = 16  # We write at most three.


def scan_ends(path: Path) -> Scan:
    """Of a log that a crash left open, only the metadata that follows the file's header."""
    result = Scan()

    def take(count: int) -> None:
        for opcode, record in islice(records(file), count):
            if opcode == Opcode.METADATA:
                result.add_metadata(record)

    with open_mcap(path) as file, suppress(ValueError, OverflowError, OSError, struct.error):
        take(2)
        for start in _metadata_starts(file):
            file.seek(start)
            take(1)
    return result


def _metadata_starts(file: BinaryIO) -> list[int]:
    footer_start = file.seek(-_FOOTER.size, 2)
    _, offsets_start, magic = _FOOTER.unpack(file.read())
    if magic != MAGIC or not 0 < footer_start - offsets_start < 1 << 16:
        return []
    file.seek(offsets_start)
    groups = _SUMMARY_OFFSET.iter_unpack(file.read()[: -_FOOTER.size])
    file.seek(next((at for kind, at, _ in groups if kind == Opcode.METADATA_INDEX), footer_start))
    indexes = takewhile(lambda found: found[0] == Opcode.METADATA_INDEX, records(file))
    return [struct.unpack_from("<Q", record)[0] for _, record in islice(indexes, _MAX_METADATA)]
