"""The rules of a trial: which goal is current, what counts, and when it ends."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from eigendex_ros.geometry import XYZW_FROM_WXYZ
from eigendex_ros.samples import PoseSample
from eigendex_ros.tape import record
from eigendex_ros.trials.goal_distance import goal_angle_rad, waypoint_distance_m
from eigendex_ros.trials.outcome import Outcome
from eigendex_ros.trials.task import CubeTask, Task, ToolTask


class Referee(ABC):
    """Call `update` once a tick, before the policy, which then uses `goal_pose`."""

    goal_pose: np.ndarray

    def __init__(self, task: Task, tolerance: float, distance: Callable[..., np.ndarray]) -> None:
        self._object, self._goal = np.zeros(7), np.zeros(7)
        self._distance = record(distance, self._object, self._goal)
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
            self._object[:], self._goal[:] = sample.pose, self.goal_pose
            self.error = self._distance()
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
    def _on_hit(self) -> None: ...


class ToolReferee(Referee):
    """SimToolReal's rule: at most one waypoint a tick, and a miss does not clear the count."""

    def __init__(self, task: ToolTask) -> None:
        super().__init__(task, task.rules.tolerance_m, waypoint_distance_m)
        self._rules = task.rules
        self._goals = np.array(task.trajectory.goals)
        self._hits = 0
        self.goal_pose = self._goals[0]

    def is_dropped(self, pose: np.ndarray) -> bool:
        return pose[2] < self._rules.drop_below_m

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
        super().__init__(task, task.rules.tolerance_rad, goal_angle_rad)
        self._task = task
        self._rng = np.random.default_rng(seed)
        self._draw_goal()

    def is_dropped(self, pose: np.ndarray) -> bool:
        rules = self._task.rules
        too_low = rules.drop_below_m is not None and pose[2] < rules.drop_below_m
        return bool(too_low or math.hypot(*pose[:3].tolist()) > rules.drop_distance_m)

    def _on_hit(self) -> None:
        self.reached += 1
        self._draw_goal()

    def _draw_goal(self) -> None:
        quat = self._rng.normal(size=4)[XYZW_FROM_WXYZ]
        self.goal_pose = np.concatenate([self._task.goal_position_m, quat / np.linalg.norm(quat)])


def make_referee(task: Task, seed: int) -> Referee:
    return ToolReferee(task) if isinstance(task, ToolTask) else CubeReferee(task, seed)
