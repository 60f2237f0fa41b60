"""Where the pose node's estimates come from. A rig's own cameras are in `camera_source`."""

from collections import deque
from functools import cached_property
from typing import Any

from eigendex_ros.hardware.device import Check
from eigendex_ros.hardware.rig import Rig
from eigendex_ros.nodes.core import qos
from eigendex_ros.nodes.core.base import GraphNode
from eigendex_ros.nodes.core.discovery import Patience
from eigendex_ros.nodes.core.foreign import ForeignTopic, foreign_name
from eigendex_ros.nodes.core.inputs import JointMerger
from eigendex_ros.perception.estimator import Estimate
from eigendex_ros.perception.external import ExternalPose
from eigendex_ros.perception.history import JointHistory
from eigendex_ros.samples import JointSample
from eigendex_ros.trials.log import messages
from eigendex_ros.trials.planning.plan import Trial
from eigendex_ros.trials.steps.vision import SimulatedVision, Vision

Answer = tuple[int, Estimate, JointSample | None]  # A frame's stamp, and the joints at that time.
_STAMP_AGE_SHARE = 0.75  # Of the age at which a pose is old; the rest is for the tracker.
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


class RigSource(Source):
    def __init__(self, node: GraphNode, rig: Rig) -> None:
        self._rig, self._history, self._merger = rig, JointHistory(), JointMerger(rig.robot)
        self._joined_s = node.launch.joined_s
        self._max_age_s = _STAMP_AGE_SHARE * rig.input_age.pose_s
        node.listen(messages.JOINT_STATES, qos.SENSOR, self._on_joints)

    @cached_property
    def _patience(self) -> Patience:
        """Made on first use, since nothing arrives before the node spins."""
        return Patience(self._joined_s, self._rig.input_age.fault_after_s)

    def _on_joints(self, data: bytes) -> None:
        self._merger.add(data)
        if joints := self._merger.merged():
            self._history.add(joints)


class ExternalSource(RigSource):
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
        if not self._topic.sampled and self._patience.lasts(self._topic.found):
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
