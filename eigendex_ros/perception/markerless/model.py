"""The tracked shape: its triangles, its symmetries, and how it looks from a pose."""

from dataclasses import dataclass

import numpy as np

from eigendex_ros.errors import InputError
from eigendex_ros.geometry import quat_from_rotvec, quat_to_matrix
from eigendex_ros.perception.fitting import Solver, dot, from_pixel, row, to_camera, to_object
from eigendex_ros.perception.markerless.segments import principal_axes
from eigendex_ros.perception.raster import apply, blank, draw, kernel
from eigendex_ros.perception.view import View
from eigendex_ros.shapes import Body, Box, Mesh, Symmetry

_MAX_FACES = 6000
_CONTINUOUS_STEPS = 90
_MAX_EQUIVALENTS = 400
_FREE_PX = 16


@dataclass(frozen=True, eq=False)
class Look:
    """The model as one camera would see it, in the object's frame."""

    depth_m: np.ndarray  # Infinity off the object.
    surface: np.ndarray  # (n, 6): a point and its normal.
    # (n, 7): a point, the outward direction in the image, and the free pixels inside and outside.
    outline: np.ndarray


class Model:
    def __init__(self, body: Body) -> None:
        mesh = body.surface()
        self._vertices_m, self._faces = _simplify(mesh)
        a, b, c = self._vertices_m[self._faces].transpose(1, 0, 2)
        normals = np.cross(b - a, c - a)
        self._normals = normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-18)
        self.points_m = mesh.sample(400)
        self.solver = Solver(self.points_m[:100])
        low, high = mesh.vertices_m.min(0), mesh.vertices_m.max(0)
        size_m = np.maximum(high - low, 1e-4)
        self.corners_m = Box(center_m=tuple((low + high) / 2), size_m=tuple(size_m)).corners_m()
        self.diameter_m = float(np.linalg.norm(size_m))
        self.equivalents = _close_group(body.symmetries)
        # Equations that pin a continuous symmetry's turn, which no image can tell.
        self.spin = np.zeros((6, 7))
        for symmetry in body.symmetries:
            if symmetry.order == "continuous":
                axis = np.array(symmetry.axis)
                self.spin[:3, :3] += 100 * np.outer(axis, axis) / (axis @ axis)

    def look(self, view: View, T_robot_object: np.ndarray, points: int) -> Look:
        """About `points` samples of the visible surface, and half as many of the outline."""
        T = view.T_camera_robot @ T_robot_object
        depth_m, face_at = blank(view.rgb.shape)
        draw(apply(T, self._vertices_m), self._faces, view.lens, True, depth_m, face_at)
        surface = _sample_surface(T, view.lens, depth_m, face_at, self._normals, points)
        return Look(depth_m, surface, _sample_outline(T, view.lens, depth_m, points // 2))

    def turns(self, rotvecs_rad: np.ndarray) -> np.ndarray:
        """(n, 4, 4) turns about the centre, given along the principal axes, the longest first."""
        turns, centre_m = np.tile(np.eye(4), (len(rotvecs_rad), 1, 1)), self.points_m.mean(0)
        rotvecs_rad = rotvecs_rad @ principal_axes(self.points_m).T
        turns[:, :3, :3] = quat_to_matrix(quat_from_rotvec(rotvecs_rad))
        turns[:, :3, 3] = centre_m - turns[:, :3, :3] @ centre_m
        return turns

    def nearest_equivalent(self, T: np.ndarray, T_wanted: np.ndarray) -> np.ndarray:
        """Of the poses that look the same as T, the one turned least from `T_wanted`."""
        poses = T @ self.equivalents
        return poses[np.einsum("nij,ij->n", poses[:, :3, :3], T_wanted[:3, :3]).argmax()]


def _simplify(mesh: Mesh) -> tuple[np.ndarray, np.ndarray]:
    """Merges vertices that are closer than a camera can tell, since drawing time follows faces."""
    if len(mesh.faces) <= _MAX_FACES:
        return mesh.vertices_m, mesh.faces
    cell_m = np.ptp(mesh.vertices_m, axis=0).max() / 100
    cells = np.floor((mesh.vertices_m - mesh.vertices_m.min(0)) / cell_m).astype(int)
    _, group, counts = np.unique(cells @ [1, 128, 128**2], return_inverse=True, return_counts=True)
    centres = np.column_stack([np.bincount(group, axis) / counts for axis in mesh.vertices_m.T])
    faces = np.unique(np.sort(group[mesh.faces], axis=1), axis=0)
    return centres, np.ascontiguousarray(faces[(np.diff(faces, axis=1) > 0).all(1)], np.int64)


def _close_group(symmetries: tuple[Symmetry, ...]) -> np.ndarray:
    """(n, 4, 4): every product of the declared turns, the identity first."""
    turns = []
    for symmetry in symmetries:
        order = _CONTINUOUS_STEPS if symmetry.order == "continuous" else symmetry.order
        axis = np.array(symmetry.axis) / np.linalg.norm(symmetry.axis)
        turn = np.eye(4)
        turn[:3, :3] = quat_to_matrix(quat_from_rotvec(axis * 2 * np.pi / order))
        turn[:3, 3] = symmetry.through_m - turn[:3, :3] @ symmetry.through_m
        turns.append(turn)
    group = [np.eye(4)]
    for member in group:
        for turn in turns:
            if np.abs(np.array(group) - member @ turn).max(axis=(1, 2)).min() > 0.003:
                group.append(member @ turn)
        if len(group) > _MAX_EQUIVALENTS:
            raise InputError("no solid has all these symmetries; check their axes and through_m")
    return np.array(group)


@kernel("f8[:, ::1](f8[:, ::1], f8[::1], f4[:, ::1], i4[:, ::1], f8[:, ::1], i8)")
def _sample_surface(
    T: np.ndarray,
    lens: np.ndarray,
    depth_m: np.ndarray,
    face_at: np.ndarray,
    normals: np.ndarray,
    count: int,
) -> np.ndarray:
    height, width = face_at.shape
    area = 0
    for v in range(height):
        for u in range(width):
            area += face_at[v, u] >= 0
    stride, samples, n = max(int(np.sqrt(area / count) + 0.5), 1), np.empty((3 * count, 6)), 0
    # Staggered, so that a thin, straight part cannot fall between the rows.
    for u in range(0, width, stride):
        for v in range(u // stride * 3 % stride, height, stride):
            if face_at[v, u] >= 0 and n < len(samples):
                point = from_pixel(lens, u * 1.0, v * 1.0, depth_m[v, u] * 1.0)
                p, normal = to_object(T, point, 1.0), row(normals, face_at[v, u], 0)
                sign = -np.sign(dot(to_camera(T, normal, 0.0), point))
                for k in range(3):
                    samples[n, k], samples[n, 3 + k] = p[k], sign * normal[k]
                n += 1
    return samples[:n]


@kernel("f8[:, ::1](f8[:, ::1], f8[::1], f4[:, ::1], i8)")
def _sample_outline(T: np.ndarray, lens: np.ndarray, depth_m: np.ndarray, count: int) -> np.ndarray:
    height, width = depth_m.shape
    rim, found = np.empty((20 * (height + width), 2), np.int64), 0
    for v in range(3, height - 3):
        for u in range(3, width - 3):
            if depth_m[v, u] < np.inf and found < len(rim):
                beside = max(depth_m[v - 1, u], depth_m[v + 1, u], depth_m[v, u - 1])
                rim[found, 0], rim[found, 1] = u, v
                found += max(beside, depth_m[v, u + 1]) == np.inf
    samples, n = np.empty((count, 7)), 0
    for i in range(min(count, found)):
        pick = int((i * 0.618034 % 1 if found > count else (i + 0.5) / found) * found)
        u, v, du, dv = rim[pick, 0], rim[pick, 1], 0.0, 0.0
        for j in range(49):
            a, b = j % 7 - 3, j // 7 - 3
            if a * a + b * b <= 10 and depth_m[v + b, u + a] == np.inf:
                du, dv = du + a, dv + b
        length = np.hypot(du, dv)
        if length < 8:  # A speck or a hair.
            continue
        du, dv = du / length, dv / length
        half = 0.5 * max(abs(du), abs(dv))  # The true edge lies beyond the last pixel's centre.
        p = to_object(T, from_pixel(lens, u + half * du, v + half * dv, depth_m[v, u] * 1.0), 1.0)
        for k, value in enumerate((p[0], p[1], p[2], du, dv)):
            samples[n, k] = value
        for side in range(2):
            free, sign = 1, 2 * side - 1
            while free < _FREE_PX:
                a = min(max(int(u + sign * (free + 1) * du + 0.5), 0), width - 1)
                b = min(max(int(v + sign * (free + 1) * dv + 0.5), 0), height - 1)
                if (depth_m[b, a] == np.inf) != side:
                    break
                free += 1
            samples[n, 5 + side] = free
        n += 1
    return samples[:n]
