"""The instructions of a tape, and the loop that runs them."""

import math
from typing import Any, cast

import numpy as np
from numba import types
from numba.extending import intrinsic

from eigendex_ros.compiled import kernel

LOAD_64, LOAD_32, STORE_64, STORE_32, ROUND_32, WHERE, LESS = range(7)
ADD, SUBTRACT, MULTIPLY, DIVIDE, MAXIMUM, MINIMUM, COPYSIGN, ARCTAN2, SQRT = range(7, 16)


@cast(Any, intrinsic)
def _pointer(_: Any, address: Any, kind: Any) -> Any:
    signature = types.CPointer(kind.instance_type)(address, kind)

    def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.inttoptr(values[0], context.get_value_type(signature.return_type))

    return signature, build


@kernel("f8(u4[:, ::1], u8[::1], f8[::1])", brief=True)
def play(tape: np.ndarray, addresses: np.ndarray, registers: np.ndarray) -> float:
    """Row i fills register i, and constants follow those. Returns the last row's result.

    A row is an operation and three registers. In a load or a store, the third picks an address.
    """
    result = 0.0
    for i in range(len(tape)):
        op, x, y, c = tape[i, 0], registers[tape[i, 1]], registers[tape[i, 2]], tape[i, 3]
        if op == ADD:
            result = x + y
        elif op == MULTIPLY:
            result = x * y
        elif op == SUBTRACT:
            result = x - y
        elif op == DIVIDE:
            result = x / y
        elif op == MAXIMUM:
            result = np.maximum(x, y)
        elif op == MINIMUM:
            result = np.minimum(x, y)
        elif op == COPYSIGN:
            result = math.copysign(x, y)
        elif op == ARCTAN2:
            result = math.atan2(x, y)
        elif op == SQRT:
            result = math.sqrt(x)
        elif op == LESS:
            result = 1.0 if x < y else 0.0
        elif op == WHERE:
            result = y if x else registers[c]
        elif op == ROUND_32:
            result = float(np.float32(x))
        elif op == LOAD_64:
            result = _pointer(addresses[c], np.float64)[0]
        elif op == LOAD_32:
            result = _pointer(addresses[c], np.float32)[0]
        elif op == STORE_64:
            _pointer(addresses[c], np.float64)[0] = result = x
        else:
            _pointer(addresses[c], np.float32)[0] = result = x
        registers[i] = result
    return result
