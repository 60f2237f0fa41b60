"""Turns the tracked poses of a demonstration into a trajectory, as DexToolBench's were made."""

from itertools import pairwise
from pathlib import Path

import numpy as np
from pydantic import ConfigDict, Field

from eigendex_ros.config import Settings, load
from eigendex_ros.errors import InputError
from eigendex_ros.geometry import pose_from_matrix
from eigendex_ros.perception.calibration.files import load_extrinsics
from eigendex_ros.perception.calibration.transforms import Transform
from eigendex_ros.trials.trajectory import Trajectory


class _Frame(Settings):
    model_config = ConfigDict(extra="ignore")

    stamp_ns: int = Field(ge=0, lt=1 << 63)
    T_camera_object: Transform | None


class _Tracked(Settings):
    model_config = ConfigDict(extra="ignore")

    frames: tuple[_Frame, ...]


def trajectory_from(tracked: Path, extrinsics: Path, every_s: float, lift_m: float) -> Trajectory:
    """The first measured pose is the start. Waypoints follow once the tool has risen `lift_m`."""
    T_base_camera = load_extrinsics(extrinsics).T_base_camera
    if T_base_camera is None:
        raise InputError(f"{extrinsics} is of a camera on the arm; expected a fixed camera")
    frames = [f for f in load(_Tracked, tracked).frames if f.T_camera_object is not None]
    if not frames:
        raise InputError(f"{tracked}: no frame has a measured pose")
    for before, after in pairwise(frames):
        if after.stamp_ns < before.stamp_ns:
            raise InputError(
                f"{tracked}: stamp_ns goes back at {after.stamp_ns}; expected one recording"
            )
    poses = pose_from_matrix(T_base_camera @ np.array([frame.T_camera_object for frame in frames]))
    risen_m = poses[:, 2] - poses[0, 2]
    if risen_m.max() < lift_m:
        raise InputError(
            f"{tracked}: the tool rises only {risen_m.max():.3f} m, expected {lift_m:g}; "
            "start recording while it lies on the table, or lower --lift-m"
        )
    first = int((risen_m >= lift_m).argmax())
    time_s = np.array([frame.stamp_ns - frames[first].stamp_ns for frame in frames[first:]]) / 1e9
    # The first measured frame of each period; the slack absorbs the rounding of the stamps.
    chosen = np.unique((time_s + 1e-3) // every_s, return_index=True)[1]
    return Trajectory(start_pose=poses[0].tolist(), goals=poses[first + chosen].tolist())
