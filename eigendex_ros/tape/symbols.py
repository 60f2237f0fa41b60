"""Arrays whose elements are formulas. NumPy moves them about, and each sum or product is noted."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from eigendex_ros.tape import player


class Symbol:
    """The result of one operation on symbols and plain numbers."""

    __slots__ = ("depth", "op", "operands", "place")

    def __init__(self, op: int, *operands: Any, place: int = 0) -> None:
        self.op, self.operands, self.place = op, operands, place
        self.depth: int = max([x.depth + 1 for x in operands if type(x) is Symbol], default=0)

    # Most entries of our matrices are 0 or 1, and those cost nothing.
    def __add__(self, other: Any) -> Any:
        return self if other == 0 else Symbol(player.ADD, self, other)

    def __mul__(self, other: Any) -> Any:
        return 0.0 if other == 0 else self if other == 1 else Symbol(player.MULTIPLY, self, other)

    __radd__, __rmul__ = __add__, __mul__

    def __bool__(self) -> bool:
        raise TypeError("a tape cannot branch on a value; use np.where")


def _each(function: Callable[..., Any], operands: int) -> np.ufunc:
    return np.frompyfunc(function, operands, 1)


_UFUNCS: dict[np.ufunc, np.ufunc] = {
    **{ufunc: ufunc for ufunc in (np.add, np.multiply, np.matmul)},  # These use `Symbol`'s own.
    np.negative: _each(lambda x: x * -1, 1),
    np.absolute: _each(lambda x: Symbol(player.COPYSIGN, x, 1), 1),
    **{
        ufunc: _each(partial(Symbol, op), ufunc.nin)
        for ufunc, op in {
            np.subtract: player.SUBTRACT,
            np.divide: player.DIVIDE,
            np.maximum: player.MAXIMUM,
            np.minimum: player.MINIMUM,
            np.copysign: player.COPYSIGN,
            np.arctan2: player.ARCTAN2,
            np.sqrt: player.SQRT,
            np.less: player.LESS,
        }.items()
    },
}
_WHERE = _each(lambda test, x, y: x if x is y else Symbol(player.WHERE, test, x, y), 3)
_ROUND_32 = _each(partial(Symbol, player.ROUND_32), 1)


class Symbols(np.ndarray):
    """An operation that no tape can hold raises TypeError."""

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if ufunc not in _UFUNCS or "out" in options:
            return NotImplemented
        return symbols(getattr(_UFUNCS[ufunc], method)(*map(np.asarray, inputs), **options))

    def __array_function__(self, function: Any, types: Any, inputs: Any, options: Any) -> Any:
        if function is np.where:
            return symbols(_WHERE(*map(np.asarray, inputs)))
        result = super().__array_function__(function, types, inputs, options)
        return symbols(result) if isinstance(result, np.ndarray) else result

    def astype(self, dtype: Any, *_: Any, **__: Any) -> Any:
        return {np.float32: symbols(_ROUND_32(np.asarray(self))), float: self.copy()}[dtype]


def symbols(values: Any) -> Symbols:
    return np.asarray(values, dtype=object).view(Symbols)
