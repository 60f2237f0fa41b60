"""Stamped measurements, as they pass between devices, the policy and the referee."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from eigendex_ros.errors import InputError


class JointSample(NamedTuple):
    stamp_ns: int
    names: tuple[str, ...]
    q_rad: np.ndarray
    qd_rad_s: np.ndarray

    def ordered(self, names: tuple[str, ...]) -> "JointSample":
        """The named joints, in that order. Raises InputError if one is missing."""
        order = joint_order(self.names, names)
        return JointSample(self.stamp_ns, names, self.q_rad[order], self.qd_rad_s[order])


class PoseSample(NamedTuple):
    stamp_ns: int  # When it was captured, not when it was published.
    pose: np.ndarray  # In the robot frame: x y z qx qy qz qw.
    measured: bool = True  # False for a tracker's prediction, which never scores.


@lru_cache(maxsize=64)
def joint_order(found: Sequence[str], wanted: Sequence[str]) -> np.ndarray:
    """Indices that turn an array in `found` order into one in `wanted` order. Takes tuples."""
    if missing := [name for name in wanted if name not in found]:
        raise InputError(f"joints {', '.join(missing)} are not among {', '.join(found)}")
    return np.array([found.index(name) for name in wanted], dtype=int)
