"""What observation terms are computed from."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eigendex_ros.config import Vector3
from eigendex_ros.geometry import keypoints, quat_to_matrix
from eigendex_ros.robot import Kinematics, Robot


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

    @cached_property
    def link_poses(self) -> np.ndarray:
        """(batch, links, 7), indexed by `Robot.link_index`."""
        return self.kinematics.link_poses(self.q_rad)

    @cached_property
    def link_frames(self) -> np.ndarray:
        """(batch, links x 12): each link's [R | p]. Points on links are linear in it."""
        poses = self.link_poses
        frames = np.concatenate([quat_to_matrix(poses[..., 3:]), poses[..., :3, None]], -1)
        return frames.reshape(len(poses), -1)

    @cached_property
    def keypoints_m(self) -> np.ndarray:
        """(2, batch, 4, 3): the object's, then the goal's."""
        return keypoints(np.stack([self.object_pose, self.goal_pose]), self.grasp_box_m)


def link_point_weights(robot: Robot, link: str, point_m: Vector3) -> np.ndarray:
    """The (links x 12, 3) matrix that takes `link_frames` to a link's point in the robot frame."""
    weights = np.zeros((len(robot.link_names), 3, 4, 3))
    weights[robot.link_index(link), range(3), :, range(3)] = (*point_m, 1)
    return weights.reshape(-1, 3)


Term = Callable[[Signals], np.ndarray]
"""Returns (batch, ...); the other axes are flattened into the observation."""
