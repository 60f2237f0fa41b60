"""Gathers a node's joint states and object poses into ticks."""

import time
from functools import partial
from typing import Protocol

import numpy as np

from eigendex_ros.nodes.core import priority, qos
from eigendex_ros.nodes.core.base import GraphNode
from eigendex_ros.nodes.core.protocol import TICK
from eigendex_ros.robot import load_robot
from eigendex_ros.samples import JointSample, PoseSample
from eigendex_ros.trials.log import messages
from eigendex_ros.trials.steps.input_age import Tick
from eigendex_ros.trials.steps.sightings import Sightings


class Inputs(Protocol):
    def begin(self, start_ns: int, rate_hz: float) -> None:
        """Called when a trial starts to run."""

    def wait_s(self) -> float:
        """How long `take` may be left uncalled if no message arrives."""

    def take(self) -> Tick | None:
        """The tick that is due, once."""


def open_inputs(node: GraphNode) -> Inputs:
    return LockstepInputs(node) if node.lockstep else LiveInputs(node)


class LockstepInputs:
    """Joins inputs by stamp, so that the order and speed of their arrival change nothing."""

    def __init__(self, node: GraphNode) -> None:
        self._start_ns = 0
        self._tick: tuple[int, int] | None = None
        self._joints: JointSample | None = None
        self._sightings = Sightings()
        node.listen(TICK, qos.LOSSLESS, self._on_tick)
        node.listen(messages.JOINT_STATES, qos.LOSSLESS, self._on_joints)
        for topic in messages.POSE_TOPICS:
            node.listen(topic, qos.LOSSLESS, partial(self._on_sighting, topic))

    def begin(self, start_ns: int, rate_hz: float) -> None:
        self._start_ns = start_ns
        self._sightings.forget_pose()

    def wait_s(self) -> float:
        return 1.0

    def take(self) -> Tick | None:
        if self._tick is None or self._joints is None:
            return None
        stamp_ns, pose_ns = self._tick
        arrived = self._joints.stamp_ns == stamp_ns and pose_ns in self._sightings
        if stamp_ns < self._start_ns or not arrived:
            return None
        self._tick = None
        return Tick(stamp_ns, self._joints, self._sightings.pose_at(pose_ns))

    def _on_tick(self, data: bytes) -> None:
        tick = TICK.decode(data)
        self._tick = (messages.ns_of(tick.header.stamp), messages.ns_of(tick.time_ref))

    def _on_joints(self, data: bytes) -> None:
        self._joints = messages.decode_joints(data)[0]

    def _on_sighting(self, topic: messages.Topic, data: bytes) -> None:
        self._sightings.add(*messages.decode_sighting(topic, data))


class JointMerger:
    """Each driver publishes its own joints. The whole is as old as its oldest part."""

    def __init__(self, robot: str) -> None:
        self._names = load_robot(robot).joint_names
        self._parts: dict[tuple[str, ...], JointSample] = {}

    def add(self, data: bytes) -> None:
        part = messages.decode_joints(data)[0]
        self._parts[part.names] = part

    def merged(self) -> JointSample | None:
        parts = self._parts.values()
        if sum(map(len, self._parts)) != len(self._names):
            return None
        return JointSample(
            min(part.stamp_ns for part in parts),
            sum(self._parts, ()),
            np.concatenate([part.q_rad for part in parts]),
            np.concatenate([part.qd_rad_s for part in parts]),
        ).ordered(self._names)


class LiveInputs:
    """Ticks on monotonic deadlines, counted from the trial's start, each with the newest inputs."""

    def __init__(self, node: GraphNode) -> None:
        self._node, self._joints = node, JointMerger(node.plan.tasks[0].robot)
        self._pose: PoseSample | None = None
        # In periods. The referee judges between the policy's ticks, so neither waits for a core.
        judges = node.launch.name == node.launch.job.leader
        self._lag = 0.5 if judges else 0.0
        priority.run_first(priority.REFEREE if judges else priority.POLICY)
        node.listen(messages.JOINT_STATES, qos.SENSOR, self._joints.add)
        for topic in (messages.OBJECT_POSE, messages.PREDICTED_POSE):
            node.listen(topic, qos.FRAMES, partial(self._on_pose, topic == messages.OBJECT_POSE))

    def begin(self, start_ns: int, rate_hz: float) -> None:
        self._period_s = period_s = 1 / rate_hz
        # If the system clock is stepped, the inputs look old; the trial's own time goes on.
        self._offset_ns = self._node.now_ns() - time.monotonic_ns()
        first_s, now_s = (start_ns - self._offset_ns) / 1e9 + self._lag * period_s, time.monotonic()
        self._due_s = now_s + (first_s - now_s) % period_s

    def wait_s(self) -> float:
        return self._due_s - time.monotonic()

    def take(self) -> Tick | None:
        if (now_s := time.monotonic()) < self._due_s:
            return None
        # Missed ticks are not made up: a burst of steps would be a burst of motion.
        self._due_s += self._period_s * (1 + (now_s - self._due_s) // self._period_s)
        return Tick(time.monotonic_ns() + self._offset_ns, self._joints.merged(), self._pose)

    def newest(self) -> Tick:
        """The inputs as they are now, outside a trial."""
        return Tick(self._node.now_ns(), self._joints.merged(), self._pose)

    def _on_pose(self, measured: bool, data: bytes) -> None:
        pose = messages.decode_pose(data, measured)
        held = self._pose
        if held is None or pose.stamp_ns >= held.stamp_ns or held.stamp_ns > self._node.now_ns():
            self._pose = pose
