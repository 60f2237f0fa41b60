"""A log, shown at whichever moment the page asks for."""

from pathlib import Path
from typing import Any

import numpy as np

from eigendex_ros.console.scene import Scene
from eigendex_ros.console.source import Overview, Progress, Query, Reply, State
from eigendex_ros.console.trial_list import Listed, TrialList
from eigendex_ros.errors import InputError
from eigendex_ros.trials.log.reader import read_log
from eigendex_ros.trials.log.records import Records

_CURVE_POINTS = 600
_SHOWN = {"error", "measured", "object_pose", "goal_pose", "q_rad"}


class Playback:
    def __init__(self, path: Path) -> None:
        """Raises InputError. A log that a crash cut short plays as far as it goes."""
        log = read_log(path)
        if not (log.referee and log.policy):
            raise InputError(f"{path}: nothing to play: the trial ended before its first step")
        if missing := _SHOWN - {*log.referee, *log.policy}:
            raise InputError(f"{path}: damaged: its records have no {min(missing)}")
        header, self._referee, self._policy = log.header, log.referee, log.policy
        self._scene = Scene(header.trial_id, header.task, header.joint_names)
        self.trials = TrialList(lambda: [Listed(1, header.trial_id, header.task.name, path)])

    def scene(self) -> dict[str, Any]:
        time_s, reached, error = (self._referee[key] for key in ("time_s", "reached", "error"))
        every = -(-len(time_s) // _CURVE_POINTS)
        timeline = {
            "duration_s": float(time_s[-1]),
            "steps": len(time_s) - 1,
            "errors": np.column_stack([time_s, error])[::every],
            "successes_s": time_s[np.diff(reached, prepend=0) > 0],
        }
        return self._scene.describe() | {"timeline": timeline}

    def state(self, query: Query) -> State:
        referee, tick = self._referee, _nearest_tick(self._referee, query.time_s)
        q_rad = self._policy["q_rad"][_nearest_tick(self._policy, referee["time_s"][tick])]
        pose = referee["object_pose"][tick]
        return State(
            scene=self._scene.trial_id,
            overview=Overview("playback", trial=1, trials=1),
            trials_revision=str(self.trials.changes),
            links=self._scene.link_poses(q_rad),
            object=pose if np.isfinite(pose).all() else None,  # The tracker had lost it.
            goal=referee["goal_pose"][tick],
            progress=Progress.at(referee, tick),
            stale=[] if referee["measured"][tick] else ["object"],
        )

    def picture(self) -> bytes:
        return b""

    def request(self, name: str) -> Reply:
        return Reply("undelivered", "this page plays a log, and is connected to no robot")


def _nearest_tick(records: Records, time_s: float) -> int:
    return int(np.abs(records["time_s"] - time_s).argmin())
