"""Encodes messages that differ only in their stamp and numbers, several times as fast."""

import struct
from collections.abc import Callable

import numpy as np


class Stencil:
    """Gives the bytes of `encode(stamp_ns, *arrays)`, by refilling a message that it made once.

    The message starts with a header, and holds the float64 arrays in that order.
    """

    def __init__(self, encode: Callable[..., bytes], *sizes: int) -> None:
        marks = [np.full(size, np.pi * (number + 1)) for number, size in enumerate(sizes)]
        rest = encode(0, *marks)
        self._parts, rest = [rest[:4], b""], rest[12:]  # The stamp follows the encoding's name.
        for mark in marks:
            before, rest = rest.split(mark.tobytes())
            self._parts += [before, b""]
        self._parts.append(rest)

    def __call__(self, stamp_ns: int, *arrays: np.ndarray) -> bytes:
        stamp = struct.pack("<iI", *divmod(stamp_ns, 10**9))
        self._parts[1::2] = [stamp, *(array.astype("<f8").tobytes() for array in arrays)]
        return b"".join(self._parts)
