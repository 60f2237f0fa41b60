"""From a function and its arrays to a tape."""

from collections.abc import Callable
from functools import partial
from operator import attrgetter
from typing import Any, NoReturn

import numpy as np

from eigendex_ros.tape.player import ADD, LOAD_32, LOAD_64, MULTIPLY, STORE_32, STORE_64, play
from eigendex_ros.tape.symbols import Symbol, symbols

_ACCESS = {np.dtype(float): (LOAD_64, STORE_64), np.dtype(np.float32): (LOAD_32, STORE_32)}


class _Replay(partial):
    """A tape holds only addresses, so their arrays must live as long, and it cannot be copied."""

    arrays: tuple[np.ndarray, ...]

    def __reduce__(self) -> NoReturn:
        raise TypeError("a recording cannot be copied; record it again")


def record(work: Callable[..., Any], *arrays: np.ndarray) -> Callable[[], float]:
    """A fast `partial(work, *arrays)`, for separate float arrays that `work` reads and fills.

    `work` runs once, on symbols, so whatever else it reads is constant. It may return one number.
    All arithmetic is in float64, and a product with a constant 0 is 0, even for NaN.
    """
    addresses: list[int] = []
    before = []
    for array in arrays:
        start, load = len(addresses), _ACCESS[array.dtype][0]
        offsets = np.dot(array.strides, np.indices(array.shape).reshape(array.ndim, -1))
        addresses += (array.ctypes.data + offsets).tolist()
        before.append([Symbol(load, place=place) for place in range(start, len(addresses))])
    after = [symbols(b).reshape(array.shape) for b, array in zip(before, arrays, strict=True)]
    result = work(*after)

    ends = [
        Symbol(_ACCESS[array.dtype][1], new, place=old.place)
        for array, olds, news in zip(arrays, before, after, strict=True)
        for old, new in zip(olds, news.flat, strict=True)
        if new is not old
    ]
    ends.append(Symbol(ADD, 0 if result is None else result.item(), -0.0))
    tape, registers = _assemble(ends)
    replay = _Replay(play, tape, np.array(addresses, np.uint64), registers)
    replay.arrays = arrays
    return replay


def _assemble(ends: list[Symbol]) -> tuple[np.ndarray, np.ndarray]:
    """What `ends` need, each formula once, and then `ends`: so all loads precede all stores."""
    needed: dict[Symbol, None] = {}
    waiting = [x for end in ends for x in end.operands]
    for x in waiting:
        if type(x) is Symbol and x not in needed:
            needed[x] = None
            waiting += x.operands
    rows: dict[tuple[int, ...], int] = {}
    constants: dict[str, int] = {}  # By their text, which tells 0 from -0.
    registers: dict[Symbol, int] = {}

    def register(x: Any) -> int:
        if type(x) is Symbol:
            return registers[x]
        return ~constants.setdefault(float(x).hex(), len(constants))

    # Like operations in runs, which the processor predicts well.
    for symbol in [*sorted(needed, key=attrgetter("depth", "op")), *ends]:
        a, b, c = [*map(register, symbol.operands), 0, 0, 0][:3]
        if symbol.op in (ADD, MULTIPLY):
            a, b = sorted((a, b))
        row = symbol.op, a, b, symbol.place or c
        registers[symbol] = rows.setdefault(row, len(rows))
    tape = np.array(list(rows))
    tape = np.where(tape < 0, len(rows) + ~tape, tape).astype(np.uint32)
    return tape, np.array([*[0.0] * len(rows), *map(float.fromhex, constants)])
