"""A trial's shapes and rules, as the page draws them."""

import threading
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from eigendex_ros.robot import Kinematics, load_robot
from eigendex_ros.shapes import Box
from eigendex_ros.sim.drawing import robot_parts
from eigendex_ros.trials.task import Task, ToolTask

_MAX_DRAWN_WAYPOINTS = 200
_LEVEL = (0, 0, 0, 1)
# Red, green and blue on +x, +y and +z, and their opposites: a plain cube shows no orientation.
_FACE_RGB = (
    ((0.87, 0.22, 0.2), (0.2, 0.75, 0.8)),
    ((0.22, 0.68, 0.3), (0.72, 0.35, 0.78)),
    ((0.2, 0.4, 0.88), (0.97, 0.8, 0.2)),
)


@dataclass(frozen=True)
class _Shape:
    shape: str
    pose: ArrayLike
    size_m: ArrayLike
    rgb: ArrayLike


class Scene:
    def __init__(self, trial_id: str, task: Task, joint_names: tuple[str, ...]) -> None:
        self.trial_id, self._task = trial_id, task
        self._kinematics = Kinematics(load_robot(task.robot), joint_names)
        self._lock = threading.Lock()

    def link_poses(self, q_rad: np.ndarray) -> np.ndarray:
        with self._lock:
            return self._kinematics.link_poses(q_rad[None])[0]

    def describe(self) -> dict[str, Any]:
        task = self._task
        common = {
            "id": self.trial_id,
            "kind": task.kind,
            "task": task.name,
            "object_name": task.body.name,
            "time_limit_s": task.rules.time_limit_s,
            "robot": robot_parts(self._kinematics.robot),
            "furniture": _shapes(task.furniture),
        }
        if isinstance(task, ToolTask):
            goals = task.trajectory.goals
            every = -(-len(goals) // _MAX_DRAWN_WAYPOINTS)
            return common | {
                "body": _shapes(task.body.boxes),
                "tolerance": task.rules.tolerance_m,
                "waypoints": len(goals),
                "path": [(index, goals[index][:3]) for index in range(0, len(goals), every)],
                "center_m": task.trajectory.start_pose[:3],
            }
        return common | {
            "body": _shapes(task.body.boxes) + _cube_faces(task.cube.size_m),
            "tolerance": task.rules.tolerance_rad,
            "waypoints": None,
            "path": [],
            "center_m": task.goal_position_m,
        }


def _shapes(boxes: Iterable[Box]) -> list[_Shape]:
    return [_Shape("box", (*box.center_m, *_LEVEL), box.size_m, box.rgb) for box in boxes]


def _cube_faces(size_m: float) -> list[_Shape]:
    return [
        _Shape("box", (*(sign * axis * size_m / 2), *_LEVEL), (0.8 - 0.79 * axis) * size_m, rgb)
        for axis, pair in zip(np.eye(3), _FACE_RGB, strict=True)
        for sign, rgb in zip((1, -1), pair, strict=True)
    ]
