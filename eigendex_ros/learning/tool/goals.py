"""Generated goal sequences: a lift, then strokes between random poses all over the workspace."""

import numpy as np

from eigendex_ros.geometry import perturb_pose, quat_to_matrix
from eigendex_ros.learning.tool.teacher import heading_rad
from eigendex_ros.learning.tool.tools import height_to_clear_m
from eigendex_ros.trials.goal_distance import waypoint_distance_m

# A key is x y z in the robot frame, then roll, pitch and yaw about its axes, from the way the
# tool lay. The ranges go somewhat past what the arm can reach with a fixed grasp.
_LOW = np.array([-0.2, -1.03, 0.58, *np.radians([-130, -105, -50])])
_HIGH = np.array([0.28, -0.58, 0.9, *np.radians([120, 75, 115])])
_USUAL = np.array([0.06, -0.76, 0.7, 0, 0, 0])
_USUAL_SPREAD = np.array([0.08, 0.06, 0.06, *np.radians([15, 15, 15])])
_LIFT_M = (0.04, 0.14)
_MAX_PRESS_M = 0.04  # Waypoints recorded with soft bristles put a rigid tool into the table.
_SPACING_M = (0.015, 0.1)


class GoalSequence:
    """Each stroke changes only some coordinates, as a swing, a sweep or a turn does."""

    def __init__(self, rng: np.random.Generator, rest_pose: np.ndarray, corners_m: np.ndarray):
        self._rng, self._corners_m = rng, corners_m
        self._press_m = rng.uniform(0, _MAX_PRESS_M)
        yaw_rad = float(heading_rad(quat_to_matrix(rest_pose[3:])[:, 0]))
        self._square = perturb_pose(rest_pose, -rest_pose[:3], (0, 0, -yaw_rad))
        self._key = np.array([*rest_pose[:3], 0, 0, yaw_rad])
        self._key[2] += rng.uniform(*_LIFT_M)
        self._key += 0.25 * _USUAL_SPREAD * rng.normal(size=6) * (1, 1, 0, 3, 1, 3)
        self._keys = [self._key]
        self._poses = list(self._poses_of(self._key[None]))

    def next_goal(self, reached: bool = True) -> np.ndarray:
        """If the last goal was not `reached`, the rest of its stroke is given up."""
        if not reached or not self._poses:
            self._draw_stroke(0.4 if reached else 0.9)
        self._key = self._keys.pop(0)
        return self._poses.pop(0)

    def _draw_stroke(self, change: float) -> None:
        rng = self._rng
        usual = np.clip(rng.normal(_USUAL, _USUAL_SPREAD), _LOW, _HIGH)
        drawn = np.where(rng.random(6) < 0.55, rng.uniform(_LOW, _HIGH), usual)
        end = np.where(rng.random(6) < change, drawn, self._key)
        length_m = waypoint_distance_m(*self._poses_of(np.array([self._key, end])))
        count = int(length_m / np.exp(rng.uniform(*np.log(_SPACING_M)))) + 1
        keys = np.linspace(self._key, end, count + 1)[1:]
        self._keys, self._poses = list(keys), list(self._poses_of(keys))

    def _poses_of(self, keys: np.ndarray) -> np.ndarray:
        poses = self._square + np.pad(keys[:, :3], ((0, 0), (0, 4)))
        for angle_rad, axis in zip(keys[:, 3:].T, np.eye(3), strict=True):
            poses = perturb_pose(poses, (0, 0, 0), angle_rad[:, None] * axis)
        poses[:, 2] += np.maximum(height_to_clear_m(poses, self._corners_m) - self._press_m, 0)
        return poses
