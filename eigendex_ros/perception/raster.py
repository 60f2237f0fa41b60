"""Draws triangles into a depth image, without OpenGL."""

import numpy as np

from eigendex_ros.compiled import kernel

_NEAR_M = 0.01


@kernel()
def index(value: float) -> np.uint64:
    """For a value that is not negative. A signed index is checked for wrapping at every use."""
    return np.uint64(np.int64(value))


@kernel("f8[:, ::1](f8[:, :], Array(f8, 2, 'A', readonly=True))")
def apply(T_a_b: np.ndarray, points_b: np.ndarray) -> np.ndarray:
    """Points (n, 3) of frame b, in frame a."""
    points_a = np.empty((len(points_b), 3))
    for i in range(len(points_b)):
        x, y, z = points_b[i, 0], points_b[i, 1], points_b[i, 2]
        for k in range(3):
            points_a[i, k] = T_a_b[k, 0] * x + T_a_b[k, 1] * y + T_a_b[k, 2] * z + T_a_b[k, 3]
    return points_a


def project(lens: np.ndarray, points_camera: np.ndarray) -> np.ndarray:
    """Pixels (..., 2). A lens is fx, fy, cx, cy."""
    return (
        points_camera[..., :2] / np.maximum(points_camera[..., 2:], _NEAR_M) * lens[:2] + lens[2:]
    )


def blank(shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Depth and face images with nothing drawn: infinity and -1."""
    return np.full(shape[:2], np.inf, np.float32), np.full(shape[:2], -1, np.int32)


@kernel()
def _edge(a: tuple, b: tuple, sign: float) -> tuple[float, float, float]:
    """The factors of u, v and 1 in a function that is zero along the edge."""
    return (
        (a[1] * b[2] - a[2] * b[1]) * sign,
        (a[2] * b[0] - a[0] * b[2]) * sign,
        (a[0] * b[1] - a[1] * b[0]) * sign,
    )


@kernel()
def _limits(edge: tuple) -> tuple[float, float, float]:
    """The edge's slope along v, and its u at v = 0 as a left and as a right limit; one is idle."""
    scale = -1 / (edge[0] or 1e-30)
    u = edge[2] * scale
    return edge[1] * scale, (u if scale < 0 else -np.inf), (np.inf if scale < 0 else u)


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
        i, j, k = index(faces[face, 0]), index(faces[face, 1]), index(faces[face, 2])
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
        # Each edge's function is positive inside the triangle, and the three sum to |volume| / z.
        sign = 1.0 if volume > 0 else -1.0
        bc, ca, ab = _edge(b, c, sign), _edge(c, a, sign), _edge(a, b, sign)
        size, along = np.float32(abs(volume)), bc[0] + ca[0] + ab[0]
        p, q, r = _limits(bc), _limits(ca), _limits(ab)
        for v in range(index(top), index(bottom + 1)):
            left = max(first, p[0] * v + p[1], q[0] * v + q[1], r[0] * v + r[1])
            right = min(last, p[0] * v + p[2], q[0] * v + q[2], r[0] * v + r[2])
            start = (bc[1] + ca[1] + ab[1]) * v + bc[2] + ca[2] + ab[2]
            for u in range(index(np.ceil(min(left, last + 1))), index(max(right + 1, 0.0))):
                z = size / np.float32(start + along * u)
                if (z > _NEAR_M) & (z < depth_m[v, u]):
                    depth_m[v, u], face_at[v, u] = z, face
