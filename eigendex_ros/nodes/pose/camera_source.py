"""Tracks the object in the frames of a rig's cameras."""

import time

from eigendex_ros.errors import EigendexError
from eigendex_ros.hardware.device import Check
from eigendex_ros.hardware.rig import Rig
from eigendex_ros.nodes.core.base import GraphNode
from eigendex_ros.nodes.pose.pose_sources import Answer, RigSource
from eigendex_ros.nodes.pose.ros_camera import RosCamera
from eigendex_ros.nodes.pose.usb_camera import UsbCamera
from eigendex_ros.perception.camera import Camera, Frame
from eigendex_ros.perception.estimator import PoseEstimator
from eigendex_ros.perception.mounting import mount_camera
from eigendex_ros.trials.planning.plan import Trial
from eigendex_ros.trials.steps.vision import Vision

_PARTNER_WAIT_S = 0.01  # For the other cameras' frames of the same moment.
_FIRST_USB_FRAME_S = 3.0


class CameraSource(RigSource):
    def __init__(self, node: GraphNode, rig: Rig) -> None:
        super().__init__(node, rig)
        self._streams: dict[str, RosCamera | UsbCamera] = {}
        self._cameras: list[Camera] = []
        self._failures: list[Check] = []
        self._frames: dict[str, Frame] = {}
        self._first_frame_s, self._tasks = 0.0, node.plan.tasks
        wake = node.create_guard_condition(lambda: None).trigger
        for settings in rig.cameras:
            try:
                is_ros = settings.driver == "ros"
                stream = RosCamera(node, settings) if is_ros else UsbCamera(settings, wake)
                self._streams[settings.name] = stream
            except EigendexError as error:
                self._failures.append(Check(f"camera {settings.name}", False, str(error)))
        if any(isinstance(stream, UsbCamera) for stream in self._streams.values()):
            self._patience.extend(_FIRST_USB_FRAME_S)

    def connect(self) -> list[Check] | None:
        self._gather()
        topics = [topic for stream in self._streams.values() for topic in stream.topics]
        # A camera's info is often stamped once, or not at all, so only its arrival counts.
        images = [topic for stream in self._streams.values() for topic in stream.topics[1:]]
        arrived = all(topic.sampled if topic in images else topic.heard for topic in topics)
        arrived = arrived and len(self._frames) == len(self._streams)
        if not arrived and self._patience.lasts(sum(topic.found for topic in topics)):
            return None
        checks = self._failures + [
            topic.check(self._max_age_s, needs_stamps=True)
            for topic in topics
            if topic in images or not topic.heard
        ]
        for settings in self._rig.cameras:
            stream, name = self._streams.get(settings.name), f"camera {settings.name}"
            if stream is None or stream.intrinsics is None:
                continue
            try:
                self._cameras.append(
                    mount_camera(settings, self._rig.robot, stream.intrinsics, stream.serial)
                )
                checks.append(Check(f"{name}: calibration", True, "it belongs to this stream"))
            except EigendexError as error:
                checks.append(Check(f"{name}: calibration", False, str(error)))
            arrive = settings.name in self._frames
            detail = "they arrive" if arrive else "none arrived with colour and depth stamped alike"
            if arrive or all(topic.heard for topic in stream.topics):
                checks.append(Check(f"{name}: frames", arrive, detail))
        if all(check.ok for check in checks):
            checks.append(self._check_objects())
        return checks

    def _check_objects(self) -> Check:
        """Raises InputError, as for markers of another size than the task's cube."""
        for task in self._tasks:
            tracker = PoseEstimator(
                task.robot, task.body, task.furniture, self._cameras, self._rig.markers
            )
            if tracker.needs_depth and not any(camera.depth for camera in self._rig.cameras):
                return Check("object", False, f"{task.name} needs a camera with `depth: true`")
        return Check("object", True, "these cameras can track it")

    def begin(self, trial: Trial) -> None:
        self.vision = Vision(trial, self._cameras, self._rig.markers)

    def take(self) -> Answer | None:
        self._gather()
        partial = len(self._frames) < len(self._streams)
        if not (self._frames and self.vision):
            return None
        if partial and time.monotonic() - self._first_frame_s < _PARTNER_WAIT_S:
            return None
        frames, self._frames = list(self._frames.values()), {}
        stamp_ns = max(frame.stamp_ns for frame in frames)
        joints = self._history.at(stamp_ns)
        return stamp_ns, self.vision.see(frames, joints), joints

    def close(self) -> None:
        for stream in self._streams.values():
            stream.close()

    def _gather(self) -> None:
        for name, stream in self._streams.items():
            if frame := stream.take():
                self._first_frame_s = self._first_frame_s if self._frames else time.monotonic()
                self._frames[name] = frame
