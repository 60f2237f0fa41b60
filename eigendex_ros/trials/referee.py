"""The rules of a trial: which goal is current, what counts, and when it ends."""

import math
from abc import ABC, abstractmethod
from typing import Literal, get_args

import numpy as np

from eigendex_ros.geometry import XYZW_FROM_WXYZ, keypoints, quat_angle, quat_difference
from eigendex_ros.samples import PoseSample
from eigendex_ros.trials.task import CubeTask, Task, ToolTask

Outcome = Literal[
    "completed", "dropped", "stuck", "time_limit", "operator_stop", "fault", "incomplete"
]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
GOAL_BOX_M = np.array([0.141, 0.03025, 0.0271])  # Upstream's rule uses this box for every tool.


def waypoint_distance_m(object_pose: np.ndarray, goal_pose: np.ndarray) -> np.ndarray:
    """The largest distance between matching keypoints. Batched over leading axes."""
    return _longest_m(keypoints(object_pose, GOAL_BOX_M) - keypoints(goal_pose, GOAL_BOX_M))


def _longest_m(apart_m: np.ndarray) -> np.ndarray:
    return np.sqrt(np.maximum.reduce(np.add.reduce(apart_m * apart_m, -1), -1))


def goal_angle_rad(object_pose: np.ndarray, goal_pose: np.ndarray) -> np.ndarray:
    """The rotation between two poses. Batched over leading axes."""
    return quat_angle(quat_difference(object_pose[..., 3:], goal_pose[..., 3:]))


class Referee(ABC):
    """Call `update` once a tick, before the policy, which then uses `goal_pose`."""

    goal_pose: np.ndarray

    def __init__(self, task: Task, tolerance: float) -> None:
        self._tolerance = tolerance
        self.reached = 0
        self.error = np.nan  # Metres or radians, to the goal that was current before the tick.
        self.outcome: Outcome | None = None
        self._stuck_s, self._time_limit_s = task.rules.stuck_s, task.rules.time_limit_s
        self._last_success_s = 0.0

    def update(self, elapsed_s: float, sample: PoseSample) -> None:
        """A predicted pose neither scores nor counts as a drop; only the clock runs."""
        if self.outcome:
            return
        if sample.measured:
            before = self.reached
            self.error = self._distance(sample.pose)
            if self.is_dropped(sample.pose):
                self.outcome = "dropped"
            elif self.error < self._tolerance:
                self._on_hit()
            if self.reached > before:
                self._last_success_s = elapsed_s
        if not self.outcome and elapsed_s - self._last_success_s > self._stuck_s:
            self.outcome = "stuck"
        if not self.outcome and elapsed_s >= self._time_limit_s:
            self.outcome = "time_limit"

    @abstractmethod
    def is_dropped(self, pose: np.ndarray) -> bool: ...

    @abstractmethod
    def _distance(self, pose: np.ndarray) -> float: ...

    @abstractmethod
    def _on_hit(self) -> None: ...


class ToolReferee(Referee):
    """SimToolReal's rule: at most one waypoint a tick, and a miss does not clear the count."""

    def __init__(self, task: ToolTask) -> None:
        super().__init__(task, task.rules.tolerance_m)
        self._rules = task.rules
        self._goals = np.array(task.trajectory.goals)
        self._goal_points_m = keypoints(self._goals, GOAL_BOX_M)
        self._hits = 0
        self.goal_pose = self._goals[0]

    def is_dropped(self, pose: np.ndarray) -> bool:
        return pose[2] < self._rules.drop_below_m

    def _distance(self, pose: np.ndarray) -> float:
        return float(_longest_m(keypoints(pose, GOAL_BOX_M) - self._goal_points_m[self.reached]))

    def _on_hit(self) -> None:
        self._hits += 1
        if self._hits == self._rules.success_steps:
            self._hits = 0
            self.reached += 1
            if self.reached == len(self._goals):
                self.outcome = "completed"
            else:
                self.goal_pose = self._goals[self.reached]


class CubeReferee(Referee):
    """Uniform goal orientations. The seed alone fixes their sequence, whatever the policy does."""

    def __init__(self, task: CubeTask, seed: int) -> None:
        super().__init__(task, task.rules.tolerance_rad)
        self._task = task
        self._rng = np.random.default_rng(seed)
        self._draw_goal()

    def is_dropped(self, pose: np.ndarray) -> bool:
        rules = self._task.rules
        too_low = rules.drop_below_m is not None and pose[2] < rules.drop_below_m
        return bool(too_low or math.hypot(*pose[:3].tolist()) > rules.drop_distance_m)

    def _distance(self, pose: np.ndarray) -> float:
        return float(goal_angle_rad(pose, self.goal_pose))

    def _on_hit(self) -> None:
        self.reached += 1
        self._draw_goal()

    def _draw_goal(self) -> None:
        quat = self._rng.normal(size=4)[XYZW_FROM_WXYZ]
        self.goal_pose = np.concatenate([self._task.goal_position_m, quat / np.linalg.norm(quat)])


def make_referee(task: Task, seed: int) -> Referee:
    return ToolReferee(task) if isinstance(task, ToolTask) else CubeReferee(task, seed)
