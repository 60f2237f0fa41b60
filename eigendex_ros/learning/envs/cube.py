"""Cube reorientation: one uniform goal after another, until the cube falls."""

import numpy as np

from eigendex_ros.geometry import quat_to_matrix
from eigendex_ros.learning.envs.base import Env, Verdict
from eigendex_ros.trials.goal_distance import goal_angle_rad
from eigendex_ros.trials.task import CubeTask

# Closer than a trial's rule, so that no time is spent on a falling cube.
_DROP_DISTANCE_M, _DROP_DEPTH_M = 0.12, 0.065
_CENTER_REACH_M = 0.05
_NEAR_RAD = 0.1  # Keeps the logarithm's slope finite at the goal.
_START_SPREAD_M, _START_LIFT_M = np.array([0.01, 0.01, 0]), np.array([0, 0, 0.004])
_RESTART_SHARE = 0.25  # Of time-outs; the others keep the scene, as a real trial would.


class CubeEnv(Env[CubeTask]):
    """The reward is the fall of the angle to the goal, and 1 for each success."""

    def _prepare(self) -> None:
        self._center_m = np.add(self.task.start_position_m, self.task.goal_position_m) / 2
        self._angle_rad = np.zeros(self.size)
        self.goal_pose[:, :3] = self.task.goal_position_m

    def _orientations(self, count: int) -> np.ndarray:
        quat = self.rng.normal(size=(count, 4))
        return quat / np.linalg.norm(quat, axis=1, keepdims=True)

    def _start_poses(self, count: int) -> np.ndarray:
        """Wilder than a trial's start: the cube lands on edges and corners too."""
        position_m = self.task.start_position_m + _START_SPREAD_M * self.rng.uniform(
            -1, 1, (count, 3)
        )
        return np.hstack([position_m + _START_LIFT_M, self._orientations(count)])

    def _begin(self, rows: np.ndarray) -> None:
        self.goal_pose[rows, 3:] = self._orientations(len(rows))
        self._angle_rad[rows] = goal_angle_rad(self.object_pose[rows], self.goal_pose[rows])
        self.goal_age_s[rows] = 0

    def _judge(self) -> Verdict:
        pose = self.object_pose
        offset_m = pose[:, :3] - self._center_m
        distance_m = np.linalg.norm(offset_m, axis=1)
        dropped = (distance_m > _DROP_DISTANCE_M) | (offset_m[:, 2] < -_DROP_DEPTH_M)
        angle_rad = goal_angle_rad(pose, self.goal_pose)
        progress_rad = self._angle_rad - angle_rad
        closing_in = np.log((self._angle_rad + _NEAR_RAD) / (angle_rad + _NEAR_RAD))
        self._angle_rad = angle_rad
        reached = ~dropped & (angle_rad < self.tolerance(self.task.rules.tolerance_rad))
        timed_out = ~reached & (self.goal_age_s > self.settings.goal_timeout_s)
        self.count(progress_rad_s=progress_rad * self.contract.rate_hz)
        self._begin(np.flatnonzero(reached | timed_out))

        off_center = np.minimum(distance_m / _CENTER_REACH_M, 2) ** 2
        reward = progress_rad + self.settings.precision_weight * closing_in + reached
        reward -= self.settings.costs.off_center * off_center
        restart = timed_out & (self.rng.random(self.size) < _RESTART_SHARE)
        return Verdict(reward, reached, dropped, timed_out, restart)

    def _privileged(self) -> np.ndarray:
        """The cube's turn rate, in the robot's axes."""
        rate_rad_s = self.worlds.object_twist(self.state)[:, 3:]
        return np.einsum("nij,nj->ni", quat_to_matrix(self.object_pose[:, 3:]), rate_rad_s)
