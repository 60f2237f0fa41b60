"""Encodes messages that differ only in their stamp and numbers, many at a time."""

from collections.abc import Callable, Sequence

import numpy as np

from eigendex_ros.trials.log.rows import join_rows


class Stencil:
    """Gives the bytes of `encode(stamp_ns, *arrays)`, by refilling a message that it made once.

    The message starts with a header, and holds the float64 arrays in that order.
    """

    def __init__(self, encode: Callable[..., bytes], *sizes: int) -> None:
        marks = [np.full(size, np.pi * (number + 1)) for number, size in enumerate(sizes)]
        rest = encode(0, *marks)
        self._parts, rest = [rest[:4]], rest[12:]  # The stamp follows the encoding's name.
        for mark in marks:
            before, rest = rest.split(mark.tobytes())
            self._parts.append(before)
        self._parts.append(rest)

    def __call__(self, stamps_ns: Sequence[int], *columns: Sequence[np.ndarray]) -> list[bytes]:
        """Each column holds one of the arrays, for every message."""
        stamps = np.stack(np.divmod(stamps_ns, 10**9), 1).astype("<i4")
        parts: list[bytes | np.ndarray] = [self._parts[0], stamps, self._parts[1]]
        for column, after in zip(columns, self._parts[2:], strict=True):
            parts += [np.concatenate(column, dtype="<f8"), after]
        return join_rows(len(stamps), *parts)
