"""Refuses a trajectory that the robot cannot possibly follow."""

import numpy as np

from eigendex_ros.errors import InputError
from eigendex_ros.robot import Robot, load_robot
from eigendex_ros.trials.task import ToolTask
from eigendex_ros.trials.trajectory import ROBOT_IN_FILE_FRAME_M

_MAX_START_HEIGHT_M = 0.25
_FRAME_HINT = f"trajectory files are in metres, with the robot's base at {ROBOT_IN_FILE_FRAME_M}"


def check_reach(task: ToolTask, source: object) -> None:
    """Checks positions only: a waypoint that passes may still need an impossible wrist angle."""
    shoulder_m, reach_m = _workspace(load_robot(task.robot))
    points_m = np.array([task.trajectory.start_pose, *task.trajectory.goals])[:, :3]
    tolerance_m = task.rules.tolerance_m

    def refuse(wrong: np.ndarray, problem: str) -> None:
        if wrong.any():
            index = int(wrong.argmax())
            name = f"waypoint {index}" if index else "start_pose"
            in_file_m = (points_m[index] + ROBOT_IN_FILE_FRAME_M).round(3).tolist()
            raise InputError(f"{source}: {name} at {in_file_m} is {problem}; {_FRAME_HINT}")

    too_far = np.linalg.norm(points_m - shoulder_m, axis=1) > reach_m + tolerance_m
    refuse(too_far, f"out of reach: over {reach_m:.2f} m from the arm's shoulder")
    refuse(
        points_m[:, 2] < task.rules.drop_below_m, "out of reach: so low that it counts as a drop"
    )
    for box in task.furniture:
        depth_m = (np.array(box.size_m) / 2 - np.abs(points_m - box.center_m)).min(axis=1)
        refuse(depth_m > tolerance_m, f"out of reach: inside the {box.name}")
    over = np.abs(points_m[:, :2] - task.table.center_m[:2]) < np.array(task.table.size_m[:2]) / 2
    over_table, height_m = over.all(axis=1), points_m[:, 2] - task.table_top_m
    refuse(over_table & (height_m < -tolerance_m), "out of reach: under the table's top")
    refuse(~over_table[:1] | (height_m[:1] > _MAX_START_HEIGHT_M), "not on the table")


def _workspace(robot: Robot) -> tuple[np.ndarray, float]:
    """The second joint's position, and the length from there to the furthest fingertip."""
    model, shoulder = robot.model, robot.model.jnt_bodyid[1]
    length_m = np.zeros(model.nbody)
    for body in range(shoulder + 1, model.nbody):
        length_m[body] = length_m[model.body_parentid[body]] + np.linalg.norm(model.body_pos[body])
    tips_m = length_m[model.site_bodyid] + np.linalg.norm(model.site_pos, axis=1)
    return model.body_pos[: shoulder + 1].sum(axis=0), float(tips_m.max())
