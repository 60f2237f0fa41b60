"""The tracked shape: its triangles, its symmetries, and how it looks from a pose."""

from dataclasses import dataclass

import numpy as np

from eigendex_ros.errors import InputError
from eigendex_ros.geometry import quat_from_rotvec, quat_to_matrix
from eigendex_ros.perception.fitting import Solver
from eigendex_ros.perception.markerless.sampling import sample_outline, sample_surface
from eigendex_ros.perception.markerless.segments import principal_axes
from eigendex_ros.perception.raster import apply, blank, draw
from eigendex_ros.perception.view import View
from eigendex_ros.shapes import Body, Box, Mesh, Symmetry

SURFACE_DENSITY = 3  # Near the answer a point of the surface costs little, so more are used.
_MAX_FACES = 4000
_CELL_M = 0.0035  # About what a stereo camera can resolve.
_CONTINUOUS_STEPS = 90
_MAX_EQUIVALENTS = 400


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
        self._normals = _normals(self._vertices_m, self._faces)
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
        """About SURFACE_DENSITY * `points` samples of the surface; `points` / 2 of the outline."""
        T = view.T_camera_robot @ T_robot_object
        depth_m, face_at = blank(view.rgb.shape)
        draw(apply(T, self._vertices_m), self._faces, view.lens, True, depth_m, face_at)
        count = SURFACE_DENSITY * points
        surface = sample_surface(T, view.lens, depth_m, face_at, self._normals, count)
        return Look(depth_m, surface, sample_outline(T, view.lens, depth_m, points // 2))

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
    """Merges the vertices in each cell of a grid, since drawing time follows the faces.

    The new vertex lies nearest to the old faces' planes, which keeps corners and thickness
    (Lindstrom, Out-of-core simplification of large polygonal models, 2000).
    """
    if len(mesh.faces) <= _MAX_FACES:
        return mesh.vertices_m, mesh.faces
    cell_m = min(_CELL_M, np.ptp(mesh.vertices_m, axis=0).max() / 20)
    cells = np.floor((mesh.vertices_m - mesh.vertices_m.min(0)) / cell_m).astype(np.int64)
    group = np.unique(cells @ [1, 1 << 16, 1 << 32], return_inverse=True)[1]
    faces, normals = group[mesh.faces], _normals(mesh.vertices_m, mesh.faces)
    counts = np.bincount(group)
    centres = np.column_stack([np.bincount(group, axis) / counts for axis in mesh.vertices_m.T])
    planes, wanted = np.zeros((len(centres), 3, 3)), np.zeros((len(centres), 3, 1))
    for corner in range(3):
        apart = mesh.vertices_m[mesh.faces[:, corner]] - centres[faces[:, corner]]
        np.add.at(planes, faces[:, corner], outer := normals[:, :, None] * normals[:, None])
        np.add.at(wanted, faces[:, corner], outer @ apart[..., None])
    stay = 0.01 * np.trace(planes, axis1=1, axis2=2)[:, None, None] + 1e-9
    centres += np.linalg.solve(planes + stay * np.eye(3), wanted)[..., 0].clip(-cell_m, cell_m)
    faces = np.unique(np.sort(faces, axis=1), axis=0)
    return centres, np.ascontiguousarray(faces[(np.diff(faces, axis=1) > 0).all(1)], np.int64)


def _normals(vertices_m: np.ndarray, faces: np.ndarray) -> np.ndarray:
    a, b, c = vertices_m[faces].transpose(1, 0, 2)
    normals = np.cross(b - a, c - a)
    return normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-18)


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
