"""A tracker's answers, kept until the tick that may use them."""

from eigendex_ros.samples import PoseSample


class Sightings:
    """Ask for each frame's answer in turn; then the order of their arrival changes nothing."""

    def __init__(self) -> None:
        self._answers: dict[int, PoseSample | None] = {}
        self._pose: PoseSample | None = None

    def __contains__(self, stamp_ns: int) -> bool:
        return stamp_ns in self._answers

    def add(self, stamp_ns: int, sample: PoseSample | None) -> None:
        self._answers[stamp_ns] = sample

    def forget_pose(self) -> None:
        self._pose = None

    def pose_at(self, stamp_ns: int) -> PoseSample | None:
        """That frame's pose or, if the object was lost in it, the last one before."""
        self._pose = self._answers[stamp_ns] or self._pose
        self._answers = {at_ns: a for at_ns, a in self._answers.items() if at_ns >= stamp_ns}
        return self._pose
