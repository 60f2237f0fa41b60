"""One tick of the referee, with its record. The referee node and `evaluate` both run it."""

from eigendex_ros.samples import PoseSample
from eigendex_ros.trials.log.records import RecordEncoder
from eigendex_ros.trials.plan import Trial
from eigendex_ros.trials.referee import make_referee


class RefereeSteps:
    def __init__(self, trial: Trial, start_ns: int) -> None:
        self.referee = make_referee(trial.task, trial.seed)
        self.records = RecordEncoder(start_ns)

    def judge(self, stamp_ns: int, pose: PoseSample) -> bytes:
        """Updates the referee, and returns the tick's record."""
        referee = self.referee
        referee.update(self.records.time_s(stamp_ns), pose)
        return self.records.encode(
            stamp_ns,
            pose_age_s=(stamp_ns - pose.stamp_ns) / 1e9,
            measured=pose.measured,
            object_pose=pose.pose,
            goal_pose=referee.goal_pose,
            reached=referee.reached,
            error=referee.error,
        )
