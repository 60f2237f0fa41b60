"""Generated handle-and-head tools, and the ways in which a tool may lie on the table."""

import numpy as np

from eigendex_ros.geometry import perturb_pose, transform_points
from eigendex_ros.learning.tool.arm import TABLE_TOP_M
from eigendex_ros.shapes import Box
from eigendex_ros.trials.task import Tool

_START_LOW_M, _START_HIGH_M = (-0.14, -0.86, 0.0), (0.2, -0.66, 0.0)
_START_YAW_RAD = np.radians(45)
_HEAD_TOWARDS_X = 0.25  # The share of starts with the head on the pinky's side.
_MAX_BALANCE_X_M = 0.2  # Farther out, a tool tips off the table.
_DROP_GAP_M = 0.002


def draw_tool(rng: np.random.Generator) -> Tool:
    """Anything from a marker to a mallet or a hand brush: 15 to 140 g, 10 to 45 cm."""
    width_m = rng.uniform(0.014, 0.038)
    thickness_m = width_m * min(np.exp(rng.normal(-0.15, 0.45)), 0.052 / width_m)
    butt_m, neck_m = rng.uniform(0.025, 0.1), rng.uniform(0.075, 0.19)
    handle = Box(
        name="handle",
        center_m=((neck_m - butt_m) / 2, 0, 0),
        size_m=(butt_m + neck_m, width_m, thickness_m),
        mass_kg=rng.uniform(0.015, 0.08),
    )
    grasp_box_m = (min(rng.uniform(0.065, 0.26), butt_m + neck_m + 0.03), width_m, thickness_m)
    if rng.random() < 0.3:
        return Tool(name="stick", grasp_box_m=grasp_box_m, boxes=(handle,))
    size_m = rng.uniform((0.03, 0.03, 0.01), (0.16, 0.14, 0.08))
    y_m, z_m = rng.uniform(-1, 1, 2) * (0.1, 0.4) * size_m[1:]
    head = Box(
        name="head",
        center_m=(neck_m + size_m[0] / 2, y_m, z_m),
        size_m=tuple(size_m),
        mass_kg=rng.uniform(0.01, 0.06),
    )
    return Tool(name="handle and head", grasp_box_m=grasp_box_m, boxes=(handle, head))


def draw_start_pose(rng: np.random.Generator, tool: Tool) -> np.ndarray:
    """Just above the table, across the robot's reach, on any side that leaves the handle free."""
    over_handle = [box for box in tool.boxes if abs(box.center_m[0]) < box.size_m[0] / 2]
    centers_m = np.array([box.center_m for box in over_handle]).reshape(-1, 3)
    level = np.array([0.0, 0, 0, 0, 0, 0, 1])
    for quarter in rng.choice(4, 4, replace=False, p=(0.35, 0.15, 0.35, 0.15)):
        pose = perturb_pose(level, (0, 0, 0), (quarter * np.pi / 2, 0, 0))
        _, y_m, z_m = transform_points(pose, centers_m).T
        if (np.abs(y_m) < 0.01).all() and (z_m < 0.01).all():
            break
    yaw_rad = rng.triangular(-_START_YAW_RAD, 0, _START_YAW_RAD)
    yaw_rad += np.pi * (rng.random() > _HEAD_TOWARDS_X)
    pose = perturb_pose(pose, rng.uniform(_START_LOW_M, _START_HIGH_M), (0, 0, yaw_rad))
    farthest_m = transform_points(pose, np.array([box.center_m for box in tool.boxes]))[:, 0]
    pose[0] -= max(farthest_m.max() - _MAX_BALANCE_X_M, 0) + min(
        farthest_m.min() + _MAX_BALANCE_X_M, 0
    )
    pose[2] += height_to_clear_m(pose, tool.corners_m()) + _DROP_GAP_M
    return pose


def height_to_clear_m(pose: np.ndarray, corners_m: np.ndarray) -> np.ndarray:
    """How far each pose must rise for all corners to be at or above the table top."""
    return np.maximum(TABLE_TOP_M - transform_points(pose, corners_m)[..., 2].min(-1), 0)
