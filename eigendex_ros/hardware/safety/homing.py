"""Timed, collision-checked paths between trials."""

from itertools import pairwise

import numpy as np

from eigendex_ros.errors import Fault
from eigendex_ros.hardware.safety.clearance import Clearance
from eigendex_ros.hardware.safety.limits import Limits

_CHECK_STEP_RAD = 0.005
_LIFTS_M = (0.1, 0.2, 0.3)
_MIN_LEG_S = 0.2


class TimedPath:
    """Legs of joint vectors. Each leg starts and ends at rest, and keeps to `speed_rad_s`."""

    def __init__(self, legs: list[np.ndarray], speed_rad_s: np.ndarray) -> None:
        self._legs = []
        for points in legs:
            # The time to each point at full speed.
            along_s = np.cumsum([0, *(np.abs(np.diff(points, axis=0)) / speed_rad_s).max(axis=1)])
            self._legs.append((points, along_s, max(along_s[-1] * np.pi / 2, _MIN_LEG_S)))
        self.duration_s = sum(duration_s for *_, duration_s in self._legs)

    def at(self, elapsed_s: float) -> np.ndarray:
        for points, along_s, duration_s in self._legs:
            if elapsed_s < duration_s:
                progress_s = along_s[-1] * (1 - np.cos(np.pi * elapsed_s / duration_s)) / 2
                return np.array([np.interp(progress_s, along_s, column) for column in points.T])
            elapsed_s -= duration_s
        return points[-1]


def plan_path(
    q_rad: np.ndarray, goal_rad: np.ndarray, limits: Limits, clearance: Clearance | None
) -> TimedPath:
    """Straight in joint space, after a lift if the palm is low or the way is blocked.

    Raises Fault if no such path is clear.
    """
    if clearance is None:
        return TimedPath([np.array([q_rad, goal_rad])], limits.home_speed_rad_s)
    below_m = clearance.palm_height_m(goal_rad) - clearance.palm_height_m(q_rad)
    problems = []
    for height_m in (float(np.clip(below_m, 0, _LIFTS_M[0])), *_LIFTS_M, 0.0):
        lift = clearance.lift(q_rad, height_m)
        if (lift < np.minimum(limits.lower_rad, q_rad)).any() or (
            lift > np.maximum(limits.upper_rad, q_rad)
        ).any():
            continue
        steps = int(np.abs(goal_rad - lift[-1]).max() / _CHECK_STEP_RAD) + 2
        points = np.vstack([lift, np.linspace(lift[-1], goal_rad, steps)])
        problem = next(filter(None, (clearance.obstruction(*p) for p in pairwise(points))), None)
        if problem is None:
            legs = [leg for leg in (lift, np.array([lift[-1], goal_rad])) if len(leg) > 1]
            return TimedPath(legs, limits.home_speed_rad_s)
        problems.append(problem)
    raise Fault(f"the way home would take {problems[0]}; jog the arm clear, then try again")
