"""Rig files: a lab's devices, furniture, limits and cameras."""

import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, PrivateAttr, field_validator, model_validator

from eigendex_ros.config import Settings, UserPath, find, load
from eigendex_ros.errors import unknown
from eigendex_ros.hardware.safety.limits import GuardSettings, Limits
from eigendex_ros.hardware.settings import DRIVERS, AnyDevice, TopicSettings
from eigendex_ros.hardware.setups import ARMS, Placement, arm_joints
from eigendex_ros.perception.camera import CameraSettings, ExternalPoseSettings
from eigendex_ros.robot import RobotName, load_robot
from eigendex_ros.shapes import Box

_ROBOT_OF_DRIVER = {"sharpa": "iiwa14-sharpa", "allegro": "allegro", "leap": "leap"}
DeviceName = Annotated[str, Field(pattern=r"^[A-Za-z]\w{0,23}$")]  # It names a node and a file.


class InputAge(Settings):
    """When the policy stops trusting its inputs, and when that ends the trial."""

    joint_periods: float = Field(default=3.0, ge=1, le=30)
    pose_s: float = Field(default=0.2, gt=0, le=2)
    fault_after_s: float = Field(default=1.0, gt=0, le=10)
    min_rate_share: float = Field(default=0.9, gt=0, le=1)
    slow_for_s: float = Field(default=2.0, gt=0, le=60)


class Rig(Settings):
    """`base`, `table` and `keep_out` share one frame of the lab's choosing, with z up."""

    format_version: int = 1
    robot: RobotName
    emulated: bool = False
    devices: dict[DeviceName, AnyDevice] = Field(min_length=1, max_length=8)
    base: Placement
    table: Box | None = None
    mount: Placement | None = None  # The hand's base, in the arm's last link.
    keep_out: tuple[Box, ...] = Field(default=(), max_length=256)
    limits: GuardSettings = GuardSettings()
    input_age: InputAge = InputAge()
    hosts: tuple[str, ...] = ()  # Other machines that DDS may reach.
    camera_host: str | None = None  # Another machine, which runs the pose node.
    cameras: tuple[CameraSettings, ...] = Field(default=(), max_length=8)
    markers: UserPath | None = None  # The cube's AprilCube config.json.
    external_pose: ExternalPoseSettings | None = None
    _path: Path = PrivateAttr(default=Path())

    @property
    def path(self) -> Path:
        return self._path

    @property
    def obstacles(self) -> tuple[Box, ...]:
        table = (self.table.model_copy(update={"name": "table"}),) if self.table else ()
        return (*table, *self.keep_out)

    def joint_names(self, device: str) -> tuple[str, ...]:
        """The robot's joints that this device drives, in the order of its arrays."""
        if device not in self.devices:
            raise unknown("device", device, self.devices)
        if isinstance(settings := self.devices[device], TopicSettings):
            return tuple(settings.joints)
        arm = arm_joints(self.robot)
        return tuple(name for name in load_robot(self.robot).joint_names if name not in arm)

    @field_validator("devices", mode="before")
    @classmethod
    def _known_drivers(cls, devices: Any) -> Any:
        """Pydantic picks a device's class before that class can ignore letter case."""
        if not isinstance(devices, dict):
            return devices
        return {name: _with_plain_driver(device) for name, device in devices.items()}

    @field_validator("camera_host")
    @classmethod
    def _plain_host(cls, host: str | None) -> str | None:
        if host is not None and not re.fullmatch(r"([\w-]{1,63}\.)*[\w-]{1,63}", host, re.ASCII):
            raise ValueError(f"expected a host name or an IPv4 address, got {host[:60]!r}")
        return host

    @model_validator(mode="after")
    def _check(self) -> "Rig":
        joints = load_robot(self.robot).joint_names
        driven = [joint for name in self.devices for joint in self.joint_names(name)]
        for name, device in self.devices.items():
            if (needed := _ROBOT_OF_DRIVER.get(device.driver, self.robot)) != self.robot:
                raise ValueError(f"driver {device.driver} is for robot {needed}, not {self.robot}")
            for joint in device.offsets_rad.keys() - self.joint_names(name):
                raise unknown(f"joint in {name}.offsets_rad", joint, self.joint_names(name))
        for joint in (*driven, *self.limits.ranges_rad):
            if joint not in joints:
                raise unknown(f"joint of {self.robot}", joint, joints)
        for joint in joints:
            if (count := driven.count(joint)) != 1:
                raise ValueError(f"{count} devices drive {joint}, expected 1")
        if self.robot in ARMS and not (self.table and self.mount):
            raise ValueError(f"{'mount' if self.table else 'table'} is missing; an arm needs it")
        if self.robot not in ARMS and (self.keep_out or self.mount):
            raise ValueError(f"keep_out and mount apply to an arm, and {self.robot} has none")
        if self.emulated and self.hosts:
            raise ValueError("an emulated rig stays on this machine, so it takes no hosts")
        Limits(self.robot, joints, self.limits)
        return self


def _with_plain_driver(device: Any) -> Any:
    if not isinstance(device, dict):
        return device
    key = next((key for key in device if str(key).strip().lower() == "driver"), "driver")
    rest = dict(device)
    if (driver := str(rest.pop(key, "")).strip().lower()) not in DRIVERS:
        raise unknown("driver", driver, DRIVERS)
    return {**rest, "driver": driver}


def load_rig(name_or_path: str | Path) -> Rig:
    """A shipped rig by name, or a rig file. Raises InputError."""
    path = find("rigs", name_or_path)
    rig = load(Rig, path)
    rig._path = path.absolute()
    return rig
