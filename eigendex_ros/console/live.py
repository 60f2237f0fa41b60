"""A run in progress: the newest message of each topic, decoded only when a page asks."""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Protocol

import numpy as np

from eigendex_ros.console.scene import Scene
from eigendex_ros.console.source import REQUESTS, Overview, Progress, Query, Reply, State
from eigendex_ros.console.trial_list import Listed, TrialList
from eigendex_ros.errors import unknown
from eigendex_ros.trials.log import messages
from eigendex_ros.trials.log.messages import Topic
from eigendex_ros.trials.log.records import decode_records
from eigendex_ros.trials.planning.plan import Plan

WATCHED_FOR_S = 2.0  # After a page's last question.
STALE_S = 1.0
_NEVER = -math.inf
_RECORDING = ("preparing", "running", "ended")


class Graph(Protocol):
    """The console's node. Both methods are called from the server's threads."""

    def overview(self) -> Overview: ...
    def request(self, name: str) -> Reply: ...


class LiveRun:
    def __init__(self, plan: Plan, graph: Graph) -> None:
        self._plan, self._graph = plan, graph
        self.trials = TrialList(self._logs)
        self._asked_s = _NEVER
        self._lock = threading.Lock()
        self._scene: Scene | None = None
        self._joints: dict[str, tuple[float, float]] = {}  # The position, and when it came.
        self._newest: dict[Topic, tuple[bytes, float]] = {}

    @property
    def watched(self) -> bool:
        return time.monotonic() - self._asked_s < WATCHED_FOR_S

    def listeners(self) -> dict[Topic, Callable[[bytes], None]]:
        """What to subscribe to while `watched`."""

        def keep(topic: Topic) -> Callable[[bytes], None]:
            return lambda data: self._newest.update({topic: (data, time.monotonic())})

        kept = (messages.OBJECT_POSE, messages.REFEREE_RECORD, messages.PREVIEW)
        return {messages.JOINT_STATES: self._on_joints} | {topic: keep(topic) for topic in kept}

    def forget(self) -> None:
        """Call when a new trial comes up, so that it does not show the last one's score."""
        self._newest.pop(messages.REFEREE_RECORD, None)

    def scene(self) -> dict[str, Any]:
        return self._scene_of(self._overview().trial).describe()

    def state(self, query: Query) -> State:
        self._asked_s = now_s = time.monotonic()
        overview = self._overview()
        trial, scene = self._plan.trial(overview.trial), self._scene_of(overview.trial)
        starts = zip(trial.contract.joint_names, trial.contract.start_rad, strict=True)
        q_rad, joints_s = np.array([self._joints.get(n, (q, _NEVER)) for n, q in starts]).T
        pose, pose_s = self._heard(messages.OBJECT_POSE)
        picture, picture_s = self._heard(messages.PREVIEW)
        heard_s = {"robot": joints_s.min(), "object": pose_s, "camera": picture_s}
        # A rig also waits after its last trial.
        waits = overview.phase not in (*_RECORDING, "finished") and not trial.log.exists()
        data, _ = self._heard(messages.REFEREE_RECORD)  # The last trial's may arrive late.
        record = decode_records([data] if data and not waits else [])
        return State(
            scene=trial.id,
            overview=overview,
            trials_revision=f"{overview.phase} {overview.trial} {self.trials.changes}",
            links=scene.link_poses(q_rad),
            object=messages.decode_pose(pose).pose if pose else None,
            goal=record["goal_pose"][0] if record else None,
            progress=Progress.at(record, 0) if record else None,
            stale=[name for name, at_s in heard_s.items() if now_s - at_s > STALE_S],
            ghost=trial.start_pose if waits else None,
            picture=round(picture_s * 1000) if picture else None,
        )

    def picture(self) -> bytes:
        data, _ = self._heard(messages.PREVIEW)
        return messages.PREVIEW.decode(data).data.tobytes() if data else b""

    def request(self, name: str) -> Reply:
        if name not in REQUESTS:
            raise unknown("request", name, REQUESTS)
        return self._graph.request(name)

    def _overview(self) -> Overview:
        overview = self._graph.overview()
        return replace(overview, trial=max(overview.trial, 1))  # While the nodes start, it is 0.

    def _heard(self, topic: Topic) -> tuple[bytes, float]:
        return self._newest.get(topic, (b"", _NEVER))

    def _scene_of(self, number: int) -> Scene:
        trial = self._plan.trial(number)
        with self._lock:
            if self._scene is None or self._scene.trial_id != trial.id:
                self._scene = Scene(trial.id, trial.task, trial.contract.joint_names)
            return self._scene

    def _logs(self) -> list[Listed]:
        overview = self._overview()
        running = overview.trial if overview.phase in _RECORDING else None
        trials = map(self._plan.trial, range(1, overview.trial + 1))
        return [
            Listed(t.number, t.id, t.task.name, t.log, running=t.number == running)
            for t in trials
            if t.log.exists()
        ]

    def _on_joints(self, data: bytes) -> None:
        """On a rig, each driver publishes only its own joints."""
        joints, now_s = messages.decode_joints(data)[0], time.monotonic()
        positions = zip(joints.names, joints.q_rad.tolist(), strict=False)
        self._joints.update((name, (q_rad, now_s)) for name, q_rad in positions)
