"""DexMachina's setting: keep the object on a timed reference, for the task reward alone."""

from collections.abc import Callable

import numpy as np

from eigendex_ros.geometry import perturb_pose, quat_difference, quat_to_rotvec, transform_points
from eigendex_ros.learning.envs.base import Env, Verdict
from eigendex_ros.trials.goal_distance import goal_angle_rad
from eigendex_ros.trials.task import ToolTask

AUC_LIMIT_M = 0.1
_LOST_M = 0.15  # The episode ends early.
_POSITION_PER_M, _ROTATION_PER_RAD = 10.0, 1.0  # DexMachina's betas.


def add_m(pose: np.ndarray, reference: np.ndarray, points_m: np.ndarray) -> np.ndarray:
    """The average distance between the object's points in two poses. Batched."""
    apart_m = transform_points(pose, points_m) - transform_points(reference, points_m)
    return np.linalg.norm(apart_m, axis=-1).mean(axis=-1)


def add_auc(distances_m: np.ndarray) -> float:
    """The area, from 0 to 1, under the share of distances below each threshold up to 10 cm."""
    return float(np.maximum(1 - distances_m / AUC_LIMIT_M, 0).mean())


class ReferenceEnv(Env[ToolTask]):
    """The reference rests where the tool lies, then passes the waypoints at a fixed pace."""

    score = "reward"

    def _prepare(self) -> None:
        self._points_m = self.task.tool.corners_m()
        self._path = np.zeros((self.size, 1 + len(self.task.trajectory.goals), 7))
        self._path[:, 1:] = self.task.trajectory.goals
        self._last = self._path.shape[1] - 1

    def _begin(self, rows: np.ndarray) -> None:
        self._path[rows, 0] = self.goal_pose[rows] = self.object_pose[rows]

    def _waypoints_passed(self) -> np.ndarray:
        pace = self.settings.reference
        return ((self.goal_age_s - pace.rest_s) / pace.waypoint_s).clip(0, self._last)

    def _judge(self) -> Verdict:
        passed, rows = self._waypoints_passed(), np.arange(self.size)
        index = np.minimum(passed.astype(int), self._last - 1)
        start, end, share = (
            self._path[rows, index],
            self._path[rows, index + 1],
            (passed - index)[:, None],
        )
        turn_rad = quat_to_rotvec(quat_difference(end[:, 3:], start[:, 3:]))
        self.goal_pose = perturb_pose(start, share * (end - start)[:, :3], share * turn_rad)

        pose = self.object_pose
        self.add_m, self.moving = add_m(pose, self.goal_pose, self._points_m), passed > 0
        distance_m = np.linalg.norm(pose[:, :3] - self.goal_pose[:, :3], axis=1)
        angle_rad = goal_angle_rad(pose, self.goal_pose)
        reward = np.exp(-_POSITION_PER_M * distance_m - _ROTATION_PER_RAD * angle_rad)
        lost, over = self.add_m > _LOST_M, passed >= self._last
        return Verdict(reward, over & ~lost, lost, over, over)

    def _privileged(self) -> np.ndarray:
        return self.goal_age_s[:, None]

    def evaluate(self, policy: Callable[[Env], np.ndarray]) -> float:
        """The ADD-AUC of one episode in each new environment, while the reference moves.

        A tool that is lost scores 0 from then on.
        """
        running, distances_m = np.ones(self.size, dtype=bool), []
        while running.any():
            _, done, _ = self.step(policy(self))
            if self.moving[running].any():
                distances_m.append(np.where(running, self.add_m, np.inf))
            running &= ~done
        ticks = self._last * self.settings.reference.waypoint_s * self.contract.rate_hz
        if not distances_m:
            return 0.0
        return add_auc(np.array(distances_m)) * min(len(distances_m) / ticks, 1)
