"""Checks the numbers that a user's own loop hands to a controller."""

import math

import numpy as np
from numpy.typing import ArrayLike

from eigendex_ros.errors import InputError
from eigendex_ros.policy.policy_file import Policy

MAX_GRASP_BOX_M = 0.5  # Above this, the box is in other units or is upstream's `object_scales`.


def numbers(name: str, values: ArrayLike, size: int) -> np.ndarray:
    array = np.asarray(values, dtype=float)
    if array.shape != (size,):
        raise InputError(f"{name} must hold {size} numbers, got shape {array.shape}")
    if not math.isfinite(sum(plain := array.tolist())):
        raise InputError(f"{name} is not finite: {plain}")
    return array


def checked_box_m(policy: Policy, grasp_box_m: ArrayLike | None) -> np.ndarray:
    """Zeros for a cube policy."""
    if policy.contract.task != "tool":
        return np.zeros(3)
    if grasp_box_m is None:
        raise InputError(f"{policy.path} is a tool policy, and needs grasp_box_m")
    box_m = numbers("grasp_box_m", grasp_box_m, 3)
    if not ((box_m > 0) & (box_m <= MAX_GRASP_BOX_M)).all():
        raise InputError(
            f"grasp_box_m must be in metres, above 0 and at most {MAX_GRASP_BOX_M}; "
            f"got {box_m.tolist()}"
        )
    return box_m
