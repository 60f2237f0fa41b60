"""Frames and joints in; the object's pose, and how far to trust it, out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

import numpy as np
from numpy.typing import ArrayLike

from eigendex_ros.errors import InputError, unknown
from eigendex_ros.geometry import pose_from_matrix, pose_to_matrix
from eigendex_ros.perception.camera import Camera, Frame
from eigendex_ros.perception.fitting import Fit, Solver, inverted
from eigendex_ros.perception.markers.layout import Layout, layout_for
from eigendex_ros.perception.motion import Motion
from eigendex_ros.perception.robot_surface import RobotSurface
from eigendex_ros.perception.view import Rectifier, View
from eigendex_ros.samples import JointSample, PoseSample
from eigendex_ros.shapes import Body, Box

State = Literal["tracking", "coasting", "lost"]
MAX_COAST_S = 0.5  # While the robot itself is in the way.
MAX_MISSES = 2  # Frames in a row, for each camera, in which nothing explains the object's absence.
MAX_CAMERA_SKEW_S = 0.01  # Frames further apart than this do not show the same pose.
MAX_JOINT_SKEW_S = 0.05
_CLOCK_STEP_S = 1.0  # A frame this much older than the last one means that the clock was set back.
_DISTINCT_GUESS_M = 0.001


@dataclass(frozen=True)
class Estimate:
    state: State
    sample: PoseSample | None  # None when lost; a prediction when coasting.
    reason: str = ""  # Why it is not tracking.


class Tracker(Protocol):
    """Poses are T_robot_object."""

    needs_depth: bool
    solver: Solver

    def reset(self) -> None: ...
    def follow(self, views: Sequence[View], guesses: Sequence[np.ndarray]) -> Fit: ...
    def find(self, views: Sequence[View], last: np.ndarray | None) -> Fit: ...


class PoseEstimator:
    """The same inputs always give the same poses: it reads no clock and starts no thread.

    A cube task's cube is tracked by its tags, given by `markers` or else the shipped layout, and
    any other body by its shape. Without a robot, the cameras' mounts define the robot frame.
    """

    def __init__(
        self,
        robot: str | None,
        body: Body | Layout,
        furniture: Sequence[Box],
        cameras: Sequence[Camera],
        markers: Path | None = None,
    ) -> None:
        self._cameras = {camera.name: (camera, Rectifier(camera.intrinsics)) for camera in cameras}
        if not 0 < len(self._cameras) == len(cameras):
            found = [camera.name for camera in cameras]
            raise InputError(f"expected one or more cameras with different names, got {found}")
        self._robot = RobotSurface(robot) if robot else None
        self._mounts = {
            camera.name: self._robot.robot.link_index(camera.link)
            for camera in cameras
            if camera.link and self._robot
        }
        self._tracker = _make_tracker(body, furniture, markers)
        self.needs_depth = self._tracker.needs_depth
        self.reset()

    def reset(self, expected: ArrayLike | None = None, start: np.ndarray | None = None) -> None:
        """Forgets the object.

        `expected` is the pose in which it should be laid down. That is never taken for the answer,
        but chooses among poses that a declared symmetry makes alike. `start` is a T_robot_object
        that is known to be within about 2 cm and 10 degrees, and spares the search.
        """
        self._tracker.reset()
        self._start = start
        self._expected = start if expected is None else pose_to_matrix(np.array(expected, float))
        self._motion: Motion | None = None
        self._misses = 0.0
        self._stamp_ns: int | None = None
        self._depths: dict[str, tuple[bytes, int]] = {}
        self.estimate = Estimate("lost", None, "no frame has arrived")

    def update(self, frames: Sequence[Frame], joints: JointSample | None) -> Estimate:
        """Takes the new frames, and the joints as they were when the newest was captured.

        Frames that are no newer than earlier ones, or that repeat the last depth image, change
        nothing, so the estimate keeps its stamp. Raises InputError for frames that do not fit
        their camera.
        """
        frames = [frame for frame in frames if not self._repeats_depth(frame)]
        if not frames:
            return self.estimate
        stamp_ns = max(frame.stamp_ns for frame in frames)
        if self._stamp_ns is not None:
            elapsed_s = (stamp_ns - self._stamp_ns) / 1e9
            if -_CLOCK_STEP_S < elapsed_s <= 0:
                return self.estimate
            if abs(elapsed_s) > MAX_COAST_S:
                self._misses = math.inf  # Anything may have happened in between.
        self._stamp_ns = stamp_ns
        frames = [f for f in frames if stamp_ns - f.stamp_ns <= MAX_CAMERA_SKEW_S * 1e9]
        if self._robot is None:
            self.estimate = self._locate(stamp_ns, self._views(frames, None), np.eye(4))
        elif (
            joints is None
            or abs(joints.stamp_ns - stamp_ns) > MAX_JOINT_SKEW_S * 1e9
            or not np.isfinite(joints.q_rad).all()
        ):
            self._misses += self._motion is not None
            self.estimate = Estimate("lost", None, "no joint state matches the frame's time")
        else:
            links = self._robot.link_transforms(joints)
            views = self._views(frames, links)
            self.estimate = self._locate(stamp_ns, views, links[self._robot.palm])
        return self.estimate

    def _repeats_depth(self, frame: Frame) -> bool:
        """A camera whose depth image is late pairs the new colour with the old one, once.

        Real depth is noisy, so no two images are alike. A longer run is a still, made-up scene.
        """
        if not self.needs_depth or frame.depth_m is None:
            return False
        sparse, (before, repeats) = (
            frame.depth_m[::8, ::8].tobytes(),
            self._depths.get(frame.camera, (b"", 0)),
        )
        repeats = repeats + 1 if sparse == before else 0
        self._depths[frame.camera] = sparse, repeats
        return repeats == 1

    def _views(self, frames: Sequence[Frame], T_robot_link: np.ndarray | None) -> list[View]:
        if self.needs_depth and all(frame.depth_m is None for frame in frames):
            raise InputError(f"{frames[0].camera} gives no depth, which an untagged object needs")
        views = []
        for frame in frames:
            if frame.camera not in self._cameras:
                raise unknown("camera", frame.camera, self._cameras)
            camera, rectify = self._cameras[frame.camera]
            T_camera_robot, robot = inverted(camera.T_mount_camera), None
            if self._robot and T_robot_link is not None:
                mount = T_robot_link[self._mounts.get(camera.name, 0)]
                T_camera_robot = T_camera_robot @ inverted(mount)
                robot = (
                    self._robot.vertices_m(T_camera_robot @ T_robot_link),
                    self._robot.mesh.faces,
                )
            views.append(View(camera.name, *rectify(frame), rectify.lens, T_camera_robot, robot))
        return views

    def _locate(self, stamp_ns: int, views: list[View], T_robot_palm: np.ndarray) -> Estimate:
        motion, fit = self._motion, Fit("missing")
        if motion and self._on_trail:
            guesses = self._distinct(motion.guesses(stamp_ns, T_robot_palm))
            fit = self._tracker.follow(views, guesses)
        elif self._start is not None and self._on_trail:
            fit = self._tracker.follow(views, [self._start])
        if motion and fit.T_robot_object is not None:
            motion.update(stamp_ns, fit.T_robot_object, T_robot_palm)
            return self._measured(stamp_ns, fit.T_robot_object)

        self._misses += fit.verdict == "missing"
        last = motion.carried(T_robot_palm) if motion else self._expected
        if motion and self._on_trail and stamp_ns - motion.stamp_ns <= MAX_COAST_S * 1e9:
            pose = pose_from_matrix(motion.carried(T_robot_palm))
            return Estimate("coasting", PoseSample(stamp_ns, pose, measured=False), fit.reason)
        if fit.T_robot_object is None:
            fit = self._tracker.find(views, last)
        if fit.T_robot_object is None:
            return Estimate("lost", None, fit.reason)
        self._motion = Motion(stamp_ns, fit.T_robot_object, T_robot_palm)
        return self._measured(stamp_ns, fit.T_robot_object)

    @property
    def _on_trail(self) -> bool:
        """Whether the object has been seen, or known to be hidden, ever since its last pose.

        Only then may a fit near that pose be believed without ruling out its near symmetries.
        """
        return self._misses <= MAX_MISSES * len(self._cameras)

    def _measured(self, stamp_ns: int, T_robot_object: np.ndarray) -> Estimate:
        self._misses = 0
        return Estimate("tracking", PoseSample(stamp_ns, pose_from_matrix(T_robot_object)))

    def _distinct(self, guesses: list[np.ndarray]) -> list[np.ndarray]:
        kept: list[np.ndarray] = []
        for guess in guesses:
            if all(self._tracker.solver.distance_m(guess, T) > _DISTINCT_GUESS_M for T in kept):
                kept.append(guess)
        return kept


def _make_tracker(body: Body | Layout, furniture: Sequence[Box], markers: Path | None) -> Tracker:
    # Importing a tracker loads its compiled code, so only the one in use is imported.
    layout = body if isinstance(body, Layout) else layout_for(body, markers)
    if layout:
        from eigendex_ros.perception.markers.tracker import MarkerTracker

        return MarkerTracker(layout)
    from eigendex_ros.perception.markerless.tracker import ShapeTracker

    assert isinstance(body, Body)
    return ShapeTracker(body, furniture)
