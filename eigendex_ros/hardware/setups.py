"""What is known of each robot beyond its model: its arm's ratings and its training table."""

from dataclasses import dataclass

import numpy as np

from eigendex_ros.config import Settings, Vector3
from eigendex_ros.geometry import quat_from_rotvec, quat_multiply
from eigendex_ros.shapes import Box

PAPER_TABLE = Box(
    name="table", center_m=(0, -0.8, 0.38), size_m=(0.475, 0.4, 0.3), rgb=(0.82, 0.62, 0.42)
)


class Placement(Settings):
    """A frame in its parent. The angles are roll, pitch and yaw about fixed axes, as in URDF."""

    position_m: Vector3 = (0.0, 0.0, 0.0)
    rpy_deg: Vector3 = (0.0, 0.0, 0.0)

    @property
    def pose(self) -> np.ndarray:
        roll, pitch, yaw = quat_from_rotvec(np.diag(np.radians(self.rpy_deg)))
        return np.concatenate([self.position_m, quat_multiply(yaw, quat_multiply(pitch, roll))])


@dataclass(frozen=True)
class Arm:
    joint_names: tuple[str, ...]
    palm_link: str
    rated_speed_rad_s: tuple[float, ...]
    external_torque_nm: tuple[float, ...]  # The guard's default.
    table: Box  # In the robot frame, as the policies were trained.


ARMS = {
    "iiwa14-sharpa": Arm(
        joint_names=tuple(f"iiwa14_joint_{i}" for i in range(1, 8)),
        palm_link="left_hand_C_MC",
        rated_speed_rad_s=(1.484, 1.484, 1.745, 1.309, 2.269, 2.356, 2.356),
        external_torque_nm=(40, 40, 30, 30, 15, 15, 8),  # About 50 N at the hand.
        table=PAPER_TABLE,
    )
}


def arm_joints(robot: str) -> tuple[str, ...]:
    return ARMS[robot].joint_names if robot in ARMS else ()
