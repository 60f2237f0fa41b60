"""Collects samples while an operator moves the target or the robot by hand. Nothing is commanded.

Every sample is saved at once, so the same folder can be solved again with `--samples`.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeVar

import cv2
import numpy as np

from eigendex_ros.errors import Fault, InputError
from eigendex_ros.files import check_empty
from eigendex_ros.perception.calibration.joints import MIN_READINGS, Posture
from eigendex_ros.perception.calibration.result import Result
from eigendex_ros.perception.calibration.sample_set import (
    MAX_SAMPLES,
    SET_NAME,
    Sample,
    SampleSet,
    load_samples,
)
from eigendex_ros.perception.calibration.storage import save
from eigendex_ros.perception.calibration.targets import Corners, describe_target
from eigendex_ros.perception.camera import Frame
from eigendex_ros.perception.image_files import save_image
from eigendex_ros.samples import JointSample

STILL_S = 0.5  # Longer than a camera's latency, so that an image and its joints agree.
SILENCE_S = 5.0
_STILL_SHARE, _DISTINCT_SHARE = 0.002, 0.01  # Of the image's width.
_STILL_RAD, _HELD_RAD, _DISTINCT_RAD = 0.005, 0.03, 0.01

Stamped = TypeVar("Stamped", Frame, JointSample)
Solve = Callable[[SampleSet], Result]


class Operator(Protocol):
    def say(self, text: str) -> None: ...

    def ask(self, prompt: str) -> str | None:
        """The line that was typed, or None if no more can be."""


@dataclass(frozen=True)
class Feeds:
    """Each callable gives the newest value, or None, without waiting long."""

    frame: Callable[[], Frame | None] | None = None
    joints: Callable[[], JointSample | None] | None = None


class Session:
    """`header` is the set without its samples. `folder` must be new or empty."""

    def __init__(self, feeds: Feeds, operator: Operator, header: SampleSet, folder: Path) -> None:
        check_empty(folder)
        self._feeds, self._operator, self._set, self._folder = feeds, operator, header, folder
        self._seen: list[Corners] = []

    def collect_views(self, solve: Solve, instruction: str, distinct: bool = True) -> Result:
        """Until the operator is done and `solve` accepts. With `distinct`, views must differ."""
        self._operator.say(f"{instruction}\nSamples are saved in {self._folder}.")
        while True:
            count = len(self._set.samples)
            answer = self._operator.ask(f"Enter: take sample {count + 1}; u: undo; d: done. ")
            if answer is None or count == MAX_SAMPLES:
                return solve(self._saved())
            try:
                match answer.strip().lower():
                    case "":
                        self._take_view(distinct)
                    case "u" | "undo":
                        self._seen = self._seen[:-1]
                        self._keep(self._set.samples[:-1])
                    case "d" | "done":
                        return solve(self._saved())
            except (InputError, Fault) as problem:
                self._operator.say(f"Refused: {problem}")

    def collect_postures(self, solve: Solve, postures: Sequence[Posture]) -> Result:
        self._operator.say(f"The motors stay off. Samples are saved in {self._folder}.")
        total = MIN_READINGS * len(postures)
        while (count := len(self._set.samples)) < total:
            posture = postures[count % len(postures)]
            prompt = f"{count + 1} of {total}. Let go. {posture.instruction} Then press Enter: "
            if self._operator.ask(prompt) is None:
                break
            try:
                _, q_rad = self._watch(_HELD_RAD)
                self._add(Sample(q_rad=q_rad, reference_rad=posture.q_rad))
            except Fault as problem:
                self._operator.say(f"Refused: {problem}")
        return solve(self._saved())

    def _take_view(self, distinct: bool) -> None:
        grays, q_rad = self._watch(_STILL_RAD)
        before, after = map(self._set.pattern.find, grays)
        if before is None or after is None:
            raise Fault(f"the camera does not see {describe_target(self._set.pattern)}")
        width = grays[1].shape[1]
        if _shift_px(before, after) > _STILL_SHARE * width:
            raise Fault("the target is moving; hold it still")
        for number, (old, seen) in enumerate(zip(self._set.samples, self._seen, strict=True), 1):
            if distinct and _shift_px(seen, after) < _DISTINCT_SHARE * width:
                raise Fault(f"the image is the same as in sample {number}")
            # A driver in open loop reports its last command, wherever the arm is.
            if self._set.setup and q_rad and old.q_rad and _turn(q_rad, old.q_rad) < _DISTINCT_RAD:
                raise Fault(f"the image changed, but the joints are the same as in sample {number}")
        image = Path(f"{len(self._seen) + 1:03}.png")
        save_image(grays[1], self._folder / image, overwrite=True)  # It may have been undone.
        self._seen.append(after)
        self._add(Sample(image=image, q_rad=q_rad))
        self._operator.say(f"Took sample {len(self._seen)}, with {len(after.pixels)} corners.")

    def _watch(self, still_rad: float) -> tuple[list[np.ndarray], dict[str, float] | None]:
        """Two images `STILL_S` apart, and the joints, which must not have moved meanwhile."""
        read_frame, read_joints = self._feeds.frame, self._feeds.joints
        frames, q_rad = [], None
        first = read_joints and _later(read_joints, read_joints(), 0, "joint state")
        if read_frame:
            frames.append(_later(read_frame, read_frame(), 0, "image"))
            frames.append(_later(read_frame, frames[0], STILL_S, "image"))
        if read_joints and first:
            last = _later(read_joints, first, STILL_S, "joint state")
            if (turns_rad := np.abs(last.q_rad - first.q_rad)).max() > still_rad:
                raise Fault(f"{last.names[turns_rad.argmax()]} is moving; hold it still")
            q_rad = dict(zip(last.names, last.q_rad.tolist(), strict=True))
        return [cv2.cvtColor(frame.rgb, cv2.COLOR_RGB2GRAY) for frame in frames], q_rad

    def _add(self, sample: Sample) -> None:
        self._keep((*self._set.samples, sample))

    def _keep(self, samples: tuple[Sample, ...]) -> None:
        self._set = self._set.model_copy(update={"samples": samples})
        save(self._set, self._folder / SET_NAME, overwrite=True)

    def _saved(self) -> SampleSet:
        if not self._set.samples:
            raise InputError("no sample was taken")
        return load_samples(self._folder)


def _later(
    read: Callable[[], Stamped | None], than: Stamped | None, by_s: float, what: str
) -> Stamped:
    deadline_s = time.monotonic() + SILENCE_S
    while time.monotonic() < deadline_s:
        if (value := read()) and (than is None or value.stamp_ns > than.stamp_ns + by_s * 1e9):
            return value
        time.sleep(0.005)
    raise Fault(f"no new {what} arrived in {SILENCE_S:g} s")


def _shift_px(a: Corners, b: Corners) -> float:
    """How far the corners that both show have moved, on average."""
    in_a, in_b = np.nonzero((a.points_m[:, None] == b.points_m).all(axis=-1))
    shifts_px = np.linalg.norm(a.pixels[in_a] - b.pixels[in_b], axis=1)
    return float(shifts_px.mean()) if len(in_a) else np.inf


def _turn(a_rad: dict[str, float], b_rad: dict[str, float]) -> float:
    return max(abs(a_rad[name] - b_rad[name]) for name in a_rad)
