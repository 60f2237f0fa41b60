"""Least squares on a pose, shared by the trackers.

A step is a turn and a shift in the object's own frame, so the equations of all cameras add up.
They are kept as one 6x7 array: the normal matrix, then the right-hand side.
"""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from eigendex_ros.perception.raster import apply, kernel

Triple = tuple[float, float, float]
_LEAST_LEVER_M = 0.025
_IDENTITY = np.eye(4)


@dataclass(frozen=True, eq=False)
class Fit:
    """A tracker's answer. `hidden`: the robot is in the way; `missing`: nothing explains it."""

    verdict: Literal["seen", "hidden", "missing"]
    T_robot_object: np.ndarray | None = None  # Only when seen.
    reason: str = ""


def transform(turn_rad: np.ndarray, shift_m: np.ndarray) -> np.ndarray:
    """4x4, from a rotation vector and a translation."""
    T = _IDENTITY.copy()
    T[:3, :3], T[:3, 3] = cv2.Rodrigues(turn_rad)[0], shift_m.ravel()
    return T


@kernel()
def to_camera(T: np.ndarray, p: Triple, w: float) -> Triple:
    """A point (w = 1) or a direction (w = 0) of the object, in the camera frame."""
    return (
        T[0, 0] * p[0] + T[0, 1] * p[1] + T[0, 2] * p[2] + T[0, 3] * w,
        T[1, 0] * p[0] + T[1, 1] * p[1] + T[1, 2] * p[2] + T[1, 3] * w,
        T[2, 0] * p[0] + T[2, 1] * p[1] + T[2, 2] * p[2] + T[2, 3] * w,
    )


@kernel()
def to_object(T: np.ndarray, p: Triple, w: float) -> Triple:
    """The inverse of `to_camera`."""
    x, y, z = p[0] - T[0, 3] * w, p[1] - T[1, 3] * w, p[2] - T[2, 3] * w
    return (
        T[0, 0] * x + T[1, 0] * y + T[2, 0] * z,
        T[0, 1] * x + T[1, 1] * y + T[2, 1] * z,
        T[0, 2] * x + T[1, 2] * y + T[2, 2] * z,
    )


@kernel()
def to_pixel(lens: np.ndarray, p: Triple) -> tuple[float, float]:
    z = max(p[2], 1e-3)
    return lens[0] * p[0] / z + lens[2], lens[1] * p[1] / z + lens[3]


@kernel()
def from_pixel(lens: np.ndarray, u: float, v: float, z: float) -> Triple:
    return (u - lens[2]) / lens[0] * z, (v - lens[3]) / lens[1] * z, z * 1.0


@kernel()
def row(array: np.ndarray, i: int, first: int) -> Triple:
    return array[i, first], array[i, first + 1], array[i, first + 2]


@kernel()
def dot(a: Triple, b: Triple) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel()
def tukey(error: float, limit: float) -> float:
    return max(0.0, 1 - (error / limit) ** 2) ** 2


@kernel()
def pull(equations: np.ndarray, p: Triple, n: Triple, distance_m: float, weight: float) -> None:
    """Asks that the object's point p move by `distance_m` along its direction n."""
    turn = (p[1] * n[2] - p[2] * n[1], p[2] * n[0] - p[0] * n[2], p[0] * n[1] - p[1] * n[0])
    terms = (turn[0], turn[1], turn[2], n[0], n[1], n[2], distance_m)
    for i in range(6):
        for j in range(7):
            equations[i, j] += weight * terms[i] * terms[j]


@kernel()
def pull_in_image(
    equations: np.ndarray,
    T: np.ndarray,
    lens: np.ndarray,
    p: Triple,
    shift: Triple,
    weight: float,
) -> None:
    """Asks that p's image move along the unit vector `shift[:2]` by `shift[2]` pixels."""
    x, y, z = to_camera(T, p, 1.0)
    du, dv = shift[0], shift[1] * lens[1] / lens[0]
    direction = to_object(T, (du, dv, -(du * x + dv * y) / z), 0.0)
    pull(equations, p, direction, shift[2] * z / lens[0], weight)


class Solver:
    """Takes steps for one object, whose extent is given by some of its points."""

    def __init__(self, points_m: np.ndarray) -> None:
        self.points_m = points_m
        turns = np.cross(np.eye(3), points_m[:, None])
        moves = np.concatenate([turns, np.broadcast_to(np.eye(3), turns.shape)], axis=1)
        # step @ metric @ step is the mean squared distance that the points move.
        self._metric = np.einsum("nik,njk->ij", moves, moves) / len(points_m)
        # A thin handle's roll hardly moves its points, yet it matters as much as any turn.
        self._metric[:3, :3] += _LEAST_LEVER_M**2 * np.eye(3)

    def step(self, T: np.ndarray, equations: np.ndarray, damping: float) -> np.ndarray:
        """The improved pose. Directions that the equations leave open stay as they are."""
        step = cv2.solve(equations[:, :6] + damping * self._metric, equations[:, 6:])[1].ravel()
        return T @ transform(step[:3], step[3:])

    def looseness(self, equations: np.ndarray) -> float:
        """The points' expected error, as a multiple of that of one measurement of weight 1."""
        spread = np.linalg.solve(equations[:, :6] + 1e-6 * self._metric, self._metric)
        return float(np.sqrt(np.trace(spread)))

    def distance_m(self, T_a: np.ndarray, T_b: np.ndarray) -> float:
        """How far the points are, on average, between two poses."""
        return float(np.linalg.norm(apply(T_a - T_b, self.points_m), axis=1).mean())
