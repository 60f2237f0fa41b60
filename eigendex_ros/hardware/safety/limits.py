"""The guard's settings, and the per-joint limits that follow from them and from the device."""

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from eigendex_ros.config import Settings
from eigendex_ros.errors import InputError
from eigendex_ros.hardware.setups import ARMS
from eigendex_ros.robot import load_robot
from eigendex_ros.samples import joint_order

_ROUNDING_RAD = 1e-4  # Contracts state the same limits to four decimals.
_RATED_SHARE = 0.8  # The arm's own guard cuts the link at its rated speed.
_MIN_GRIP_RAD = 0.2  # A real servo may be softer than the model's.


class GuardSettings(Settings):
    ranges_rad: dict[str, tuple[float, float]] = Field(default_factory=dict)  # Can only narrow.
    hand_speed_rad_s: float = Field(default=13.0, gt=0, le=50)  # Of the target, not the joint.
    hand_torque_nm: PositiveFloat | None = None  # None: only the device's own cap.
    hand_home_speed_rad_s: float = Field(default=1.0, gt=0, le=5)
    arm_speed_rad_s: PositiveFloat = 0.5
    arm_home_speed_rad_s: float = Field(default=0.25, gt=0, le=1)
    arm_margin_rad: float = Field(default=0.131, ge=0, le=1)  # A real iiwa stops 5 degrees short.
    arm_lead_rad: float = Field(default=0.12, gt=0, le=0.5)
    arm_torque_nm: tuple[PositiveFloat, ...] | None = None  # External, for each joint.
    arm_gap_m: float = Field(default=0.01, ge=0, le=0.2)
    palm_gap_m: float = Field(default=0.0, ge=0, le=0.2)
    finger_press_m: float = Field(default=0.03, ge=0, le=0.05)
    blind_press_m: float = Field(default=0.001, ge=0, le=0.05)  # With no external torque.
    blocked_s: float = Field(default=1.0, gt=0, le=10)
    late_s: float = Field(default=0.075, gt=0, le=1)  # Or 2.5 policy periods, if that is longer.
    give_up_s: float = Field(default=1.5, gt=0, le=10)
    state_age_s: float = Field(default=0.1, gt=0, le=1)
    hot_c: float = Field(default=60.0, gt=0, le=80)
    cooled_c: PositiveFloat = 50.0

    @model_validator(mode="after")
    def _check(self) -> "GuardSettings":
        if self.cooled_c > self.hot_c:
            raise ValueError(f"expected cooled_c <= hot_c, got {self.cooled_c} and {self.hot_c}")
        return self


class Limits:
    """Arrays over `joint_names`, which may be any of the robot's joints."""

    def __init__(
        self,
        robot: str,
        joint_names: tuple[str, ...],
        settings: GuardSettings,
        device_range_rad: np.ndarray | None = None,
    ) -> None:
        whole, arm = load_robot(robot), ARMS.get(robot)
        order = joint_order(whole.joint_names, joint_names)
        self.joint_names = joint_names
        self.is_arm = np.isin(joint_names, arm.joint_names if arm else ())
        self.travel_rad = whole.limits_rad[order]

        margin_rad = np.where(self.is_arm, settings.arm_margin_rad, -_ROUNDING_RAD)
        wanted = np.array(
            [settings.ranges_rad.get(name, (-np.inf, np.inf)) for name in joint_names]
        )
        self.lower_rad = np.maximum(self.travel_rad[:, 0] + margin_rad, wanted[:, 0])
        self.upper_rad = np.minimum(self.travel_rad[:, 1] - margin_rad, wanted[:, 1])
        if device_range_rad is not None:
            self.lower_rad = np.maximum(self.lower_rad, device_range_rad[:, 0])
            self.upper_rad = np.minimum(self.upper_rad, device_range_rad[:, 1])
        if (empty := self.lower_rad > self.upper_rad).any():
            raise InputError(f"ranges_rad leaves {joint_names[empty.argmax()]} no room to move")

        kp = whole.model.actuator_gainprm[order, 0]
        # An error this large already saturates the servo, so more adds travel but no grip.
        saturation_rad = whole.model.jnt_actfrcrange[whole.joint_ids[order], 1] / kp
        self.grip_rad = np.where(self.is_arm, np.inf, np.maximum(saturation_rad, _MIN_GRIP_RAD))
        self.squeeze_rad = np.where(self.is_arm, np.inf, (settings.hand_torque_nm or np.inf) / kp)
        self.speed_rad_s = np.minimum(whole.rated_speed_rad_s[order], settings.hand_speed_rad_s)
        self.external_torque_nm = np.full(len(order), np.inf)
        if arm:
            torque_nm = settings.arm_torque_nm or arm.external_torque_nm
            if len(torque_nm) != len(arm.joint_names):
                raise InputError(
                    f"arm_torque_nm has {len(torque_nm)} values, expected {len(arm.joint_names)}"
                )
            own = joint_order(arm.joint_names, tuple(np.array(joint_names)[self.is_arm].tolist()))
            rated_rad_s = _RATED_SHARE * np.array(arm.rated_speed_rad_s)[own]
            self.speed_rad_s[self.is_arm] = np.minimum(settings.arm_speed_rad_s, rated_rad_s)
            self.external_torque_nm[self.is_arm] = np.array(torque_nm)[own]
        home_rad_s = np.where(
            self.is_arm, settings.arm_home_speed_rad_s, settings.hand_home_speed_rad_s
        )
        self.home_speed_rad_s = np.minimum(home_rad_s, self.speed_rad_s)


def clamp(values: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """`np.clip` at a third of its cost."""
    return np.minimum(np.maximum(values, lower), upper)
