"""Where the object may be in the next frame."""

import numpy as np

from eigendex_ros.perception.fitting import inverted, moved, step_between

_MAX_EXTRAPOLATION_S = 0.1


class Motion:
    """An object either stays behind or rides with the palm, and may keep its velocity there.

    Poses are T_robot_object. Without a robot, the palm is the identity.
    """

    def __init__(self, stamp_ns: int, T: np.ndarray, T_robot_palm: np.ndarray) -> None:
        self.stamp_ns, self.T = stamp_ns, T
        self._T_palm_object = inverted(T_robot_palm) @ T
        self._held = False
        self._velocity = np.zeros(6)  # Turn and shift per second, in the object's frame.

    def carried(self, T_robot_palm: np.ndarray) -> np.ndarray:
        """The last measured pose, moved with the palm if it last moved with it."""
        return T_robot_palm @ self._T_palm_object if self._held else self.T

    def guesses(self, stamp_ns: int, T_robot_palm: np.ndarray) -> list[np.ndarray]:
        """The likeliest first."""
        step = self._velocity * min((stamp_ns - self.stamp_ns) / 1e9, _MAX_EXTRAPOLATION_S)
        carried = self.carried(T_robot_palm)
        other = self.T if self._held else T_robot_palm @ self._T_palm_object
        return [moved(carried, step), carried, other]

    def update(self, stamp_ns: int, T: np.ndarray, T_robot_palm: np.ndarray) -> None:
        stayed, rode = self.T, T_robot_palm @ self._T_palm_object
        if _apart_m(stayed, rode) > 0.002:  # A still palm says nothing about the grasp.
            self._held = _apart_m(rode, T) < _apart_m(stayed, T)
        step = step_between(self.carried(T_robot_palm), T)
        # Less than all of it, or noise and bounces would be carried forward in full.
        self._velocity = 0.7 * step / max((stamp_ns - self.stamp_ns) / 1e9, 0.01)
        self.stamp_ns, self.T, self._T_palm_object = stamp_ns, T, inverted(T_robot_palm) @ T


def _apart_m(T_a: np.ndarray, T_b: np.ndarray) -> float:
    """Distance between poses, with rotation counted at a hand's width."""
    return float(np.linalg.norm((T_a - T_b)[:3] * [0.05, 0.05, 0.05, 1]))
