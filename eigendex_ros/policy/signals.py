"""What observation terms are computed from."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eigendex_ros.config import Vector3
from eigendex_ros.geometry import keypoints, transform_points
from eigendex_ros.robot import Kinematics


@dataclass
class Signals:
    """One tick. Every array has a leading batch axis; joints are in the contract's order."""

    q_rad: np.ndarray
    qd_rad_s: np.ndarray
    object_pose: np.ndarray  # Robot frame: x y z qx qy qz qw.
    goal_pose: np.ndarray
    previous_q_rad: np.ndarray  # After a reset, these two equal the present ones.
    previous_object_pose: np.ndarray
    previous_target_rad: np.ndarray
    previous_action: np.ndarray
    grasp_box_m: np.ndarray  # Full sizes; zeros in cube tasks.
    kinematics: Kinematics

    def __post_init__(self) -> None:
        self._points_m: dict[tuple[int, Vector3], np.ndarray] = {}

    def link_point_m(self, link: int, point_m: Vector3) -> np.ndarray:
        """(batch, 1, 3): a point of a link in the robot frame, computed once a tick."""
        if (found := self._points_m.get((link, point_m))) is None:
            found = transform_points(self.link_poses[:, link], np.array([point_m]))
            self._points_m[link, point_m] = found
        return found

    @cached_property
    def link_poses(self) -> np.ndarray:
        """(batch, links, 7), indexed by `Robot.link_index`."""
        return self.kinematics.link_poses(self.q_rad)

    @cached_property
    def object_keypoints_m(self) -> np.ndarray:
        return keypoints(self.object_pose, self.grasp_box_m)


Term = Callable[[Signals], np.ndarray]
"""Returns (batch, ...); the other axes are flattened into the observation."""
