"""The messages that the nodes would publish in a simulated trial, written straight to its log."""

from collections import defaultdict

import numpy as np

from eigendex_ros.samples import JointSample, PoseSample
from eigendex_ros.trials.analysis.score import TrialScore
from eigendex_ros.trials.evaluation.stencil import Stencil
from eigendex_ros.trials.log import messages
from eigendex_ros.trials.log.messages import Topic
from eigendex_ros.trials.log.records import RecordEncoder
from eigendex_ros.trials.log.schema import Event, Header
from eigendex_ros.trials.log.writer import LogWriter
from eigendex_ros.trials.planning.plan import Trial


class TickLog:
    """A tick only adds to the lists, and to the records. `encode` turns them into messages."""

    def __init__(self, trial: Trial, header: Header, records: dict[Topic, RecordEncoder]) -> None:
        self._writer, self._records = LogWriter(trial.log, header), records
        self.joints: list[JointSample] = []
        self.goals: list[tuple[int, np.ndarray]] = []
        self.commands: list[tuple[int, np.ndarray]] = []
        self.encoded: dict[Topic, list[tuple[int, bytes]]] = defaultdict(list)
        self._poses: list[PoseSample] = []
        self._scored: dict[str, list[bytes]] = defaultdict(list)

        names = trial.contract.joint_names
        self._pose = Stencil(messages.encode_pose, 7)
        self._joints = Stencil(
            lambda ns, q, qd: messages.encode_joints(JointSample(ns, names, q, qd)),
            len(names),
            len(names),
        )
        self._command = Stencil(
            lambda ns, q: messages.encode_command(ns, trial.id, names, q), len(names)
        )

    def sighting(self, stamp_ns: int, sample: PoseSample | None) -> None:
        if sample and sample.measured:
            self._poses.append(sample)
        else:
            topic, data = messages.encode_sighting(stamp_ns, sample)
            self.encoded[topic].append((stamp_ns, data))

    def event(self, event: Event) -> None:
        self.encode()
        self._writer.write(messages.EVENTS, event.stamp_ns, data := event.encode())
        self._scored[messages.EVENTS.name].append(data)

    def encode(self) -> None:
        streams = {}
        if self.joints:
            stamps_ns, _, *motion = _drain(self.joints)
            streams[messages.JOINT_STATES] = stamps_ns, self._joints(stamps_ns, *motion)
        for topic, stencil, rows in (
            (messages.OBJECT_POSE, self._pose, self._poses),
            (messages.GOAL_POSE, self._pose, self.goals),
            (messages.JOINT_COMMANDS, self._command, self.commands),
        ):
            if rows:
                stamps_ns, values, *_ = _drain(rows)
                streams[topic] = stamps_ns, stencil(stamps_ns, values)
        streams |= {topic: _drain(rows) for topic, rows in self.encoded.items() if rows}
        for topic, records in self._records.items():
            streams[topic] = records.take()
            self._scored[topic.name] += streams[topic][1]
        self._writer.write_streams(streams)

    def flush(self) -> None:
        self.encode()
        self._writer.flush()

    def close(self) -> TrialScore:
        self.flush()
        return self._writer.close(self._scored)


def _drain(rows: list) -> tuple:
    """Empties the list, and returns its columns."""
    columns = tuple(zip(*rows, strict=True))
    rows.clear()
    return columns
