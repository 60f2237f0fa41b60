"""Waypoint files, in DexToolBench's format."""

import json
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import AfterValidator, ConfigDict, Field, field_validator

from eigendex_ros.config import Settings, load

ROBOT_IN_FILE_FRAME_M = (0.0, 0.8, 0.0)  # The files' axes are the robot's; their origin is not.
MAX_WAYPOINTS = 20_000


def check_pose(pose: tuple[float, ...]) -> tuple[float, ...]:
    if len(pose) != 7:
        raise ValueError(f"expected x y z qx qy qz qw, got {len(pose)} numbers")
    if not 0.99 < (length := float(np.linalg.norm(pose[3:]))) < 1.01:
        raise ValueError(f"expected a unit quaternion, got one of length {length:.3g}")
    return pose


Pose = Annotated[tuple[float, ...], AfterValidator(check_pose)]


class Trajectory(Settings):
    """Poses of the tool in the robot frame."""

    start_pose: Pose  # Where it lies on the table.
    goals: tuple[Pose, ...] = Field(max_length=MAX_WAYPOINTS)

    @field_validator("goals")
    @classmethod
    def _not_empty(cls, goals: tuple[Pose, ...]) -> tuple[Pose, ...]:
        if not goals:
            raise ValueError("the trajectory is empty; expected at least one waypoint")
        return goals


class _File(Trajectory):
    model_config = ConfigDict(extra="ignore")


def load_trajectory(path: Path) -> Trajectory:
    """Reads a DexToolBench JSON file, and moves it into the robot frame."""
    file = load(_File, path)
    poses = np.array([file.start_pose, *file.goals])
    poses[:, :3] -= ROBOT_IN_FILE_FRAME_M
    poses[:, 3:] /= np.linalg.norm(poses[:, 3:], axis=1, keepdims=True)
    start, *goals = map(tuple, poses.tolist())
    return Trajectory(start_pose=start, goals=tuple(goals))


def encode_trajectory(trajectory: Trajectory) -> bytes:
    """A DexToolBench JSON file, with one waypoint on each line."""
    poses = np.array([trajectory.start_pose, *trajectory.goals])
    poses[:, :3] += ROBOT_IN_FILE_FRAME_M
    start, *goals = (json.dumps(pose) for pose in poses.round(5).tolist())
    rows = ",\n".join(goals)
    return f'{{"start_pose": {start}, "goals": [\n{rows}\n]}}\n'.encode()
