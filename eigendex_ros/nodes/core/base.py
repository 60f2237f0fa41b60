"""What every node does: raw topics, a heartbeat, and watching its peers and its launcher."""

import importlib
import os
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile

from eigendex_ros.nodes.core import qos
from eigendex_ros.nodes.core.protocol import Status, decode_statuses
from eigendex_ros.nodes.core.spinner import Spinner
from eigendex_ros.nodes.launching.graph import Job
from eigendex_ros.trials.log.messages import DIAGNOSTICS, Topic

HEARTBEAT_S = 0.5
SILENCE_S = 5.0
SILENCE_WHILE_STOPPING_S = 2.0  # A launcher kills whatever is left soon after its signal.
START_UP_S = 120.0  # The trackers are compiled on their first run.
_POLL_S = 0.05  # Signals are seen between waits.


@dataclass(frozen=True)
class Launch:
    name: str
    job: Job
    stop: threading.Event  # Set by SIGINT, SIGTERM or SIGHUP.
    joined_s: float  # When this process joined DDS, on the monotonic clock.


def message_class(type_name: str) -> Any:
    package, kind, name = type_name.split("/")
    return getattr(importlib.import_module(f"{package}.{kind}"), name)


class GraphNode(Node):
    def __init__(self, launch: Launch) -> None:
        super().__init__(launch.name, enable_rosout=False, start_parameter_services=False)
        self.launch, self.plan = launch, launch.job.plan
        self.lockstep = self.plan.rig is None
        # For the streams of a trial: in lockstep none may be lost, and otherwise the newest wins.
        self.stream_out = qos.LOSSLESS if self.lockstep else qos.LIVE
        self.stream_in = qos.LOSSLESS if self.lockstep else qos.SENSOR
        self.status = Status(launch.name)
        self.peers: dict[str, Status] = {}
        self._heard_s: dict[str, float] = {}
        self.awake_s, self._last_spin_s, self._next_beat_s = 0.0, time.monotonic(), 0.0
        self._spinner = Spinner(self)
        self._beat = self.sender(DIAGNOSTICS, qos.LIVE)
        self.listen(DIAGNOSTICS, qos.LIVE, self._on_diagnostics)

    def sender(self, topic: Topic, profile: QoSProfile) -> Callable[[bytes], None]:
        return self.create_publisher(message_class(topic.type), topic.name, profile).publish

    def listen(self, topic: Topic, profile: QoSProfile, callback: Callable[[bytes], None]) -> None:
        self.create_subscription(message_class(topic.type), topic.name, callback, profile, raw=True)

    def now_ns(self) -> int:
        return self.get_clock().now().nanoseconds

    def report(self) -> None:
        """Publishes the status now."""
        self._beat(self.status.encode(self.now_ns(), self.plan.run_id))
        self._next_beat_s = time.monotonic() + HEARTBEAT_S

    def spin(self, wait_s: float = _POLL_S) -> None:
        """Runs the callbacks that are ready, waiting at most `wait_s` for the first."""
        until_s = time.monotonic() + min(wait_s, _POLL_S)
        if time.monotonic() >= self._next_beat_s:  # Before the wait, after which a tick may be due.
            self.report()
        self._spinner.spin(until_s - time.monotonic())
        now_s = time.monotonic()
        # Time in which this process was itself suspended is not held against its peers.
        self.awake_s += min(now_s - self._last_spin_s, 4 * _POLL_S)
        self._last_spin_s = now_s
        if self.launch.stop.is_set() != self.status.stopping:
            self.status.stopping = self.launch.stop.is_set()
            self.report()

    @property
    def orphaned(self) -> bool:
        return os.getppid() != self.launch.job.launcher_pid

    @property
    def everyone_started(self) -> bool:
        return all(
            name in self.peers for name in (self.launch.job.leader, *self.launch.job.followers)
        )

    def silence(self, peer: str) -> str:
        """Why `peer` must be given up, or nothing."""
        stopping = self.status.stopping or self.orphaned
        if peer not in self._heard_s:
            late = self.awake_s > (SILENCE_WHILE_STOPPING_S if stopping else START_UP_S)
            return f"the {peer} node did not start" if late else ""
        limit_s = SILENCE_WHILE_STOPPING_S if stopping else SILENCE_S
        if self.awake_s - self._heard_s[peer] <= limit_s:
            return ""
        return f"the {peer} node died or has been silent for {limit_s:g} s"

    def _on_diagnostics(self, data: bytes) -> None:
        for status in decode_statuses(data, self.plan.run_id):
            if status.node not in self.peers:
                self._next_beat_s = 0.0  # So that a newcomer need not wait to hear from us.
            self.peers[status.node], self._heard_s[status.node] = status, self.awake_s
