"""Where the pose node's estimates come from: simulated cameras, a rig's, or another tracker."""

import time
from collections import deque
from typing import Any

from eigendex_ros.errors import EigendexError
from eigendex_ros.hardware.device import Check
from eigendex_ros.hardware.rig import Rig
from eigendex_ros.nodes import qos
from eigendex_ros.nodes.base import GraphNode
from eigendex_ros.nodes.foreign import ForeignTopic, foreign_name
from eigendex_ros.nodes.inputs import JointMerger
from eigendex_ros.nodes.ros_camera import RosCamera
from eigendex_ros.nodes.usb_camera import UsbCamera
from eigendex_ros.perception.camera import Camera, Frame
from eigendex_ros.perception.estimator import Estimate, PoseEstimator
from eigendex_ros.perception.external import ExternalPose
from eigendex_ros.perception.history import JointHistory
from eigendex_ros.perception.mounting import mount_camera
from eigendex_ros.samples import JointSample
from eigendex_ros.trials.log import messages
from eigendex_ros.trials.plan import Trial
from eigendex_ros.trials.vision import SimulatedVision, Vision

Answer = tuple[int, Estimate, JointSample | None]  # A frame's stamp, and the joints at that time.
_CONNECT_S = 3.0
_STAMP_AGE_SHARE = 0.75  # Of the age at which a pose is old; the rest is for the tracker.
_PARTNER_WAIT_S = 0.01  # For the other cameras' frames of the same moment.
_EXTERNAL_TYPES = {
    "pose_stamped": "geometry_msgs/msg/PoseStamped",
    "detection3d_array": "vision_msgs/msg/Detection3DArray",
}


class Source:
    vision: Vision | None = None

    def connect(self) -> list[Check] | None:
        """Called until it gives its checks."""
        return []

    def begin(self, trial: Trial) -> None:
        """Looks for this trial's object from now on."""

    def take(self) -> Answer | None:
        raise NotImplementedError

    def close(self) -> None:
        pass


class SimulatedSource(Source):
    vision: SimulatedVision

    def __init__(self, node: GraphNode) -> None:
        # In lockstep every frame counts; on the wall clock the newest wins.
        self._exposures: deque[bytes] = deque(maxlen=None if node.lockstep else 1)
        profile = qos.LOSSLESS if node.lockstep else qos.FRAMES
        node.listen(messages.TRUTH, profile, lambda data: self._exposures.append(data))

    def begin(self, trial: Trial) -> None:
        self._exposures.clear()
        self.vision = SimulatedVision(trial)

    def take(self) -> Answer | None:
        if not self._exposures:
            return None
        joints, estimate = self.vision.expose(self._exposures.popleft())
        return joints.stamp_ns, estimate, joints


class _RigSource(Source):
    def __init__(self, node: GraphNode, rig: Rig) -> None:
        self._rig, self._history, self._merger = rig, JointHistory(), JointMerger(rig.robot)
        self._deadline_s, self._max_age_s = 0.0, _STAMP_AGE_SHARE * rig.input_age.pose_s
        node.listen(messages.JOINT_STATES, qos.SENSOR, self._on_joints)

    def _waiting(self, arrived: bool) -> bool:
        self._deadline_s = self._deadline_s or time.monotonic() + _CONNECT_S
        return not arrived and time.monotonic() < self._deadline_s

    def _on_joints(self, data: bytes) -> None:
        self._merger.add(data)
        if joints := self._merger.merged():
            self._history.add(joints)


class CameraSource(_RigSource):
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

    def connect(self) -> list[Check] | None:
        self._gather()
        topics = [topic for stream in self._streams.values() for topic in stream.topics]
        # A camera's info is often stamped once, or not at all, so only its arrival counts.
        images = [topic for stream in self._streams.values() for topic in stream.topics[1:]]
        arrived = all(topic.sampled if topic in images else topic.heard for topic in topics)
        if self._waiting(arrived and len(self._frames) == len(self._streams)):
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


class ExternalSource(_RigSource):
    def __init__(self, node: GraphNode, rig: Rig) -> None:
        super().__init__(node, rig)
        assert rig.external_pose
        settings = rig.external_pose
        self._convert = ExternalPose(settings, rig.robot).convert
        self._newest: deque[Any] = deque(maxlen=1)
        self._max_age_s -= settings.latency_s
        name = foreign_name(node, settings.topic, rehearsal=False)
        self._topic = ForeignTopic(
            node, _EXTERNAL_TYPES[settings.message], name, self._newest.append
        )

    def connect(self) -> list[Check] | None:
        if self._waiting(self._topic.sampled):
            return None
        if (check := self._topic.check(self._max_age_s, needs_stamps=True)).ok:
            self.take()  # Raises InputError for what cannot be a pose in metres.
        return [check]

    def take(self) -> Answer | None:
        if not self._newest:
            return None
        message = self._newest.pop()
        stamp_ns = messages.ns_of(message.header.stamp)
        if hasattr(message, "detections"):
            results = [result for each in message.detections for result in each.results]
            if not results:
                return stamp_ns, Estimate("lost", None, "the tracker detects nothing"), None
            message = max(results, key=lambda result: result.hypothesis.score).pose
        sample = self._convert(stamp_ns, messages.pose_of(message.pose), self._history)
        return (sample.stamp_ns, Estimate("tracking", sample), None) if sample else None
