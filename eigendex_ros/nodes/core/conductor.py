"""The referee's side of the protocol: announcing stages, and waiting on the other nodes."""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from rclpy.duration import Duration

from eigendex_ros.errors import Fault
from eigendex_ros.hardware.device import Check
from eigendex_ros.nodes.core import qos
from eigendex_ros.nodes.core.base import GraphNode, Launch, message_class
from eigendex_ros.nodes.core.protocol import MOVING_PHASES, STAGE, Phase, Stage
from eigendex_ros.nodes.launching.graph import POSE, camera_host_of

_BEAT_WHILE_MOVING_S = 0.04  # The drivers stop a move that nobody is watching.
_LOOK_AT_LAUNCHER_S = 0.1


class Interrupted(Exception):
    """The run was told to stop by a signal."""


class TrialFault(Exception):
    """A node has reported a fault that ends the trial but not the run."""


class Conductor(GraphNode):
    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self.stage = Stage()
        self.followers = launch.job.followers
        self._stages = self.create_publisher(message_class(STAGE.type), STAGE.name, qos.LATCHED)
        self._camera_host = camera_host_of(self.plan)
        self._look_at_s, self._frozen_looks = 0.0, 0

    def announce(self, phase: Phase, **changes: int) -> None:
        self.stage = self.stage.model_copy(
            update={"phase": phase, "serial": self.stage.serial + 1, **changes}
        )
        self.status.stage = self.stage.key
        self._stages.publish(self.stage.encode())

    def linger(self) -> None:
        """Before leaving: gives the last stage time to arrive."""
        self._stages.wait_for_all_acked(Duration(seconds=1))

    def acknowledged(self, name: str) -> bool:
        return self._in_step(name) and self.peers[name].done

    def _in_step(self, name: str) -> bool:
        return name in self.peers and self.peers[name].stage == self.stage.key

    def checks(self, names: Iterable[str]) -> list[Check]:
        peers = (self.peers[name] for name in names if name in self.peers)
        return [Check(**check) for peer in peers for check in peer.values.get("checks", ())]

    def failed_checks(self, names: Iterable[str] | None = None) -> str:
        failed = (check for check in self.checks(names or self.followers) if not check.ok)
        return "; ".join(f"{check.name}: {check.detail}" for check in failed)

    def wait_for(self, done: Callable[[], object]) -> None:
        """Raises as `check` does."""
        self.check()
        beat_s = 0.0
        while not done():
            if self.stage.phase in MOVING_PHASES and time.monotonic() >= beat_s:
                beat_s = time.monotonic() + _BEAT_WHILE_MOVING_S
                self.report()
            self.spin()
            self.check()

    def agree(self, phase: Phase, **changes: int) -> None:
        """Announces a stage, and waits until every node has done its work."""
        self.announce(phase, **changes)
        self.wait_for(lambda: all(map(self.acknowledged, self.followers)))

    def check(self) -> None:
        """Raises Fault if the run cannot go on, or else Interrupted or TrialFault."""
        if problem := self.problem(self.followers):
            raise Fault(problem)
        if self.status.stopping or any(peer.stopping for peer in self.peers.values()):
            raise Interrupted
        if self.stage.phase not in ("starting", "waiting", "ended"):
            for name in self.followers:
                if self._in_step(name) and self.peers[name].fault:
                    raise TrialFault(f"{name}: {self.peers[name].fault}")

    def problem(self, names: Iterable[str]) -> str:
        """What ends the whole run, or nothing."""
        if self.orphaned:
            return "the launcher was killed"
        if self._launcher_frozen():
            return "the launcher is frozen"
        for name in names:
            if name in self.peers and self.peers[name].fatal:
                return f"{name}: {self.peers[name].fault}"
            if silence := self.silence(name):
                if name == POSE and self._camera_host:
                    return f"{silence}, or the link to the camera host {self._camera_host} is cut"
                return silence
        return ""

    def _launcher_frozen(self) -> bool:
        """It would pass on no signal, and under `ros2 launch` none of our output either."""
        if self.awake_s >= self._look_at_s:
            self._look_at_s = self.awake_s + _LOOK_AT_LAUNCHER_S
            with suppress(OSError):  # It has just gone.
                stat = Path(f"/proc/{self.launch.job.launcher_pid}/stat").read_bytes()
                frozen = stat.rpartition(b")")[2].split()[0] == b"T"
                self._frozen_looks = self._frozen_looks + 1 if frozen else 0
        # Ctrl-Z and `fg` reach the launcher a moment before or after they reach us.
        return self._frozen_looks > 2

    def roll_call(self, names: list[str]) -> str:
        """Waits until each node has acknowledged or been given up; returns `problem`.

        A launcher sends the same signal for Ctrl-C and for a node's death. This tells them apart.
        """
        while not all(self.acknowledged(name) or self.silence(name) for name in names):
            self.spin()
        return self.problem(names)
