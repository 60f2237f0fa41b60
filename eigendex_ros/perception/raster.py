"""Draws triangles into a depth image, without OpenGL."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit

_NEAR_M = 0.01
_NARROW_PX = 6


def kernel(signature: str | None = None) -> Callable[[Callable[..., Any]], Any]:
    """Compiles a function and caches it on disk. With a signature that happens on import, so no
    frame waits for the compiler."""
    return njit(signature, cache=True, nogil=True, error_model="numpy")


def apply(T_a_b: np.ndarray, points_b: np.ndarray) -> np.ndarray:
    """Points (..., 3) of frame b, in frame a."""
    return points_b @ T_a_b[:3, :3].T + T_a_b[:3, 3]


def project(lens: np.ndarray, points_camera: np.ndarray) -> np.ndarray:
    """Pixels (..., 2). A lens is fx, fy, cx, cy."""
    return (
        points_camera[..., :2] / np.maximum(points_camera[..., 2:], _NEAR_M) * lens[:2] + lens[2:]
    )


def blank(shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Depth and face images with nothing drawn: infinity and -1."""
    return np.full(shape[:2], np.inf, np.float32), np.full(shape[:2], -1, np.int32)


@kernel()
def _edge(a: tuple, b: tuple, scale: float) -> tuple[float, float, float]:
    return (
        (a[1] * b[2] - a[2] * b[1]) * scale,
        (a[2] * b[0] - a[0] * b[2]) * scale,
        (a[0] * b[1] - a[1] * b[0]) * scale,
    )


@kernel()
def _span(a: float, b: float, c: float, limit: float) -> tuple[float, float]:
    """The first and last whole numbers between the three, and from 0 to `limit`."""
    return max(np.ceil(min(a, b, c)), 0.0), min(np.floor(max(a, b, c)), limit)


@kernel("void(f8[:, ::1], i8[:, ::1], f8[::1], b1, f4[:, ::1], i4[:, ::1])")
def draw(
    vertices_camera: np.ndarray,
    faces: np.ndarray,
    lens: np.ndarray,
    two_sided: bool,
    depth_m: np.ndarray,
    face_at: np.ndarray,
) -> None:
    """Writes z and the face's index wherever a face is nearer than `depth_m` already is.

    Works in homogeneous pixels, so a triangle that reaches behind the camera needs no clipping.
    """
    height, width = depth_m.shape
    points = np.empty((len(vertices_camera), 5))
    for i in range(len(points)):
        z = vertices_camera[i, 2]
        points[i, 0] = lens[0] * vertices_camera[i, 0] + lens[2] * z
        points[i, 1] = lens[1] * vertices_camera[i, 1] + lens[3] * z
        points[i, 2], points[i, 3], points[i, 4] = z, points[i, 0] / z, points[i, 1] / z
    for face in range(len(faces)):
        i, j, k = faces[face, 0], faces[face, 1], faces[face, 2]
        a = (points[i, 0], points[i, 1], points[i, 2])
        b = (points[j, 0], points[j, 1], points[j, 2])
        c = (points[k, 0], points[k, 1], points[k, 2])
        first, last, top, bottom = 0.0, width - 1.0, 0.0, height - 1.0
        if min(a[2], b[2], c[2]) > _NEAR_M:
            first, last = _span(points[i, 3], points[j, 3], points[k, 3], last)
            top, bottom = _span(points[i, 4], points[j, 4], points[k, 4], bottom)
        if not (first <= last and top <= bottom and max(a[2], b[2], c[2]) > _NEAR_M):
            continue
        normal = _edge(b, c, 1.0)
        volume = normal[0] * a[0] + normal[1] * a[1] + normal[2] * a[2]
        if not (volume < 0 or (volume > 0 and two_sided)):
            continue
        # Each edge's function is positive inside the triangle, and the three sum to 1/z.
        edges = (_edge(b, c, 1 / volume), _edge(c, a, 1 / volume), _edge(a, b, 1 / volume))
        (au, av, a1), (bu, bv, b1), (cu, cv, c1) = edges
        for v in range(int(top), int(bottom) + 1):
            left, right = first, last
            if last - first > _NARROW_PX:  # Only then does it pay to find where the row ends.
                for along, down, constant in edges:
                    if along > 0:
                        left = max(left, np.floor(-(down * v + constant) / along))
                    elif along < 0:
                        right = min(right, np.ceil(-(down * v + constant) / along))
            if not left <= right:
                continue
            for u in range(int(left), int(right) + 1):
                ea, eb, ec = au * u + av * v + a1, bu * u + bv * v + b1, cu * u + cv * v + c1
                if min(ea, eb, ec) >= 0 and _NEAR_M < 1 / (ea + eb + ec) < depth_m[v, u]:
                    depth_m[v, u], face_at[v, u] = 1 / (ea + eb + ec), face
