"""Tool use: pick the tool up, and carry it through the task's waypoints."""

import numpy as np

from eigendex_ros.geometry import transform_points
from eigendex_ros.learning.envs.base import Env, Verdict
from eigendex_ros.robot import load_robot
from eigendex_ros.trials.goal_distance import waypoint_distance_m
from eigendex_ros.trials.task import ToolTask

# SimToolReal's weights, divided by 1000 so that a waypoint is worth 1, as a cube's goal is.
_APPROACH_PER_M, _LIFT_PER_M, _LIFT_BONUS, _PROGRESS_PER_M = 0.05, 0.02, 0.3, 0.2
_LIFTED_M = 0.05
_FALLEN_M = 0.05  # Below the table's top.


class ToolEnv(Env[ToolTask]):
    """Approach and progress pay only for a new best distance, so going to and fro earns nothing."""

    def _prepare(self) -> None:
        model = load_robot(self.contract.robot).model
        tips = [site for site in range(model.nsite) if model.site(site).name.endswith("_tip")]
        self._tip_links, self._tip_points_m = model.site_bodyid[tips], model.site_pos[tips, None]
        self._waypoints = np.array(self.task.trajectory.goals)
        self._index = np.zeros(self.size, dtype=int)
        self._lifted = np.zeros(self.size, dtype=bool)
        self._start_height_m, self._best_goal_m = np.zeros((2, self.size))
        self._best_tips_m = np.zeros((self.size, len(tips)))

    def _begin(self, rows: np.ndarray) -> None:
        self._index[rows], self._lifted[rows] = 0, False
        self._start_height_m[rows] = self.object_pose[rows, 2]
        self._best_tips_m[rows] = self._tip_distances_m(rows)
        self._set_goal(rows)

    def _set_goal(self, rows: np.ndarray) -> None:
        self.goal_pose[rows] = self._waypoints[self._index[rows] % len(self._waypoints)]
        self._best_goal_m[rows] = waypoint_distance_m(self.object_pose[rows], self.goal_pose[rows])
        self.goal_age_s[rows] = 0

    def _judge(self) -> Verdict:
        pose = self.object_pose
        tips_m, goal_m = (
            self._tip_distances_m(slice(None)),
            waypoint_distance_m(pose, self.goal_pose),
        )
        approach_m = np.maximum(self._best_tips_m - tips_m, 0).sum(axis=1)
        progress_m = np.maximum(self._best_goal_m - goal_m, 0)
        self._best_tips_m = np.minimum(self._best_tips_m, tips_m)
        self._best_goal_m = np.minimum(self._best_goal_m, goal_m)
        height_m = np.maximum(pose[:, 2] - self._start_height_m, 0)
        picking = _APPROACH_PER_M * approach_m + _LIFT_PER_M * height_m
        picking += _LIFT_BONUS * (height_m > _LIFTED_M)
        reached = goal_m < self.tolerance(self.task.rules.tolerance_m)
        reward = np.where(self._lifted, _PROGRESS_PER_M * progress_m, picking) + reached
        self._lifted |= height_m > _LIFTED_M
        self.count(lifted_share=self._lifted)

        self._index += reached
        self._set_goal(np.flatnonzero(reached))
        over = (self._index == len(self._waypoints)) | (
            self.goal_age_s > self.settings.goal_timeout_s
        )
        return Verdict(reward, reached, pose[:, 2] < self.task.table_top_m - _FALLEN_M, over, over)

    def _privileged(self) -> np.ndarray:
        return np.column_stack([self._lifted, self._best_goal_m, self._best_tips_m])

    def _tip_distances_m(self, rows: np.ndarray | slice) -> np.ndarray:
        links = self.kinematics.link_poses(self.q_rad[rows])[:, self._tip_links]
        tips_m = transform_points(links, self._tip_points_m)[:, :, 0]
        return np.linalg.norm(tips_m - self.object_pose[rows, None, :3], axis=2)
