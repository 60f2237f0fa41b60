"""Stands between every command and the motors. It does no I/O, and time is an argument."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Literal

import numpy as np

from eigendex_ros.errors import Fault
from eigendex_ros.hardware.device import Reading
from eigendex_ros.hardware.safety.bounds import confine, confine_near
from eigendex_ros.hardware.safety.clearance import Clearance
from eigendex_ros.hardware.safety.homing import TimedPath, plan_path
from eigendex_ros.hardware.safety.limits import GuardSettings, Limits, clamp
from eigendex_ros.hardware.safety.monitor import Monitor
from eigendex_ros.hardware.setups import Placement
from eigendex_ros.shapes import Box

Mode = Literal["off", "holding", "running", "moving", "fault"]
_LATE_PERIODS = 2.5
_CATCH_UP_TICKS = 2  # A stalled loop must not earn itself a big step.


class Guard:
    """`arm`, then `step` every `tick_s`. Commands count only between `start` and `hold`.

    A fault latches until the next `arm`. If the state can still be believed the guard holds the
    position; if not, `step` returns None, and the caller takes the device's safe action.
    """

    def __init__(
        self,
        robot: str,
        joint_names: tuple[str, ...],
        tick_s: float,
        obstacles: Sequence[Box] = (),
        settings: GuardSettings | None = None,
        *,
        base: Placement | None = None,
        mount: Placement | None = None,
        device_range_rad: np.ndarray | None = None,
        dry_run: bool = False,  # Nothing follows the targets, so lagging behind them is no fault.
    ) -> None:
        self.settings = settings = settings or GuardSettings()
        self.limits = Limits(robot, joint_names, settings, device_range_rad)
        self.monitor = Monitor(self.limits, settings)
        self.has_arm = bool(self.limits.is_arm.any())
        self.clearance = None
        if self.has_arm and obstacles:
            self.clearance = Clearance(robot, joint_names, obstacles, settings, base, mount)
        self.tick_s, self.dry_run = tick_s, dry_run
        self.mode: Mode = "off"
        self.fault: str | None = None
        self.powered = self.late = self._loose = False
        self.limited: Counter[str] = Counter()  # Since `start`, by the limit that acted.
        self.rejected: Counter[str] = Counter()

    def arm(self, reading: Reading, now_s: float) -> None:
        """Clears any fault, forgets every earlier target, and holds the measured pose."""
        self.target_rad = self._goal_rad = self._q_rad = reading.q_rad.copy()
        self._stepped_s = now_s - self.tick_s
        self.powered = True
        self.resume()

    def resume(self) -> None:
        """Clears a fault that held the position, without loosening the grasp."""
        self.monitor.reset()
        self.mode, self.fault, self.late, self._blocked_s = "holding", None, False, 0.0

    def start(self, now_s: float, period_s: float, source: str = "") -> None:
        """From now on follows `source`, which sends a command every `period_s`."""
        self._require_holding()
        self.mode, self._source = "running", source
        self._late_s = max(self.settings.late_s, _LATE_PERIODS * period_s)
        self._newest_s, self._commanded = now_s, False
        self.limited.clear()
        self.rejected.clear()

    def command(
        self, q_target_rad: np.ndarray, now_s: float, age_s: float = 0.0, source: str = ""
    ) -> bool:
        """Whether the command was accepted; `rejected` counts the reasons."""
        if self.mode != "running":
            reason = "not running"
        elif source != self._source or q_target_rad.shape != self.target_rad.shape:
            reason = "foreign"
        elif not math.isfinite(sum(q_target_rad.tolist())):
            reason = "not finite"
        elif not abs(age_s) <= self._late_s or now_s - age_s < self._newest_s:
            reason = "stale"
        else:
            self._goal_rad = self._within_range(q_target_rad)
            self._newest_s, self._commanded, self.late = now_s - max(age_s, 0.0), True, False
            return True
        self.rejected[reason] += 1
        return False

    def move(self, goal_rad: np.ndarray) -> None:
        """Starts a timed path, after which the mode is `holding`. Raises Fault if none is clear."""
        self._require_holding()
        if not np.isfinite(goal_rad).all():
            raise Fault(f"the pose to move to is not finite: {goal_rad.tolist()}")
        goal_rad = self._within_range(goal_rad)
        self._path: TimedPath = plan_path(self.target_rad, goal_rad, self.limits, self.clearance)
        self.mode, self._path_s = "moving", 0.0

    def hold(self) -> None:
        if self.mode in ("running", "moving"):
            # The grip is drawn in at the next step, which knows where the joints are by then.
            self.mode, self.late, self._loose = "holding", False, True
            self._goal_rad = self.target_rad

    def stop(self, fault: str | None = None) -> None:
        """Gives no more targets. The first fault is the one that stays."""
        self.fault = self.fault or fault
        self.mode, self.powered = "fault" if self.fault else "off", False

    def step(self, reading: Reading, now_s: float) -> np.ndarray | None:
        """The target to send now, or None if the device should be in its safe state."""
        if self.powered and (problem := self.monitor.disbelief(reading, now_s)):
            self.stop(problem)
        if not self.powered:
            return None
        elapsed_s = min(max(now_s - self._stepped_s, 0.0), _CATCH_UP_TICKS * self.tick_s)
        self._stepped_s, self._q_rad = max(now_s, self._stepped_s), reading.q_rad
        if self.has_arm and not self.fault:
            self._trip(self.monitor.overload(reading, elapsed_s))
            if not self.dry_run:
                self._trip(self.monitor.lag(reading.q_rad, self.target_rad, now_s))
        self._update_goal(now_s, elapsed_s)

        target_rad, limits = self._goal_rad.copy(), self.limits
        if self.settings.hand_torque_nm:
            if confine_near(target_rad, self._q_rad, limits.squeeze_rad, 1.0):
                self.limited["torque"] += 1
            target_rad = self._no_further_out(target_rad)
        if confine_near(target_rad, self.target_rad, limits.speed_rad_s, elapsed_s):
            self.limited["speed"] += 1
        if self.clearance:
            self.clearance.senses_torque = reading.external_torque_nm is not None
            target_rad = self._keep_clear(target_rad, elapsed_s)
        self.target_rad = target_rad
        return target_rad

    def _update_goal(self, now_s: float, elapsed_s: float) -> None:
        loose, self._loose = self._loose, False
        if self.mode == "holding" and loose:
            self._freeze()
        elif self.mode == "moving":
            self._path_s += elapsed_s  # So that after a stall it goes on, and cuts no corner.
            self._goal_rad = self._path.at(self._path_s)
            if np.array_equal(self.target_rad, self._path.at(np.inf)):
                self.mode, self._goal_rad = "holding", self.target_rad
        elif self.mode == "running" and self._commanded:
            silence_s = now_s - self._newest_s
            if silence_s > self._late_s and not self.late:
                self.late = True
                self.limited["late"] += 1
                self._freeze()
            if silence_s > self.settings.give_up_s:
                self._trip(f"no valid command for {silence_s:.1f} s")

    def _keep_clear(self, target_rad: np.ndarray, elapsed_s: float) -> np.ndarray:
        assert self.clearance
        is_arm = self.limits.is_arm
        obstruction = self.clearance.obstruction(self.target_rad, target_rad, self._q_rad)
        if obstruction is None:
            # Not back to zero: fingers that give way let the odd step through.
            self._blocked_s = max(self._blocked_s - elapsed_s, 0.0)
            return target_rad
        self.limited["clearance"] += 1
        self._blocked_s += elapsed_s
        if self._blocked_s > self.settings.blocked_s and not self.dry_run:
            self._trip(f"the targets keep pushing {obstruction}")
        return np.where(is_arm, self.target_rad, target_rad)

    def _trip(self, fault: str | None) -> None:
        if fault and not self.fault:
            self.mode, self.fault = "fault", fault
            self._freeze()
            # The arm backs off to where it stands, so that it stops pushing.
            relaxed_rad = np.where(self.limits.is_arm, self._q_rad, self._goal_rad)
            self._goal_rad = self._no_further_out(relaxed_rad)

    def _freeze(self) -> None:
        """Free fingers stop where they are, and fingers on a tool keep their force."""
        grip_rad = self.limits.grip_rad
        held_rad = clamp(self.target_rad, self._q_rad - grip_rad, self._q_rad + grip_rad)
        # At once, because a target that moves towards its joint can only slow that joint down.
        self.target_rad = self._goal_rad = self._no_further_out(held_rad)

    def _no_further_out(self, q_rad: np.ndarray) -> np.ndarray:
        """A joint that was armed outside its range may stay there."""
        lower_rad = np.minimum(self.limits.lower_rad, self.target_rad)
        return clamp(q_rad, lower_rad, np.maximum(self.limits.upper_rad, self.target_rad))

    def _within_range(self, q_rad: np.ndarray) -> np.ndarray:
        q_rad = q_rad.astype(float)
        if confine(q_rad, self.limits.lower_rad, self.limits.upper_rad):
            self.limited["range"] += 1
        return q_rad

    def _require_holding(self) -> None:
        if self.fault:
            raise Fault(f"{self.fault}; re-arm first")
        if self.mode != "holding":
            raise Fault(f"the device is {self.mode}, expected armed and holding")
