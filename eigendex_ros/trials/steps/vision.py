"""One trial's tracker, with the frames that it was asked to keep."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from eigendex_ros.perception.camera import Camera, Frame
from eigendex_ros.perception.estimator import Estimate, PoseEstimator
from eigendex_ros.perception.recording import FrameWriter
from eigendex_ros.samples import JointSample
from eigendex_ros.sim.camera import SimCameras, default_cameras
from eigendex_ros.trials.log.records import decode_records
from eigendex_ros.trials.planning.plan import Plan, Trial
from eigendex_ros.trials.task import ToolTask


class Vision:
    _disk_wait_s = 0.0  # A live camera drops frames before it waits for the disk.

    def __init__(
        self, trial: Trial, cameras: Sequence[Camera], markers: Path | None = None
    ) -> None:
        cv2.setNumThreads(1)  # The other cores belong to the control loop, or to other trials.
        task = trial.task
        self.trial, self.cameras = trial, cameras
        self.frames: Sequence[Frame] = ()  # The last ones seen.
        self.estimator = PoseEstimator(task.robot, task.body, task.furniture, cameras, markers)
        self._writers: dict[str, FrameWriter] = {}
        self.forget()

    def forget(self) -> None:
        """Looks for the object afresh, as it should lie at the start."""
        task = self.trial.task
        self.estimator.reset(task.trajectory.start_pose if isinstance(task, ToolTask) else None)

    def see(self, frames: Sequence[Frame], joints: JointSample | None) -> Estimate:
        self.frames = frames
        for frame in frames if self._writers else ():
            self._writers[frame.camera].write(frame, self._disk_wait_s)
        return self.estimator.update(frames, joints)

    def start_recording(self) -> None:
        folder = self.trial.log.with_suffix(".frames")
        self._writers = {c.name: FrameWriter(folder / c.name, c.intrinsics) for c in self.cameras}

    def stop_recording(self) -> None:
        writers, self._writers = self._writers, {}
        for writer in writers.values():
            writer.close()


class SimulatedVision(Vision):
    """Draws its own frames, so that no images have to cross from one process to another."""

    _disk_wait_s = 2.0

    def __init__(self, trial: Trial) -> None:
        task = trial.task
        super().__init__(trial, default_cameras(task.robot))
        self._eyes = SimCameras(task.robot, task.body, task.furniture, self.cameras, trial.seed)

    def expose(self, exposure: bytes) -> tuple[JointSample, Estimate]:
        """Takes a `sim/truth` record. Returns the joints at its time, and the estimate."""
        record = {name: values[0] for name, values in decode_records([exposure]).items()}
        stamp_ns = int(record["stamp"][0]) * 10**9 + int(record["stamp"][1])
        names = self.trial.contract.joint_names
        true, measured = (
            JointSample(stamp_ns, names, record[key], np.zeros(len(names)))
            for key in ("q_rad", "measured_q_rad")
        )
        return measured, self.see(self._eyes.render(true, record["object_pose"]), measured)


def load_trackers(plan: Plan) -> None:
    """Loads, or on the first run compiles, the code that the plan's tasks will need."""
    for task in plan.tasks:
        PoseEstimator(task.robot, task.body, task.furniture, default_cameras(task.robot))
