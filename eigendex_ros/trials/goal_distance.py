"""How far an object is from its goal. Batched over leading axes."""

import numpy as np

from eigendex_ros.geometry import keypoints, quat_angle, quat_difference

GOAL_BOX_M = np.array([0.141, 0.03025, 0.0271])  # Upstream's rule uses this box for every tool.


def waypoint_distance_m(object_pose: np.ndarray, goal_pose: np.ndarray) -> np.ndarray:
    """The largest distance between matching keypoints."""
    apart_m = keypoints(object_pose, GOAL_BOX_M) - keypoints(goal_pose, GOAL_BOX_M)
    return np.sqrt(np.maximum.reduce(np.add.reduce(apart_m * apart_m, -1), -1))


def goal_angle_rad(object_pose: np.ndarray, goal_pose: np.ndarray) -> np.ndarray:
    """The rotation between two poses."""
    return quat_angle(quat_difference(object_pose[..., 3:], goal_pose[..., 3:]))
