"""Numbered records: one `Float64MultiArray` a tick, whose layout names its consecutive fields.

Every record starts with `stamp` (seconds and nanoseconds), `tick` and `time_s`.
"""

import struct
from collections.abc import Sequence

import numpy as np

from eigendex_ros.trials.log.messages import POLICY_RECORD, make

Records = dict[str, np.ndarray]
"""Each field as (ticks, size), or as (ticks,) where it is one number."""


class RecordEncoder:
    """Numbers one node's records in one trial. Each must have the same fields."""

    def __init__(self, start_ns: int) -> None:
        self.start_ns = start_ns
        self.count = 0
        self._prefix = b""

    def time_s(self, stamp_ns: int) -> float:
        return (stamp_ns - self.start_ns) / 1e9

    def encode(self, stamp_ns: int, **fields: float | np.ndarray) -> bytes:
        first = (*divmod(stamp_ns, 10**9), self.count, self.time_s(stamp_ns))
        values = np.concatenate([first, *fields.values()], axis=None, dtype="<f8")
        if not self._prefix:
            sizes = {"stamp": 2, "tick": 1, "time_s": 1} | {
                k: np.size(v) for k, v in fields.items()
            }
            dims = [make("std_msgs/msg/MultiArrayDimension", k, n, 1) for k, n in sizes.items()]
            layout = make("std_msgs/msg/MultiArrayLayout", dims, 0)
            self._prefix = POLICY_RECORD.encode(layout=layout, data=values)[: -values.nbytes]
        self.count += 1
        return self._prefix + values.tobytes()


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
