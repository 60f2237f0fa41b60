"""The pose node as a camera host runs it. Stamps change clocks on their way in and out."""

import time
from collections.abc import Callable
from dataclasses import replace

from rclpy.qos import QoSProfile

from eigendex_ros.errors import Fault
from eigendex_ros.nodes.core import qos
from eigendex_ros.nodes.core.base import Launch
from eigendex_ros.nodes.core.clock_steps import wall_offset_ns
from eigendex_ros.nodes.launching.graph import LINK, POSE
from eigendex_ros.nodes.link import timing
from eigendex_ros.nodes.pose.pose_node import PoseNode
from eigendex_ros.trials.log import messages
from eigendex_ros.trials.log.messages import Topic

_DISCOVERY_S = 15.0
_SEEN_TOPICS = (messages.JOINT_STATES, *messages.POSE_TOPICS)


class RemoteNode(PoseNode):
    def __init__(self, launch: Launch) -> None:
        self._robot_offset_ns: int | None = None  # Its system clock minus our monotonic one.
        # An emulator stamps the frames that we draw, so those are on the robot host's clock.
        emulated = (launch.job.plan.rig or {}).get("emulated")
        self._converted = (messages.DIAGNOSTICS, *(() if emulated else _SEEN_TOPICS))
        super().__init__(replace(launch, name=POSE))
        self._echo = self.sender(timing.ECHO, qos.SENSOR)
        self.listen(timing.PING, qos.SENSOR, self._on_ping)

    def sender(self, topic: Topic, profile: QoSProfile) -> Callable[[bytes], None]:
        send = super().sender(topic, profile)
        return self._converting(send, 1) if topic in self._converted else send

    def listen(self, topic: Topic, profile: QoSProfile, callback: Callable[[bytes], None]) -> None:
        converted = topic in self._converted
        super().listen(topic, profile, self._converting(callback, -1) if converted else callback)

    def ready(self) -> bool:
        return self._robot_offset_ns is not None and super().ready()

    def silence(self, peer: str) -> str:
        if LINK not in self.peers and self.awake_s > _DISCOVERY_S:
            raise Fault("DDS does not get through; let UDP pass between the two hosts")
        return super().silence(peer)

    def _converting(self, then: Callable[[bytes], None], sign: int) -> Callable[[bytes], None]:
        def convert(data: bytes) -> None:
            if self._robot_offset_ns is not None:
                data = messages.restamped(data, sign * (self._robot_offset_ns - wall_offset_ns()))
            then(data)

        return convert

    def _on_ping(self, data: bytes) -> None:
        sent_ns, *offsets_ns = timing.decode_times(data)
        self._echo(timing.encode_times(sent_ns, time.monotonic_ns(), wall_offset_ns()))
        if offsets_ns:
            self._robot_offset_ns = offsets_ns[0]
