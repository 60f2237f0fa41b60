"""Rigid transforms as 4x4 matrices: checking those in files, and comparing them."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import ArrayLike
from pydantic import PlainSerializer, PlainValidator

from eigendex_ros.errors import InputError
from eigendex_ros.geometry import (
    pose_from_matrix,
    pose_to_matrix,
    quat_from_matrix,
    quat_from_rotvec,
    quat_to_rotvec,
)

MAX_REACH_M = 10.0
_ROUNDING = 0.01  # Allows for a rotation that was written with three digits.


def rigid(values: Any) -> np.ndarray:
    """A clean transform from 4 rows of 4 numbers, or those 16 in a row. Raises InputError."""
    try:
        T = np.array(values, dtype=float).reshape(4, 4)
    except (TypeError, ValueError):
        raise InputError(f"expected 4 rows of 4 numbers, got {str(values)[:60]}") from None
    if not np.isfinite(T).all():
        raise InputError("holds a value that is not a finite number")
    if not np.allclose(T[3], (0, 0, 0, 1), atol=1e-6):
        raise InputError(f"its last row is {T[3].tolist()}, expected 0 0 0 1; is it transposed?")
    R = T[:3, :3]
    if np.abs(R @ R.T - np.eye(3)).max() > _ROUNDING or np.linalg.det(R) < 0:
        raise InputError("its upper left 3x3 block is scaled or mirrored, expected a rotation")
    if (reach_m := np.linalg.norm(T[:3, 3])) > MAX_REACH_M:
        raise InputError(
            f"its translation is {reach_m:.0f} m, expected at most {MAX_REACH_M:.0f}; "
            "is it in millimetres?"
        )
    return pose_to_matrix(pose_from_matrix(T))


Transform = Annotated[
    np.ndarray, PlainValidator(rigid), PlainSerializer(lambda T: (T.round(9) + 0.0).tolist())
]


def from_pose(pose: ArrayLike) -> np.ndarray:
    """The transform of a user's x y z qx qy qz qw. Raises InputError."""
    pose = np.array(pose, dtype=float)
    if not abs((length := np.linalg.norm(pose[3:])) - 1) < _ROUNDING:
        raise InputError(f"the quaternion has length {length:.3f}, expected 1")
    pose[3:] /= length
    return rigid(pose_to_matrix(pose))


def from_vector(vector: np.ndarray) -> np.ndarray:
    """(..., 4, 4) from (..., 6): a translation, then a rotation vector."""
    return pose_to_matrix(np.concatenate([vector[..., :3], quat_from_rotvec(vector[..., 3:])], -1))


def difference(T_a: np.ndarray, T_b: np.ndarray) -> np.ndarray:
    """(..., 6): the shift and the turn from b to a, both in their parent's axes."""
    turn = quat_from_matrix(T_a[..., :3, :3] @ np.swapaxes(T_b[..., :3, :3], -1, -2))
    return np.concatenate([T_a[..., :3, 3] - T_b[..., :3, 3], quat_to_rotvec(turn)], -1)


def gap(T_a: np.ndarray, T_b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distance in metres and the angle in radians between transforms."""
    error = difference(T_a, T_b)
    return np.linalg.norm(error[..., :3], axis=-1), np.linalg.norm(error[..., 3:], axis=-1)


def average(T: np.ndarray) -> np.ndarray:
    """The rigid transform nearest to all of (n, 4, 4)."""
    return pose_to_matrix(pose_from_matrix(T.mean(axis=0)))


def mm_deg(distance_m: ArrayLike, angle_rad: ArrayLike) -> str:
    return f"{np.multiply(distance_m, 1000):.1f} mm and {np.degrees(angle_rad):.2f} degrees"


def rms(values: ArrayLike) -> float:
    return float(np.sqrt(np.mean(np.square(values))))
