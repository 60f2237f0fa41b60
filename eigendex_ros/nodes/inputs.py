"""Gathers a node's joint states and object poses into ticks."""

from collections import deque

from eigendex_ros.nodes import qos
from eigendex_ros.nodes.base import GraphNode
from eigendex_ros.nodes.protocol import TICK
from eigendex_ros.samples import JointSample, PoseSample
from eigendex_ros.trials.log import messages


class LockstepInputs:
    """Joins inputs by stamp, so that the order and speed of their arrival change nothing."""

    def __init__(self, node: GraphNode) -> None:
        self._tick: tuple[int, int] | None = None
        self._joints: JointSample | None = None
        self._poses: deque[PoseSample] = deque(maxlen=64)
        node.listen(TICK, qos.LOSSLESS, self._on_tick)
        node.listen(messages.JOINT_STATES, qos.LOSSLESS, self._on_joints)
        node.listen(messages.OBJECT_POSE, qos.LOSSLESS, self._on_pose)

    def take(self, not_before_ns: int) -> tuple[int, JointSample, PoseSample] | None:
        """The pending tick's stamp and inputs, once, as soon as all of them have arrived."""
        if self._tick is None or self._joints is None:
            return None
        stamp_ns, pose_ns = self._tick
        pose = next((pose for pose in reversed(self._poses) if pose.stamp_ns == pose_ns), None)
        if stamp_ns < not_before_ns or self._joints.stamp_ns != stamp_ns or pose is None:
            return None
        self._tick = None
        return stamp_ns, self._joints, pose

    def _on_tick(self, data: bytes) -> None:
        tick = TICK.decode(data)
        self._tick = (messages.ns_of(tick.header.stamp), messages.ns_of(tick.time_ref))

    def _on_joints(self, data: bytes) -> None:
        self._joints = messages.decode_joints(data)[0]

    def _on_pose(self, data: bytes) -> None:
        self._poses.append(messages.decode_pose(data))
