"""Task files: the object, its scene, where it starts, and the rules. All in the robot frame."""

from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, ValidationInfo, field_validator

from eigendex_ros.config import (
    Settings,
    Vector3,
    beside_source,
    find,
    lookup,
    may_read,
    read_document,
    validate,
)
from eigendex_ros.errors import InputError
from eigendex_ros.geometry import perturb_pose, transform_points
from eigendex_ros.hardware.setups import PAPER_TABLE
from eigendex_ros.robot import OwnHand, RobotName
from eigendex_ros.shapes import Body, Box, Size3
from eigendex_ros.trials.trajectory import Trajectory, load_trajectory

_DROP_GAP_M = 0.002


class Tool(Body):
    """Its origin is in the grasp box on the handle, with x along the handle."""

    grasp_box_m: Size3


class ToolRules(Settings):
    tolerance_m: PositiveFloat = 0.03  # The radius itself: 1.5 times upstream's threshold.
    success_steps: int = Field(default=1, ge=1)
    stuck_s: PositiveFloat = 60.0
    time_limit_s: PositiveFloat = 300.0
    drop_below_m: float = 0.1


class ToolTask(Settings):
    format_version: int = 1
    kind: Literal["tool"] = "tool"
    name: str
    robot: RobotName = "iiwa14-sharpa"
    tool: Tool
    table: Box = PAPER_TABLE
    fixtures: tuple[Box, ...] = Field(default=(), max_length=256)
    trajectory: Trajectory  # In a task file: the path of a DexToolBench JSON file.
    rules: ToolRules = ToolRules()
    start_jitter_m: NonNegativeFloat = 0.03
    start_jitter_rad: NonNegativeFloat = float(np.radians(20))

    @field_validator("trajectory", mode="before")
    @classmethod
    def _read_trajectory(cls, value: Any, info: ValidationInfo) -> Any:
        if isinstance(value, str) and may_read(info):
            return load_trajectory(beside_source(Path(value), info))
        return value

    @property
    def body(self) -> Body:
        return self.tool

    @property
    def furniture(self) -> tuple[Box, ...]:
        return (self.table, *self.fixtures)

    @property
    def table_top_m(self) -> float:
        return self.table.center_m[2] + self.table.size_m[2] / 2

    def draw_start_pose(self, rng: np.random.Generator) -> np.ndarray:
        """The trajectory's start, moved and turned on the table, and just clear of it."""
        x_m, y_m = rng.uniform(-self.start_jitter_m, self.start_jitter_m, 2)
        yaw_rad = rng.uniform(-self.start_jitter_rad, self.start_jitter_rad)
        pose = perturb_pose(np.array(self.trajectory.start_pose), (x_m, y_m, 0), (0, 0, yaw_rad))
        lowest_m = transform_points(pose, self.tool.corners_m())[:, 2].min()
        pose[2] += max(0.0, self.table_top_m + _DROP_GAP_M - lowest_m)
        return pose


class Cube(Settings):
    size_m: float = Field(gt=0.01, lt=0.2)
    mass_kg: PositiveFloat
    friction: PositiveFloat


class CubeRules(Settings):
    tolerance_rad: float = Field(default=0.4, gt=0, lt=np.pi)
    stuck_s: PositiveFloat = 80.0
    time_limit_s: PositiveFloat = 120.0
    drop_below_m: float | None = None
    drop_distance_m: PositiveFloat = 0.2  # From the robot frame's origin.


class CubeTask(Settings):
    format_version: int = 1
    kind: Literal["cube"] = "cube"
    name: str
    robot: RobotName
    cube: Cube
    start_position_m: Vector3
    goal_position_m: Vector3
    rules: CubeRules = CubeRules()
    start_jitter_m: NonNegativeFloat = 0.005

    @property
    def body(self) -> Body:
        size_m = (self.cube.size_m,) * 3
        box = Box(name="cube", size_m=size_m, mass_kg=self.cube.mass_kg, rgb=(0.95, 0.95, 0.95))
        return Body(name="cube", boxes=(box,), friction=self.cube.friction)

    @property
    def furniture(self) -> tuple[Box, ...]:
        return ()

    def draw_start_pose(self, rng: np.random.Generator) -> np.ndarray:
        """Above the palm, with a random face up and a random turn about the vertical."""
        x_m, y_m = rng.uniform(-self.start_jitter_m, self.start_jitter_m, 2)
        quarter_turns = [(0, 0, 0), (1, 0, 0), (2, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)]
        level = np.array([*self.start_position_m, 0, 0, 0, 1])
        face_up = perturb_pose(level, (x_m, y_m, 0), rng.choice(quarter_turns) * np.pi / 2)
        return perturb_pose(face_up, (0, 0, 0), (0, 0, rng.uniform(-np.pi, np.pi)))


Task = ToolTask | CubeTask


def task_for(robot: str) -> str:
    """The name of the robot's default task."""
    if isinstance(robot, OwnHand):
        raise InputError(f"{robot} has no default task; name its task file")
    return "hammering" if robot == "iiwa14-sharpa" else f"cube-{robot}"


def load_task(name_or_path: str | Path) -> Task:
    """A shipped task by name, or a task file. Raises InputError."""
    path = find("tasks", name_or_path)
    document = read_document(path)
    is_cube = lookup(document, "cube") is not None
    return validate(CubeTask, document, path) if is_cube else validate(ToolTask, document, path)
