"""Where the simulated cameras stand."""

import numpy as np

from eigendex_ros.config import Vector3
from eigendex_ros.perception.camera import Camera, Intrinsics
from eigendex_ros.robot import Kinematics, load_robot

RATE_HZ = 30
D435_COLOR = Intrinsics(width=640, height=480, fx=607, fy=607, cx=319.5, cy=239.5)
# For each robot, the position of each camera and the point that it looks at.
_PLACES: dict[str, dict[str, tuple[Vector3, Vector3]]] = {
    "iiwa14-sharpa": {"camera": ((-0.3, -1.5, 1.0), (0.03, -0.78, 0.69))},
    "allegro": {"camera": ((-0.07, -0.14, 0.37), (0.06, 0.01, 0.03))},
    "leap": {"camera": ((0.0, -0.14, 0.38), (0.11, 0.0, 0.02))},
}


def look_at(position_m: Vector3, target_m: Vector3) -> np.ndarray:
    """T_robot_camera for an upright camera."""
    forward = np.subtract(target_m, position_m)
    right = np.cross(forward, (0, 0, 1))
    axes = np.column_stack([right, np.cross(forward, right), forward])
    T = np.eye(4)
    T[:3, :3], T[:3, 3] = axes / np.linalg.norm(axes, axis=0), position_m
    return T


def default_cameras(robot: str) -> tuple[Camera, ...]:
    places = _PLACES.get(robot) or _above_hand(robot)
    return tuple(Camera(name, D435_COLOR, look_at(*at)) for name, at in places.items())


def _above_hand(robot: str) -> dict[str, tuple[Vector3, Vector3]]:
    """For a user's hand: the LEAP's view of the middle of its links."""
    hand = load_robot(robot)
    poses = Kinematics(hand, hand.joint_names).link_poses(hand.limits_rad.mean(axis=1)[None])
    middle_m = poses[0, 1:, :3].mean(axis=0)
    return {"camera": (tuple(middle_m + np.subtract(*_PLACES["leap"]["camera"])), tuple(middle_m))}
