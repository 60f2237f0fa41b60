"""Least squares on a pose, shared by the trackers.

A step is a turn and a shift in the object's own frame, so the equations of all cameras add up.
They are kept as one 6x7 array: the normal matrix, then the right-hand side.
"""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from eigendex_ros.compiled import kernel
from eigendex_ros.perception.raster import apply

Triple = tuple[float, float, float]
_LEAST_LEVER_M = 0.025


@dataclass(frozen=True, eq=False)
class Fit:
    """A tracker's answer. `hidden`: the robot is in the way; `missing`: nothing explains it."""

    verdict: Literal["seen", "hidden", "missing"]
    T_robot_object: np.ndarray | None = None  # Only when seen.
    reason: str = ""


@kernel("f8[:, ::1](f8[:, :], f8[:])")
def moved(T: np.ndarray, step: np.ndarray) -> np.ndarray:
    """The pose after a step in its own frame: a rotation vector, then a translation."""
    x, y, z = step[0], step[1], step[2]
    angle = max(np.sqrt(x * x + y * y + z * z), 1e-12)
    cosine, sine, rest = np.cos(angle), np.sin(angle) / angle, (1 - np.cos(angle)) / angle**2
    after = T.copy()
    for i in range(3):
        a, b, c = T[i, 0], T[i, 1], T[i, 2]
        along = rest * (a * x + b * y + c * z)
        after[i, 0] = cosine * a + sine * (b * z - c * y) + along * x
        after[i, 1] = cosine * b + sine * (c * x - a * z) + along * y
        after[i, 2] = cosine * c + sine * (a * y - b * x) + along * z
        after[i, 3] += a * step[3] + b * step[4] + c * step[5]
    return after


def step_between(T_from: np.ndarray, T_to: np.ndarray) -> np.ndarray:
    """The step with which `moved` leads from one pose to the other."""
    change = inverted(T_from) @ T_to
    return np.concatenate([cv2.Rodrigues(change[:3, :3])[0].ravel(), change[:3, 3]])


def inverted(T: np.ndarray) -> np.ndarray:
    return cv2.invert(T)[1]  # A quarter of NumPy's time, at this size.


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
        return moved(T, step)

    def looseness(self, equations: np.ndarray) -> float:
        """The points' expected error, as a multiple of that of one measurement of weight 1."""
        spread = cv2.solve(equations[:, :6] + 1e-6 * self._metric, self._metric)[1]
        return abs(spread.trace()) ** 0.5 or np.inf

    def distance_m(self, T_a: np.ndarray, T_b: np.ndarray) -> float:
        """How far the points are, on average, between two poses."""
        return _mean_length(apply(T_a - T_b, self.points_m))


@kernel("f8(f8[:, ::1])")
def _mean_length(vectors: np.ndarray) -> float:
    total = 0.0
    for i in range(len(vectors)):
        total += np.sqrt(dot(row(vectors, i, 0), row(vectors, i, 0)))
    return total / len(vectors)
