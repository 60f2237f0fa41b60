"""Reads a rig's camera and joints for calibration. It publishes nothing, and powers no motor.

ROS is started only for a camera or a device that speaks it.
"""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from eigendex_ros.config import validate
from eigendex_ros.errors import Fault, InputError, one_line, unknown
from eigendex_ros.hardware.device import Reading
from eigendex_ros.hardware.factory import make_driver
from eigendex_ros.hardware.loop import DriverLoop
from eigendex_ros.hardware.rig import Rig
from eigendex_ros.hardware.settings import TopicSettings
from eigendex_ros.hardware.setups import arm_joints
from eigendex_ros.hardware.sharpa import preload_libfmt
from eigendex_ros.hardware.topics import TopicDevice
from eigendex_ros.nodes.dds import loopback_environment
from eigendex_ros.perception.calibration.files import load_intrinsics
from eigendex_ros.perception.calibration.joint_offsets import load_joint_offsets
from eigendex_ros.perception.camera import CameraSettings, Frame, Intrinsics
from eigendex_ros.perception.images import decode_color, intrinsics_from_info
from eigendex_ros.samples import JointSample

FIRST_MESSAGE_S = 10.0
_POLL_S = 0.02


@dataclass(frozen=True)
class LiveCamera:
    read: Callable[[], Frame | None]
    serial: str | None
    intrinsics: Intrinsics | None


def camera_settings(rig: Rig, name: str | None) -> CameraSettings:
    """The named camera, or the rig's only one."""
    found = [validate(CameraSettings, camera, rig.path) for camera in rig.cameras]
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
        offsets_rad = 0.0 if raw else np.concatenate([self._offsets_rad(name) for name in devices])

        def read() -> JointSample | None:
            readings = [reading for reader in readers if (reading := reader())]
            if len(readings) < len(readers):
                return None
            stamp_ns = round(min(reading.stamp_s for reading in readings) * 1e9)
            q_rad = np.concatenate([reading.q_rad for reading in readings]) - offsets_rad
            qd_rad_s = np.concatenate([reading.qd_rad_s for reading in readings])
            return JointSample(stamp_ns, found, q_rad, qd_rad_s).ordered(tuple(names))

        return read

    def _offsets_rad(self, device: str) -> np.ndarray:
        settings, names = self._rig.devices[device], self._rig.joint_names(device)
        if settings.joint_offsets:
            return load_joint_offsets(settings.joint_offsets).ordered(names)
        return np.array([settings.offsets_rad.get(name, 0.0) for name in names])

    def _device(self, name: str) -> Callable[[], Reading | None]:
        settings = self._rig.devices[name]
        if not isinstance(settings, TopicSettings):
            zeros_rad = np.zeros(len(self._rig.joint_names(name)))
            driver = make_driver(self._rig, name, dry_run=True, offsets_rad=zeros_rad)
            loop = self.enter_context(DriverLoop(driver))
            return lambda: loop.reading
        device = TopicDevice(settings, lambda *_: None, is_arm=False, max_age_s=np.inf)
        newest = self._subscribe("JointState", settings.state_topic)

        def read() -> Reading | None:
            if message := newest():
                stamp_ns = message.header.stamp.sec * 10**9 + message.header.stamp.nanosec
                device.on_joint_state(message.name, message.position, message.velocity, stamp_ns)
            return device.read(time.monotonic())

        self._first(read, settings.state_topic, lambda: device.silence)
        return read

    def _ros_camera(self, settings: CameraSettings, with_lens: bool) -> LiveCamera:
        newest, lens = self._subscribe("Image", settings.color_topic), None

        def read() -> Frame | None:
            message = newest()  # Stamped on arrival: only a still scene is sampled.
            return message and Frame(time.monotonic_ns(), decode_color(message))

        self._first(read, settings.color_topic)
        if with_lens:
            topic = settings.info_topic
            info = self._first(self._subscribe("CameraInfo", topic), topic)
            lens = intrinsics_from_info(info, settings.is_rectified)
        return LiveCamera(read, settings.serial, lens)

    def _subscribe(self, kind: str, topic: str) -> Callable[[], Any]:
        """A function that gives the newest message not yet read, or None."""
        node = self._node
        unread: dict[str, Any] = {}

        from sensor_msgs import msg

        from eigendex_ros.nodes.qos import SENSOR

        node.create_subscription(getattr(msg, kind), topic, lambda m: unread.update(new=m), SENSOR)

        def newest() -> Any:
            # Messages wait while the operator thinks, so work through every queue.
            for _ in range(SENSOR.depth * len(list(node.subscriptions)) + 1):
                node.executor.spin_once(timeout_sec=0)
            return unread.pop("new", None)

        return newest

    def _first(self, read: Callable[[], Any], topic: str, why: Callable[[], str] = str) -> Any:
        deadline_s = time.monotonic() + FIRST_MESSAGE_S
        while (value := read()) is None:
            if time.monotonic() > deadline_s:
                if self._node.count_publishers(topic):
                    raise Fault(f"{topic} has a publisher, but no usable data arrives. {why()}")
                raise Fault(f"nothing publishes {topic}; is its driver up, in this ROS domain?")
            time.sleep(_POLL_S)
        return value

    @cached_property
    def _node(self) -> Any:
        if not self._rig.hosts:
            os.environ.update(loopback_environment())
        try:
            import rclpy
            from rclpy.executors import SingleThreadedExecutor
        except ImportError as error:
            raise Fault(f"this rig's topics need ROS 2: {one_line(error)}") from None
        context = rclpy.Context()
        context.init()
        self.callback(context.try_shutdown)
        node = rclpy.create_node(
            "eigendex_calibrate",
            context=context,
            enable_rosout=False,
            start_parameter_services=False,
        )
        self.callback(node.destroy_node)
        self._executor = SingleThreadedExecutor(context=context)  # The node holds it only weakly.
        self._executor.add_node(node)
        return node
