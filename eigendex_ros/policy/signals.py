"""What observation terms are computed from."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eigendex_ros.geometry import keypoints
from eigendex_ros.robot import Kinematics


@dataclass
class Signals:
    """One tick. Every array has a leading batch axis; joints are in the contract's order."""

    q_rad: np.ndarray
    qd_rad_s: np.ndarray
    object_pose: np.ndarray  # Robot frame: x y z qx qy qz qw.
    goal_pose: np.ndarray
    previous_object_pose: np.ndarray  # After a reset, the same as `object_pose`.
    previous_target_rad: np.ndarray
    previous_action: np.ndarray
    grasp_box_m: np.ndarray  # Full sizes; zeros in cube tasks.
    kinematics: Kinematics

    @cached_property
    def link_poses(self) -> np.ndarray:
        """(batch, links, 7), indexed by `Robot.link_index`."""
        return self.kinematics.link_poses(self.q_rad)

    @cached_property
    def object_keypoints_m(self) -> np.ndarray:
        return keypoints(self.object_pose, self.grasp_box_m)


Term = Callable[[Signals], np.ndarray]
"""Returns (batch, ...); the other axes are flattened into the observation."""
