"""The `devices` section of a rig file: one class for each driver."""

import os
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, model_validator

from eigendex_ros.config import Settings, UserPath

Topic = Annotated[str, Field(pattern=r"^/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*$")]
Gains = Annotated[
    tuple[Annotated[float, Field(ge=0, le=20)], ...],
    Field(min_length=16, max_length=16),
    BeforeValidator(lambda value: [value] * 16 if isinstance(value, int | float) else value),
]


class DeviceSettings(Settings):
    driver: str
    rate_hz: float = Field(default=100.0, ge=20, le=1000)
    # A joint's reported angle minus its true one: here, or in a file from `calibrate joints`.
    joint_offsets: UserPath | None = None
    offsets_rad: dict[str, Annotated[float, Field(ge=-6.3, le=6.3)]] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _check_offsets(self) -> "DeviceSettings":
        if self.joint_offsets and self.offsets_rad:
            raise ValueError("joint_offsets and offsets_rad are both given, expected at most one")
        return self

    @property
    def address(self) -> str:
        """The same for any two rig files that mean the same device."""
        raise NotImplementedError

    def at_emulator(self, path: Path) -> "DeviceSettings":
        """The same settings, reaching the emulator at `path` instead of the device."""
        return self


class SharpaSettings(DeviceSettings):
    driver: Literal["sharpa"]
    serial: str | None = None  # None: the only left hand on the network.
    sdk_path: UserPath = Path("/usr/lib/sharpa-wave-sdk/python")
    speed_coeff: float = Field(default=0.3, gt=0, le=1)
    current_coeff: float = Field(default=0.6, gt=0, le=1)
    interpolate: bool = True

    @property
    def address(self) -> str:
        return "sharpa"  # Discovery listens on one port, and a rig need not name the serial.

    def at_emulator(self, path: Path) -> DeviceSettings:
        return self.model_copy(update={"sdk_path": path})


class AllegroSettings(DeviceSettings):
    driver: Literal["allegro"]
    version: Literal[4, 5]
    interface: str = "socketcan"
    channel: str = "can0"
    rate_hz: float = Field(default=1000 / 3, ge=200, le=500)
    # N m/rad and N m s/rad, for all joints or for each. None: close to the maker's.
    kp: Gains | None = None
    kd: Gains | None = None
    torque_share: float = Field(default=1.0, gt=0, le=1)  # Of the maker's cap.
    watchdog_s: float = Field(default=0.06, ge=0.02, le=1)

    @property
    def address(self) -> str:
        return os.path.realpath(self.channel) if "/" in self.channel else self.channel

    def at_emulator(self, path: Path) -> DeviceSettings:
        return self.model_copy(update={"interface": "slcan", "channel": str(path)})


class LeapSettings(DeviceSettings):
    driver: Literal["leap"]
    port: UserPath = Path("/dev/ttyUSB0")
    baud: int = 4_000_000
    rate_hz: float = Field(default=60.0, ge=20, le=500)
    p_gain: int = Field(default=600, ge=1, le=16383)
    d_gain: int = Field(default=200, ge=0, le=16383)
    current_ma: int = Field(default=350, ge=1, le=1000)  # The Lite hand's; the full one takes 550.
    watchdog_s: float = Field(default=0.08, ge=0.02, le=1)

    @model_validator(mode="after")
    def _check(self) -> "LeapSettings":
        if self.watchdog_s < 2 / self.rate_hz:
            raise ValueError(f"watchdog_s must be at least two periods, {2 / self.rate_hz:.3f}")
        return self

    @property
    def address(self) -> str:
        return os.path.realpath(self.port)

    def at_emulator(self, path: Path) -> DeviceSettings:
        return self.model_copy(update={"port": path})


class TopicSettings(DeviceSettings):
    """Any arm or hand behind a JointState topic or a forward position controller."""

    driver: Literal["topics"]
    joints: dict[str, str] = Field(min_length=1)  # Our name: theirs, in their command's order.
    state_topic: Topic
    command_topic: Topic
    command_type: Literal["float64_multi_array", "joint_state"]
    torque_topic: Topic | None = None  # External torque, without the arm's own weight.
    torque_type: Literal["joint_state", "lbr_state"] = "joint_state"

    @model_validator(mode="after")
    def _check(self) -> "TopicSettings":
        theirs = list(self.joints.values())
        if twice := [name for name in theirs if theirs.count(name) > 1]:
            raise ValueError(f"joints maps two joints to {twice[0]}")
        return self

    @property
    def address(self) -> str:
        return f"{os.environ.get('ROS_DOMAIN_ID') or 0}/{self.command_topic.lstrip('/')}"


class IiwaSettings(TopicSettings):
    """lbr-stack's names."""

    driver: Literal["iiwa"]  # type: ignore[assignment]
    joints: dict[str, str] = Field(default={f"iiwa14_joint_{i}": f"lbr_A{i}" for i in range(1, 8)})
    state_topic: Topic = "/lbr/joint_states"
    command_topic: Topic = "/lbr/forward_position_controller/commands"
    command_type: Literal["float64_multi_array", "joint_state"] = "float64_multi_array"
    torque_topic: Topic | None = "/lbr/state"
    torque_type: Literal["joint_state", "lbr_state"] = "lbr_state"


AnyDevice = Annotated[
    SharpaSettings | AllegroSettings | LeapSettings | IiwaSettings | TopicSettings,
    Field(discriminator="driver"),
]
DRIVERS = ("sharpa", "allegro", "leap", "iiwa", "topics")
