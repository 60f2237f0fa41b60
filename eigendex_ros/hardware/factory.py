"""From a rig file's device to its driver."""

from pathlib import Path

import numpy as np

from eigendex_ros.errors import InputError
from eigendex_ros.hardware.device import Device
from eigendex_ros.hardware.devices.allegro import Allegro
from eigendex_ros.hardware.devices.leap import Leap
from eigendex_ros.hardware.devices.sharpa import Sharpa
from eigendex_ros.hardware.devices.topics import Publish, TopicDevice
from eigendex_ros.hardware.driver import Driver
from eigendex_ros.hardware.rig import Rig
from eigendex_ros.hardware.safety.guard import Guard
from eigendex_ros.hardware.settings import (
    AllegroSettings,
    DeviceSettings,
    LeapSettings,
    SharpaSettings,
    TopicSettings,
)
from eigendex_ros.hardware.setups import arm_joints
from eigendex_ros.perception.calibration.joint_offsets import load_joint_offsets


def make_driver(
    rig: Rig,
    name: str,
    emulator_dir: Path | None = None,
    dry_run: bool = False,
    publish: Publish | None = None,
    offsets_rad: np.ndarray | None = None,
) -> Driver:
    """Opens nothing yet. With `emulator_dir`, the rig's own ports are never used.

    `offsets_rad` replaces the rig's own joint offsets.
    """
    joints = rig.joint_names(name)
    settings: DeviceSettings = rig.devices[name]
    address = settings.address
    if emulator_dir is not None:
        settings, address = settings.at_emulator(emulator_dir / name), str(emulator_dir / name)
    elif rig.emulated:
        raise InputError(f"{rig.path} is an emulated rig, but no emulator was started for it")

    device: Device
    if isinstance(settings, SharpaSettings):
        device = Sharpa(settings, joints)
    elif isinstance(settings, AllegroSettings):
        device = Allegro(settings, joints)
    elif isinstance(settings, LeapSettings):
        device = Leap(settings, joints)
    else:
        assert isinstance(settings, TopicSettings) and publish, "a topic device needs `publish`"
        is_arm = any(joint in arm_joints(rig.robot) for joint in joints)
        device = TopicDevice(settings, publish, is_arm, rig.limits.state_age_s)
    guard = Guard(
        rig.robot,
        joints,
        1 / settings.rate_hz,
        rig.obstacles,
        rig.limits,
        base=rig.base,
        mount=rig.mount,
        device_range_rad=device.range_rad,
        dry_run=dry_run,
    )
    if offsets_rad is None:
        offsets_rad = joint_offsets_rad(rig, name)
    return Driver(name, device, guard, address, offsets_rad)


def joint_offsets_rad(rig: Rig, device: str) -> np.ndarray:
    """Each joint's reported angle minus its true one, from the rig or the file that it names."""
    settings, joints = rig.devices[device], rig.joint_names(device)
    if settings.joint_offsets:
        serial = settings.serial if isinstance(settings, SharpaSettings) else None
        return load_joint_offsets(settings.joint_offsets).ordered(joints, serial)
    return np.array([settings.offsets_rad.get(joint, 0.0) for joint in joints])
