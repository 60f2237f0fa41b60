"""The guard's loops over joints, compiled. A joint that is NaN is never within a bound."""

import numpy as np

from eigendex_ros.compiled import kernel

_IN = "Array(f8, 1, 'A', readonly=True, aligned=False)"  # Also one that lies in a message.


@kernel(f"i8({_IN}, {_IN}, {_IN})", brief=True, checked=True)
def first_apart(values: np.ndarray, others: np.ndarray, room: np.ndarray) -> int:
    """The first joint whose two values differ by more than its room, or -1."""
    for i in range(len(room)):
        if not abs(values[i] - others[i]) <= room[i]:
            return i
    return -1


@kernel(f"Tuple((i8, f8))({_IN}, {_IN}, b1[::1])", brief=True, checked=True)
def widest_gap(values: np.ndarray, others: np.ndarray, among: np.ndarray) -> tuple[int, float]:
    """The joint whose two values differ most, and by how much."""
    widest, width = 0, 0.0
    for i in range(len(among)):
        gap = abs(values[i] - others[i])
        if among[i] and gap > width:
            widest, width = i, gap
    return widest, width


@kernel(f"i8(f8[::1], {_IN}, f8, {_IN})", brief=True, checked=True)
def filter_within(filtered: np.ndarray, new: np.ndarray, weight: float, limit: np.ndarray) -> int:
    """Moves `filtered` towards `new`. Returns the first joint that is past its limit, or -1."""
    first = -1
    for i in range(len(filtered)):
        filtered[i] += weight * (new[i] - filtered[i])
        if first < 0 and not abs(filtered[i]) <= limit[i]:
            first = i
    return first


@kernel()
def _confine_one(values: np.ndarray, i: int, lower: float, upper: float) -> bool:
    before = values[i]
    values[i] = np.minimum(np.maximum(before, lower), upper)
    return values[i] != before


@kernel(f"b1(f8[::1], {_IN}, {_IN})", brief=True, checked=True)
def confine(values: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> bool:
    """Clamps in place. Returns whether that changed anything."""
    changed = False
    for i in range(len(values)):
        changed |= _confine_one(values, i, lower[i], upper[i])
    return changed


@kernel(f"b1(f8[::1], {_IN}, {_IN}, f8)", brief=True, checked=True)
def confine_near(values: np.ndarray, middle: np.ndarray, room: np.ndarray, scale: float) -> bool:
    """As `confine`, to within `room` times `scale` of `middle`."""
    changed = False
    for i in range(len(values)):
        reach = room[i] * scale
        changed |= _confine_one(values, i, middle[i] - reach, middle[i] + reach)
    return changed
