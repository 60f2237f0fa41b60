"""The robot as triangles, posed by its joints: what a camera sees of it."""

from functools import cache

import mujoco
import numpy as np

from eigendex_ros.compiled import kernel
from eigendex_ros.geometry import XYZW_FROM_WXYZ, pose_to_matrix, transform_points
from eigendex_ros.robot import Kinematics, load_robot
from eigendex_ros.samples import JointSample
from eigendex_ros.shapes import Box, Mesh

_SIDES = 10


class RobotSurface:
    def __init__(self, robot_name: str) -> None:
        self.robot = load_robot(robot_name)
        self.mesh, self._links = _triangulate(robot_name)  # Vertices are in their link's frame.
        self._kinematics = Kinematics(self.robot, self.robot.joint_names)
        # The link that the most others hang from.
        self.palm = int(np.bincount(self.robot.model.body_parentid[1:]).argmax())

    def link_transforms(self, joints: JointSample) -> np.ndarray:
        """T_robot_link, (links, 4, 4)."""
        q_rad = joints.ordered(self.robot.joint_names).q_rad
        return pose_to_matrix(self._kinematics.link_poses(q_rad[None])[0])

    def vertices_m(self, T_frame_link: np.ndarray) -> np.ndarray:
        """The mesh's vertices in any frame, given each link's transform into it."""
        return _place(T_frame_link, self._links, self.mesh.vertices_m)


@kernel("f8[:, ::1](f8[:, :, :], i8[::1], f8[:, :])")
def _place(T_frame_link: np.ndarray, links: np.ndarray, vertices_m: np.ndarray) -> np.ndarray:
    placed = np.empty(vertices_m.shape)
    for i, link in enumerate(links):
        for axis in range(3):
            placed[i, axis] = T_frame_link[link, axis, 3]
            for k in range(3):
                placed[i, axis] += T_frame_link[link, axis, k] * vertices_m[i, k]
    return placed


@cache
def _triangulate(robot_name: str) -> tuple[Mesh, np.ndarray]:
    """The mesh, and the link of each of its vertices."""
    model = load_robot(robot_name).model
    parts = []
    for geom in map(model.geom, range(model.ngeom)):
        part = _primitive(mujoco.mjtGeom(int(geom.type[0])), geom.size, tuple(geom.rgba[:3]))
        pose = np.concatenate([geom.pos, geom.quat[XYZW_FROM_WXYZ]])
        parts.append(Mesh(transform_points(pose, part.vertices_m), part.faces, part.rgb))
    counts = [len(part.vertices_m) for part in parts]
    return Mesh.join(parts), np.repeat(model.geom_bodyid, counts).astype(np.int64)


def _primitive(kind: mujoco.mjtGeom, size: np.ndarray, rgb: tuple) -> Mesh:
    if kind == mujoco.mjtGeom.mjGEOM_BOX:
        return Box(size_m=tuple(2 * size), rgb=rgb).surface()
    radius, half = size[:2]  # A sphere is a capsule of no length.
    angles = [0, np.pi / 2] if kind == mujoco.mjtGeom.mjGEOM_CYLINDER else np.radians([0, 45, 90])
    bulge = 0 if kind == mujoco.mjtGeom.mjGEOM_CYLINDER else radius
    cap = np.column_stack([radius * np.sin(angles), half + bulge * np.cos(angles)])
    profile = np.concatenate([cap, cap[::-1] * [1, -1]])
    turn = np.linspace(0, 2 * np.pi, _SIDES, endpoint=False)
    vertices = np.array([(r * np.cos(a), r * np.sin(a), z) for r, z in profile for a in turn])
    ring = np.arange(len(vertices)).reshape(-1, _SIDES)
    beside = np.roll(ring, -1, axis=1)
    quads = np.stack([ring[:-1], ring[1:], beside[1:], beside[:-1]], axis=-1).reshape(-1, 4)
    return Mesh.from_quads(vertices, quads, rgb)
