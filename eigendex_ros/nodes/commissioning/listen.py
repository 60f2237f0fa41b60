"""Reads a rig's camera and joints for calibration. It publishes nothing, and powers no motor.

ROS is started only for a camera or a device that speaks it.
"""

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from eigendex_ros.errors import Fault, InputError, unknown
from eigendex_ros.hardware.device import Reading
from eigendex_ros.hardware.devices.sharpa import preload_libfmt
from eigendex_ros.hardware.devices.topics import TopicDevice
from eigendex_ros.hardware.factory import joint_offsets_rad, make_driver
from eigendex_ros.hardware.loop import DriverLoop
from eigendex_ros.hardware.rig import Rig
from eigendex_ros.hardware.settings import TopicSettings
from eigendex_ros.hardware.setups import arm_joints
from eigendex_ros.nodes.launching.supervisor import require_ros
from eigendex_ros.perception.calibration.files import load_intrinsics
from eigendex_ros.perception.camera import CameraSettings, Frame, Intrinsics
from eigendex_ros.perception.images import decode_color, intrinsics_from_info
from eigendex_ros.samples import JointSample
from eigendex_ros.trials.log.messages import ns_of

FIRST_MESSAGE_S = 10.0
_POLL_S = 0.02


@dataclass(frozen=True)
class LiveCamera:
    read: Callable[[], Frame | None]
    serial: str | None
    intrinsics: Intrinsics | None


def camera_settings(rig: Rig, name: str | None) -> CameraSettings:
    """The named camera, or the rig's only one."""
    found = rig.cameras
    cameras = {camera.name: camera for camera in found}
    if name is None and len(found) != 1:
        hint = f"choose one of {', '.join(cameras)} with --camera" if found else "expected one"
        raise InputError(f"{rig.path} has {len(found)} cameras; {hint}")
    if name is not None and name not in cameras:
        raise unknown("camera", name, cameras)
    return cameras[name] if name else found[0]


def hand_device(rig: Rig) -> str:
    hands = [d for d in rig.devices if set(rig.joint_names(d)).isdisjoint(arm_joints(rig.robot))]
    if len(hands) != 1:
        raise InputError(f"choose one of {', '.join(rig.devices)} with --device")
    return hands[0]


class Listener(ExitStack):
    """Whatever it opens stays open until it is left."""

    def __init__(self, rig: Rig) -> None:
        if rig.emulated:
            raise InputError(f"{rig.path} is an emulated rig, which needs no calibration")
        super().__init__()
        self._rig = rig

    def camera(self, settings: CameraSettings, with_lens: bool = True) -> LiveCamera:
        """Its lens is the one that trials use. Without `with_lens`, it need not know one."""
        if settings.driver == "realsense":
            from eigendex_ros.perception.realsense import RealSense

            device = self.enter_context(RealSense(settings.model_copy(update={"depth": False})))
            camera = LiveCamera(lambda: device.read(_POLL_S), device.serial, device.intrinsics)
        else:
            camera = self._ros_camera(settings, with_lens)
        if not (with_lens and (stream := camera.intrinsics)):
            return replace(camera, intrinsics=None)
        if settings.intrinsics is None:
            return camera
        size_px = stream.width, stream.height
        lens = load_intrinsics(settings.intrinsics, size_px, settings.is_rectified)
        lens.check_stream(stream, camera.serial)
        return replace(camera, intrinsics=lens.intrinsics)

    def joints(self, names: Sequence[str], raw: bool = False) -> Callable[[], JointSample | None]:
        """Opens only the devices that these joints belong to. `raw` leaves out the offsets."""
        rig = self._rig
        devices = [name for name in rig.devices if set(rig.joint_names(name)) & set(names)]
        if any(rig.devices[name].driver == "sharpa" for name in devices):
            preload_libfmt()
        readers = [self._device(name) for name in devices]
        found = sum(map(rig.joint_names, devices), ())
        offsets_rad = (
            0.0 if raw else np.concatenate([joint_offsets_rad(rig, name) for name in devices])
        )

        def read() -> JointSample | None:
            readings = [reading for reader in readers if (reading := reader())]
            if len(readings) < len(readers):
                return None
            stamp_ns = round(min(reading.stamp_s for reading in readings) * 1e9)
            q_rad = np.concatenate([reading.q_rad for reading in readings]) - offsets_rad
            qd_rad_s = np.concatenate([reading.qd_rad_s for reading in readings])
            return JointSample(stamp_ns, found, q_rad, qd_rad_s).ordered(tuple(names))

        return read

    def _device(self, name: str) -> Callable[[], Reading | None]:
        settings = self._rig.devices[name]
        if not isinstance(settings, TopicSettings):
            zeros_rad = np.zeros(len(self._rig.joint_names(name)))
            driver = make_driver(self._rig, name, dry_run=True, offsets_rad=zeros_rad)
            loop = self.enter_context(DriverLoop(driver))
            return lambda: loop.reading
        device = TopicDevice(settings, lambda *_: None, is_arm=False, max_age_s=np.inf)
        newest, silence = self._subscribe("JointState", settings.state_topic)

        def read() -> Reading | None:
            if message := newest():
                stamp_ns = ns_of(message.header.stamp)
                device.on_joint_state(message.name, message.position, message.velocity, stamp_ns)
            return device.read(time.monotonic())

        _first(read, lambda: device.silence if newest() else silence())
        return read

    def _ros_camera(self, settings: CameraSettings, with_lens: bool) -> LiveCamera:
        (newest, silence), lens = self._subscribe("Image", settings.color_topic), None

        def read() -> Frame | None:
            message = newest()  # Stamped on arrival: only a still scene is sampled.
            return message and Frame(time.monotonic_ns(), decode_color(message))

        _first(read, silence)
        if with_lens:
            info = _first(*self._subscribe("CameraInfo", settings.info_topic))
            lens = intrinsics_from_info(info, settings.is_rectified)
        return LiveCamera(read, settings.serial, lens)

    def _subscribe(self, kind: str, topic: str) -> tuple[Callable[[], Any], Callable[[], str]]:
        """Two functions: the newest message not yet read, or None; and why there is none."""
        node = self._node
        from eigendex_ros.nodes.core.foreign import ForeignTopic

        unread: dict[str, Any] = {}
        heard = ForeignTopic(node, f"sensor_msgs/msg/{kind}", topic, lambda m: unread.update(new=m))
        return lambda: unread.pop("new", None), heard.silence

    @cached_property
    def _node(self) -> Any:
        require_ros()
        from eigendex_ros.nodes.launching.standalone import spinning_node

        return self.enter_context(spinning_node("eigendex_calibrate", hosts=self._rig.hosts))


def _first(read: Callable[[], Any], silence: Callable[[], str]) -> Any:
    deadline_s = time.monotonic() + FIRST_MESSAGE_S
    while (value := read()) is None:
        if time.monotonic() > deadline_s:
            raise Fault(silence())
        time.sleep(_POLL_S)
    return value
