"""One tick of the referee, with its record. The referee node and `evaluate` both run it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from eigendex_ros.samples import PoseSample
from eigendex_ros.trials.log.records import RecordEncoder
from eigendex_ros.trials.log.schema import Event
from eigendex_ros.trials.outcome import Outcome
from eigendex_ros.trials.planning.plan import Trial
from eigendex_ros.trials.referee import make_referee
from eigendex_ros.trials.steps.input_age import AgeLimits, Tick


@dataclass(frozen=True)
class Ending:
    outcome: Outcome
    reason: str = ""
    object_lost: bool = False  # Somebody must still say whether it was dropped.
    interrupted: bool = False  # The end of the whole run cut the trial short.

    def explained(self, dropped: bool) -> "Ending":
        """The ending of a trial whose object was lost."""
        if dropped:
            return Ending("dropped", "it fell out of the tracker's view")
        return Ending("fault", f"the tracker failed: {self.reason}")


class RefereeSteps:
    def __init__(self, trial: Trial, start_ns: int, ages: AgeLimits) -> None:
        self.referee = make_referee(trial.task, trial.seed)
        self.records = RecordEncoder(start_ns)
        self.ending: Ending | None = None
        self._trial_id, self._ages = trial.id, ages
        self._joints_good_s = self._pose_good_s = 0.0

    def judge(self, tick: Tick) -> None:
        """Updates the referee and `ending`, and adds to `records`."""
        referee, time_s = self.referee, self.records.time_s(tick.stamp_ns)
        pose = tick.pose or PoseSample(tick.stamp_ns, np.full(7, np.nan))
        if self._ages.old_pose(tick):
            pose = PoseSample(pose.stamp_ns, pose.pose, measured=False)
        else:
            self._pose_good_s = time_s
        if not self._ages.old_joints(tick):
            self._joints_good_s = time_s
        referee.update(time_s, pose)

        limit_s = self._ages.settings.fault_after_s
        if referee.outcome:
            self.ending = Ending(referee.outcome)
        elif time_s - self._joints_good_s > limit_s:
            self.ending = Ending("fault", f"no fresh joint states for {limit_s:g} s")
        elif time_s - self._pose_good_s > limit_s:
            self.ending = Ending("fault", f"no fresh pose for {limit_s:g} s", object_lost=True)
        self.records.add(
            tick.stamp_ns,
            pose_age_s=(tick.stamp_ns - pose.stamp_ns) / 1e9,
            measured=pose.measured,
            object_pose=pose.pose,
            goal_pose=referee.goal_pose,
            reached=referee.reached,
            error=referee.error,
        )

    def end_event(
        self, ending: Ending, stamp_ns: int, policy_records: int | None, guard: dict[str, Any]
    ) -> Event:
        return Event(
            stamp_ns=stamp_ns,
            trial_id=self._trial_id,
            kind="end",
            outcome=ending.outcome,
            text=ending.reason,
            interrupted=ending.interrupted,
            policy_records=policy_records,
            referee_records=self.records.count,
            guard=guard,
        )
