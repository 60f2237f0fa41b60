"""Converts another tool's camera pose, given the facts that its file leaves out."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from eigendex_ros.config import MAX_YAML_BYTES, read_bytes
from eigendex_ros.errors import InputError, unknown
from eigendex_ros.perception.calibration.files import Extrinsics, attach, read_transform
from eigendex_ros.perception.calibration.foreign import NamedTransform, read_matrix
from eigendex_ros.perception.calibration.transforms import from_pose
from eigendex_ros.robot import Robot

_METRES_PER_UNIT = {"m": 1.0, "cm": 0.01, "mm": 0.001}
_DIRECTIONS = ("camera_to_robot", "robot_to_camera")
_OPTICAL = "optical frame"


def is_lens(path: Path) -> bool:
    return b"camera_matrix" in read_bytes(path, MAX_YAML_BYTES).lower()


def read_pose(path: Path, robot: Robot, direction: str | None, unit: str | None) -> NamedTransform:
    """With `direction` or `unit`, the file is a bare matrix for the optical and robot frames."""
    if direction is None and unit is None:
        if isinstance(found := read_transform(path), Extrinsics):
            raise InputError(f"{path} needs no conversion; name it in the rig file as it is")
        return found
    direction, unit = str(direction).lower(), str(unit).lower()
    if direction not in _DIRECTIONS:
        raise unknown("--direction", direction, _DIRECTIONS)
    if unit not in _METRES_PER_UNIT:
        raise unknown("--unit", unit, _METRES_PER_UNIT)
    T = read_matrix(path, _METRES_PER_UNIT[unit])
    T_robot_camera = T if direction == "camera_to_robot" else np.linalg.inv(T)
    return NamedTransform(robot.link_names[1], _OPTICAL, T_robot_camera)


def convert_pose(
    found: NamedTransform,
    robot: Robot,
    link: str | None,
    parent_in_link: Sequence[float] | None,
    optical_in_child: Sequence[float] | None,
) -> Extrinsics:
    """`link` is the robot's link that the file's parent frame is, or is fixed to."""
    if optical_in_child:
        T_parent_optical = found.T_parent_child @ from_pose(optical_in_child)
        found = replace(found, child=_OPTICAL, T_parent_child=T_parent_optical)
    if link is not None:
        robot.link_index(link)
        found = replace(found, parent=link)
    if parent_in_link:
        found = replace(found, T_parent_child=from_pose(parent_in_link) @ found.T_parent_child)
    return attach(found, robot)
