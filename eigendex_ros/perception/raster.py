"""Draws triangles into a depth image, without OpenGL."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit

_NEAR_M = 0.01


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
    points = np.empty((len(vertices_camera), 3))
    for i in range(len(points)):
        z = vertices_camera[i, 2]
        points[i, 0] = lens[0] * vertices_camera[i, 0] + lens[2] * z
        points[i, 1] = lens[1] * vertices_camera[i, 1] + lens[3] * z
        points[i, 2] = z
    for face in range(len(faces)):
        i, j, k = faces[face, 0], faces[face, 1], faces[face, 2]
        a = (points[i, 0], points[i, 1], points[i, 2])
        b = (points[j, 0], points[j, 1], points[j, 2])
        c = (points[k, 0], points[k, 1], points[k, 2])
        normal = _edge(b, c, 1.0)
        volume = normal[0] * a[0] + normal[1] * a[1] + normal[2] * a[2]
        if volume == 0 or (volume > 0 and not two_sided) or max(a[2], b[2], c[2]) < _NEAR_M:
            continue
        top, bottom = 0.0, height - 1.0
        if min(a[2], b[2], c[2]) > _NEAR_M:
            rows = (a[1] / a[2], b[1] / b[2], c[1] / c[2])
            top, bottom = max(top, np.ceil(min(rows))), min(bottom, np.floor(max(rows)))
        if not top <= bottom:  # Also for NaN.
            continue
        # Each edge's function is positive inside the triangle, and the three sum to 1/z.
        edges = (_edge(b, c, 1 / volume), _edge(c, a, 1 / volume), _edge(a, b, 1 / volume))
        slope = edges[0][0] + edges[1][0] + edges[2][0]
        for v in range(int(top), int(bottom) + 1):
            left, right, offset = 0.0, width - 1.0, 0.0
            for along, down, constant in edges:
                value = down * v + constant
                offset += value
                if along > 0:
                    left = max(left, -value / along)
                elif along < 0:
                    right = min(right, -value / along)
                elif value < 0:
                    right = -1.0
            if left <= right:
                for u in range(int(np.ceil(left)), int(right) + 1):
                    z = 1 / (slope * u + offset)
                    if _NEAR_M < z < depth_m[v, u]:
                        depth_m[v, u], face_at[v, u] = z, face
