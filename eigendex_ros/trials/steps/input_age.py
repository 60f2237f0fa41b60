"""When an input is too old to act on, and when a loop is too slow to count."""

from collections import deque
from typing import NamedTuple

from eigendex_ros.errors import Fault
from eigendex_ros.hardware.rig import InputAge
from eigendex_ros.samples import JointSample, PoseSample


class Tick(NamedTuple):
    """The newest inputs at one moment. None: there has been none yet."""

    stamp_ns: int
    joints: JointSample | None
    pose: PoseSample | None


class AgeLimits:
    """A stamp from the future counts as old too: some clock is wrong."""

    def __init__(self, settings: InputAge, rate_hz: float, asked_delay_s: float = 0.0) -> None:
        self.settings = settings
        self._joints_ns = settings.joint_periods / rate_hz * 1e9
        self._pose_ns = (settings.pose_s + asked_delay_s) * 1e9

    def old_joints(self, tick: Tick) -> bool:
        return not tick.joints or abs(tick.stamp_ns - tick.joints.stamp_ns) > self._joints_ns

    def old_pose(self, tick: Tick) -> bool:
        return not tick.pose or abs(tick.stamp_ns - tick.pose.stamp_ns) > self._pose_ns


class RateWatch:
    """Counts the policy's steps over the last second, since it must run as it was trained."""

    def __init__(self, settings: InputAge, rate_hz: float, now_s: float) -> None:
        self._settings, self._rate_hz = settings, rate_hz
        self._steps_s: deque[float] = deque()
        self._good_s = self._withheld_s = now_s

    def update(self, now_s: float, stepped: bool) -> None:
        """Raises Fault once the rate has been too low for too long."""
        if stepped:
            self._steps_s.append(now_s)
        else:
            self._withheld_s = now_s
        while self._steps_s and self._steps_s[0] < now_s - 1:
            self._steps_s.popleft()
        # An input that stays away is the referee's to report first, since it can name it.
        patience_s = self._settings.slow_for_s + (0 if stepped else self._settings.fault_after_s)
        if len(self._steps_s) >= self._settings.min_rate_share * self._rate_hz:
            self._good_s = now_s
        elif now_s - self._good_s > patience_s:
            starved = self._withheld_s > self._good_s
            cause = "its inputs keep coming late" if starved else "this machine is too busy"
            raise Fault(
                f"for {self._settings.slow_for_s:g} s it has run at about {len(self._steps_s)} Hz, "
                f"under {self._settings.min_rate_share:.0%} of its {self._rate_hz:g} Hz: {cause}"
            )
