"""The messages that the nodes would publish in a simulated trial, written straight to its log."""

import numpy as np

from eigendex_ros.samples import JointSample, PoseSample
from eigendex_ros.trials.analysis.score import TrialScore
from eigendex_ros.trials.evaluation.stencil import Stencil
from eigendex_ros.trials.log import messages
from eigendex_ros.trials.log.schema import Event, Header
from eigendex_ros.trials.log.writer import LogWriter
from eigendex_ros.trials.planning.plan import Trial


class TickLog:
    """Messages wait for `flush`, whose one loop writes them twice as fast as the ticks would."""

    def __init__(self, trial: Trial, header: Header) -> None:
        self._writer, names = LogWriter(trial.log, header), trial.contract.joint_names
        self._waiting: list[tuple[messages.Topic, int, bytes]] = []
        self._pose = Stencil(messages.encode_pose, 7)
        self._joints = Stencil(
            lambda ns, q, qd: messages.encode_joints(JointSample(ns, names, q, qd)),
            len(names),
            len(names),
        )
        self._command = Stencil(
            lambda ns, q: messages.encode_command(ns, trial.id, names, q), len(names)
        )

    def write(self, topic: messages.Topic, stamp_ns: int, data: bytes) -> None:
        self._waiting.append((topic, stamp_ns, data))

    def joints(self, joints: JointSample) -> None:
        data = self._joints(joints.stamp_ns, joints.q_rad, joints.qd_rad_s)
        self.write(messages.JOINT_STATES, joints.stamp_ns, data)

    def sighting(self, stamp_ns: int, sample: PoseSample | None) -> None:
        if sample and sample.measured:
            topic, data = messages.OBJECT_POSE, self._pose(stamp_ns, sample.pose)
        else:
            topic, data = messages.encode_sighting(stamp_ns, sample)
        self.write(topic, stamp_ns, data)

    def goal(self, stamp_ns: int, pose: np.ndarray) -> None:
        self.write(messages.GOAL_POSE, stamp_ns, self._pose(stamp_ns, pose))

    def command(self, stamp_ns: int, q_target_rad: np.ndarray) -> None:
        self.write(messages.JOINT_COMMANDS, stamp_ns, self._command(stamp_ns, q_target_rad))

    def event(self, event: Event) -> None:
        self.write(messages.EVENTS, event.stamp_ns, event.encode())

    def flush(self) -> None:
        for message in self._waiting:
            self._writer.write(*message)
        self._waiting.clear()
        self._writer.flush()

    def close(self) -> TrialScore:
        self.flush()
        return self._writer.close()
