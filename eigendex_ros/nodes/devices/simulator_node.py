"""MuJoCo as a device: it serves the drivers' topics and the clock, in lockstep with the policy."""

import time

from eigendex_ros.nodes.core import qos
from eigendex_ros.nodes.core.base import Launch
from eigendex_ros.nodes.core.follower import Follower
from eigendex_ros.nodes.core.protocol import CLOCK, TICK
from eigendex_ros.nodes.launching.graph import RECORDER
from eigendex_ros.trials.log import messages
from eigendex_ros.trials.steps.simulation import Simulation

_MAX_UNSAVED_NS = 350_000_000  # However busy the machine, a crash loses no more than this.
_MAX_CATCH_UP_S = 0.5


class SimulatorNode(Follower):
    _simulation: Simulation

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self._awaiting_command = False
        self._send_clock = self.sender(CLOCK, qos.LIVE)
        self._send_tick = self.sender(TICK, qos.LOSSLESS)
        self._send_joints = self.sender(messages.JOINT_STATES, qos.LOSSLESS)
        self._send_pose = self.sender(messages.OBJECT_POSE, qos.LOSSLESS)
        self._send_truth = self.sender(messages.TRUTH, qos.LOSSLESS)
        self.listen(messages.JOINT_COMMANDS, qos.LOSSLESS, self._on_command)

    def enter(self) -> None:
        if self.stage.phase == "preparing":
            self._trial_id, self._awaiting_command = self.trial.id, False
            self._simulation = Simulation(self.trial, self.plan.arguments, self.stage.start_ns)
        elif self.stage.phase == "running":
            self._began_s = time.monotonic()

    def poll(self) -> float:
        if not self.running or self._awaiting_command:
            return 1.0
        stamp_ns, start_ns = self._simulation.stamp_ns, self.stage.start_ns
        early_s = self._began_s + (stamp_ns - start_ns) / 1e9 - time.monotonic()
        if early_s > 0:
            return early_s
        if stamp_ns > start_ns and self._sent_ns - self._saved_ns() > _MAX_UNSAVED_NS:
            return 1.0
        self._began_s += max(0.0, -early_s - _MAX_CATCH_UP_S)
        self._publish(stamp_ns)
        return 1.0

    def _saved_ns(self) -> int:
        recorder = self.peers.get(RECORDER)
        return max(self.stage.start_ns, recorder.values.get("saved_ns", 0) if recorder else 0)

    def _publish(self, stamp_ns: int) -> None:
        readout = self._simulation.read()
        self._send_clock(CLOCK.encode(clock=messages.time_of(stamp_ns)))
        self._send_joints(messages.encode_joints(readout.joints))
        if readout.pose:
            self._send_pose(messages.encode_pose(readout.pose_ns, readout.pose.pose))
        if readout.exposure:
            self._send_truth(readout.exposure)
        pose_time = messages.time_of(readout.pose_ns)
        self._send_tick(
            TICK.encode(header=messages.header(stamp_ns), time_ref=pose_time, source="")
        )
        self._awaiting_command, self._sent_ns = True, stamp_ns

    def _on_command(self, data: bytes) -> None:
        command, trial_id = messages.decode_joints(data)
        if self._awaiting_command and (trial_id, command.stamp_ns) == (
            self._trial_id,
            self._sent_ns,
        ):
            self._awaiting_command = False
            names = self._simulation.world.joint_names
            try:
                self._simulation.advance(command.ordered(names).q_rad if command.names else None)
            finally:
                self.status.values.update(self._simulation.guard_counts)
