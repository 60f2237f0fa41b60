"""Numbered records: one `Float64MultiArray` a tick, whose layout names its consecutive fields.

Every record starts with `stamp` (seconds and nanoseconds), `tick` and `time_s`.
"""

import struct
from collections.abc import Sequence
from typing import Any

import numpy as np

from eigendex_ros.trials.log.messages import POLICY_RECORD, make
from eigendex_ros.trials.log.rows import join_rows

Records = dict[str, np.ndarray]
"""Each field as (ticks, size), or as (ticks,) where it is one number."""


class RecordEncoder:
    """Numbers one node's records in one trial. Each must have the same fields."""

    def __init__(self, start_ns: int) -> None:
        self.start_ns = start_ns
        self.count = 0
        self._prefix = b""
        self._stamps_ns: list[int] = []
        self._waiting: list[dict[str, float | np.ndarray]] = []

    def time_s(self, stamp_ns: Any) -> Any:
        return (stamp_ns - self.start_ns) / 1e9

    def add(self, stamp_ns: int, **fields: float | np.ndarray) -> None:
        """The arrays must stay as they are until `take`."""
        self._stamps_ns.append(stamp_ns)
        self._waiting.append(fields)
        self.count += 1

    def take(self) -> tuple[list[int], list[bytes]]:
        """The stamps and messages of the records that were added since the last call."""
        stamps_ns, rows, self._stamps_ns, self._waiting = self._stamps_ns, self._waiting, [], []
        if not rows:
            return [], []
        self._prefix = self._prefix or _prefix(rows[0])
        at_ns, ticks = np.array(stamps_ns), np.arange(self.count - len(rows), self.count)
        first = np.array([*np.divmod(at_ns, 10**9), ticks, self.time_s(at_ns)]).T
        columns = first, *zip(*map(dict.values, rows), strict=True)
        tables = (np.array(column, "<f8") for column in columns)
        return stamps_ns, join_rows(len(rows), self._prefix, *tables)

    def take_one(self) -> bytes:
        (message,) = self.take()[1]
        return message

    def encode(self, stamp_ns: int, **fields: float | np.ndarray) -> bytes:
        self.add(stamp_ns, **fields)
        return self.take_one()


def _prefix(fields: dict[str, float | np.ndarray]) -> bytes:
    sizes = {"stamp": 2, "tick": 1, "time_s": 1} | {k: np.size(v) for k, v in fields.items()}
    dims = [make("std_msgs/msg/MultiArrayDimension", k, n, 1) for k, n in sizes.items()]
    layout, values = make("std_msgs/msg/MultiArrayLayout", dims, 0), np.zeros(sum(sizes.values()))
    return POLICY_RECORD.encode(layout=layout, data=values)[: -values.nbytes]


class StampReader:
    """Finds the stamps of one node's records in one trial, decoding only the first."""

    def __init__(self) -> None:
        self._offset = 0

    def __call__(self, data: bytes) -> int:
        self._offset = self._offset or len(data) - POLICY_RECORD.decode(data).data.nbytes
        seconds, nanoseconds = struct.unpack_from("<2d", data, self._offset)
        return int(seconds) * 10**9 + int(nanoseconds)


def decode_records(messages: Sequence[bytes]) -> Records:
    """All of one topic's records at once. Raises ValueError if their layouts differ."""
    if not messages:
        return {}
    first, size = POLICY_RECORD.decode(messages[0]), len(messages[0])
    if set(map(len, messages)) != {size}:
        raise ValueError("its records differ in size")
    shape, offset = (len(messages), len(first.data)), size - first.data.nbytes
    table = np.ndarray(shape, "<f8", b"".join(messages), offset, strides=(size, 8))
    fields, start = {}, 0
    for dim in first.layout.dim:
        fields[dim.label] = table[:, start] if dim.size == 1 else table[:, start : start + dim.size]
        start += dim.size
    return fields
