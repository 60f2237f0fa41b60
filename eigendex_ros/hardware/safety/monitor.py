"""Judges a device's state: whether to believe it, and whether an arm is in trouble."""

import numpy as np

from eigendex_ros.hardware.device import Reading
from eigendex_ros.hardware.safety.bounds import filter_within, first_apart, widest_gap
from eigendex_ros.hardware.safety.limits import GuardSettings, Limits

_OVERTRAVEL_RAD = (0.1, 0.35)  # Arm, hand. A loaded finger bends past its nominal stop.
_JUMP_RAD = (0.2, 0.7)  # In no time at all; samples may arrive in bursts.
_TOP_SPEED_RAD_S = (5.0, 40.0)
_TORQUE_FILTER_S = 0.02  # Lets a hammer's blow pass.
_STILL_RAD, _FROZEN_RAD, _FROZEN_S = 2e-4, 0.02, 0.3


class Monitor:
    """Each judgement is None, or one line naming the joint."""

    def __init__(self, limits: Limits, settings: GuardSettings) -> None:
        self._limits, self._settings, self._names = limits, settings, limits.joint_names
        overtravel_rad = np.where(limits.is_arm, *_OVERTRAVEL_RAD)
        self._middle_rad = limits.travel_rad.mean(axis=1)
        self._reach_rad = np.ptp(limits.travel_rad, axis=1) / 2 + overtravel_rad
        self._jump_rad = np.where(limits.is_arm, *_JUMP_RAD)
        self._top_speed_rad_s = np.where(limits.is_arm, *_TOP_SPEED_RAD_S)
        self.reset()

    def reset(self) -> None:
        self._last: Reading | None = None
        self._torque_nm = np.zeros(len(self._names))
        self._rest: tuple[float, np.ndarray, np.ndarray] | None = None

    def out_of_range(self, q_rad: np.ndarray) -> str | None:
        if (i := first_apart(q_rad, self._middle_rad, self._reach_rad)) < 0:
            return None
        lower, upper = self._limits.travel_rad[i]
        return (
            f"{self._names[i]} reads {q_rad[i]:.2f} rad, expected {lower:.2f} to {upper:.2f}; "
            "check its assembly, the units, the joint order and offsets_rad"
        )

    def disbelief(self, reading: Reading, now_s: float) -> str | None:
        if not (age_s := now_s - reading.stamp_s) <= self._settings.state_age_s:
            return f"no joint state for {age_s * 1000:.0f} ms"
        last, self._last = self._last, reading
        if problem := self.out_of_range(reading.q_rad):
            return problem
        # Hardly any step needs the allowance for its time.
        if last is not None and first_apart(reading.q_rad, last.q_rad, self._jump_rad) >= 0:
            span_s = abs(reading.stamp_s - last.stamp_s)
            room_rad = self._jump_rad + self._top_speed_rad_s * span_s
            if (i := first_apart(reading.q_rad, last.q_rad, room_rad)) >= 0:
                moved_rad = abs(reading.q_rad[i] - last.q_rad[i])
                return f"{self._names[i]} jumped {moved_rad:.2f} rad in {span_s * 1000:.0f} ms"
        return None

    def overload(self, reading: Reading, elapsed_s: float) -> str | None:
        if reading.external_torque_nm is None:
            return None
        weight = elapsed_s / (elapsed_s + _TORQUE_FILTER_S)
        limit_nm = self._limits.external_torque_nm
        if (i := filter_within(self._torque_nm, reading.external_torque_nm, weight, limit_nm)) < 0:
            return None
        return (
            f"external torque on {self._names[i]} is {abs(self._torque_nm[i]):.1f} N m, over "
            f"{limit_nm[i]:g}"
        )

    def lag(self, q_rad: np.ndarray, target_rad: np.ndarray, now_s: float) -> str | None:
        """An arm that is blocked, or whose own driver has frozen it behind healthy topics."""
        arm = self._limits.is_arm
        i, lead_rad = widest_gap(target_rad, q_rad, arm)
        if lead_rad > self._settings.arm_lead_rad:
            return (
                f"the target of {self._names[i]} is {lead_rad:.3f} rad ahead of its "
                f"position, over {self._settings.arm_lead_rad:g}: the arm is blocked or frozen"
            )
        if self._rest is None or widest_gap(q_rad, self._rest[1], arm)[1] > _STILL_RAD:
            self._rest = (np.inf, q_rad, target_rad)
        elif widest_gap(target_rad, self._rest[2], arm)[1] > _FROZEN_RAD:
            self._rest = (min(self._rest[0], now_s), *self._rest[1:])
            if now_s - self._rest[0] > _FROZEN_S:
                return "the arm is frozen: its targets move and it does not; relaunch its driver"
        return None
