"""Writes every topic of a trial to its log."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

from eigendex_ros.errors import EigendexError
from eigendex_ros.nodes.core import qos
from eigendex_ros.nodes.core.base import Launch
from eigendex_ros.nodes.core.follower import Follower
from eigendex_ros.trials.analysis.score import TrialScore
from eigendex_ros.trials.log import messages
from eigendex_ros.trials.log.messages import Topic
from eigendex_ros.trials.log.records import StampReader
from eigendex_ros.trials.log.schema import Event, make_header
from eigendex_ros.trials.log.writer import LogWriter

FLUSH_EVERY_S = 0.1
_STRAGGLERS_S = 3.0  # After this long, a record that the end event counts is taken as lost.
_RECORDS = (messages.POLICY_RECORD, messages.REFEREE_RECORD)
_STAMPED = (
    messages.JOINT_STATES,
    messages.JOINT_COMMANDS,
    messages.GOAL_POSE,
    *messages.POSE_TOPICS,
)


class RecorderNode(Follower):
    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self._log: LogWriter | None = None
        self._closer = ThreadPoolExecutor(1)  # A long log takes too long to close between beats.
        self._closing: Future[TrialScore] | None = None
        self.listen(messages.EVENTS, qos.LOSSLESS, self._on_event)
        self.listen(messages.DIAGNOSTICS, qos.LIVE, partial(self._on_stamped, messages.DIAGNOSTICS))
        for topic in _RECORDS:
            self.listen(topic, qos.LOSSLESS, partial(self._on_record, topic))
        streams = qos.LOSSLESS if self.lockstep else qos.DEEP
        for topic in _STAMPED:
            self.listen(topic, streams, partial(self._on_stamped, topic))
        truth = partial(self._on_stamped, messages.TRUTH, stamp_of=StampReader())
        self.listen(messages.TRUTH, streams, truth)

    def enter(self) -> None:
        if self.stage.phase == "preparing":
            self._trial_id, self._since_ns = self.trial.id, self.stage.start_ns
            self._stamps = {topic: StampReader() for topic in _RECORDS}
            self._counts = dict.fromkeys(_RECORDS, 0)
            self._newest_ns = dict.fromkeys(_RECORDS, 0)
            self._end: tuple[Event, float] | None = None
            self._flush_at_s = 0.0
            self._log = LogWriter(self.trial.log, make_header(self.plan, self.trial))

    def ready(self) -> bool:
        return self.stage.phase != "ended" or not (self._log or self._closing)

    def fail(self, error: EigendexError) -> None:
        self._log, self.status.fatal = None, True
        super().fail(error)

    def poll(self) -> float:
        if self._closing and self._closing.done():
            closing, self._closing = self._closing, None
            closing.result()
        if self._log is None:
            return 0.005 if self._closing else 1.0
        now_s = time.monotonic()
        if now_s >= self._flush_at_s:
            self._log.flush()
            self._flush_at_s = now_s + FLUSH_EVERY_S
            # The referee's alone: a policy that holds makes no records.
            self.status.values["saved_ns"] = self._newest_ns[messages.REFEREE_RECORD]
            self.report()
            if self._end and self._complete(self._end[0], now_s - self._end[1]):
                self._closing, self._log = self._closer.submit(self._log.close), None
        return self._flush_at_s - now_s

    def leave(self, reason: str) -> None:
        if self._log:
            if self._end is None:
                stamp_ns = max(self._since_ns, *self._newest_ns.values())
                end = Event(
                    stamp_ns=stamp_ns,
                    trial_id=self._trial_id,
                    kind="end",
                    outcome="fault",
                    text=reason,
                    interrupted=True,
                )
                self._log.write(messages.EVENTS, stamp_ns, end.encode())
            self._log.close()
        self._closer.shutdown()

    def _complete(self, end: Event, waited_s: float) -> bool:
        counted = zip(self._counts.values(), (end.policy_records, end.referee_records), strict=True)
        whole = all(found >= (expected or 0) for found, expected in counted)
        return waited_s > (FLUSH_EVERY_S / 2 if whole else _STRAGGLERS_S)

    def _on_event(self, data: bytes) -> None:
        event = Event.decode(data)
        if self._log and event.trial_id == self._trial_id:
            self._log.write(messages.EVENTS, event.stamp_ns, data)
            if event.kind == "end":
                self._end = (event, time.monotonic())

    def _on_record(self, topic: Topic, data: bytes) -> None:
        if self._log:
            self._newest_ns[topic] = stamp_ns = self._stamps[topic](data)
            self._counts[topic] += 1
            self._log.write(topic, stamp_ns, data)

    def _on_stamped(
        self, topic: Topic, data: bytes, stamp_of: Callable[[bytes], int] = messages.header_stamp_ns
    ) -> None:
        if self._log and (stamp_ns := stamp_of(data)) >= self._since_ns:
            self._log.write(topic, stamp_ns, data)
