"""A robot's shapes, for viewers that draw it link by link."""

from dataclasses import dataclass

import numpy as np

from eigendex_ros.geometry import XYZW_FROM_WXYZ, quat_to_matrix
from eigendex_ros.robot import Robot


@dataclass(frozen=True)
class Part:
    link: int  # As in `Robot.link_names`.
    shape: str  # box, cylinder (along z) or sphere.
    pose: np.ndarray  # In the link's frame.
    size_m: np.ndarray  # Full extents along x, y and z.
    rgb: tuple[float, ...]


def robot_parts(robot: Robot) -> list[Part]:
    """A capsule becomes a cylinder and two spheres, which every viewer has."""
    import mujoco  # Only once somebody looks.

    parts, kinds = [], mujoco.mjtGeom
    for geom in map(robot.model.geom, range(robot.model.ngeom)):
        link, kind, rgb = int(geom.bodyid[0]), int(geom.type[0]), tuple(geom.rgba[:3].tolist())
        pose, size_m = np.concatenate([geom.pos, geom.quat[XYZW_FROM_WXYZ]]), 2 * geom.size
        if kind == kinds.mjGEOM_BOX:
            parts.append(Part(link, "box", pose, size_m, rgb))
            continue
        if kind != kinds.mjGEOM_SPHERE:
            parts.append(Part(link, "cylinder", pose, size_m[[0, 0, 1]], rgb))
        if kind != kinds.mjGEOM_CYLINDER:
            axis = np.concatenate([quat_to_matrix(pose[3:])[:, 2], np.zeros(4)])
            ends = (0,) if kind == kinds.mjGEOM_SPHERE else (-geom.size[1], geom.size[1])
            parts += [Part(link, "sphere", pose + m * axis, size_m[[0, 0, 0]], rgb) for m in ends]
    return parts
