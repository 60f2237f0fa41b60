"""Differential inverse kinematics of the iiwa14, clear of its limits and of the table. Batched."""

import numpy as np

from eigendex_ros.geometry import quat_to_matrix
from eigendex_ros.policy.action import ActionRule
from eigendex_ros.policy.contract import Contract
from eigendex_ros.robot import load_robot
from eigendex_ros.trials.task import PAPER_TABLE

ARM_JOINTS = 7
ARM, HAND = slice(ARM_JOINTS), slice(ARM_JOINTS, None)
TABLE_TOP_M = PAPER_TABLE.center_m[2] + PAPER_TABLE.size_m[2] / 2

_DAMPING_M, _POSTURE_M = 0.03, 0.004  # What a radian of motion, or away from home, costs.
_ELBOW, _WRIST = 3, 5
_ELBOW_BEND_RAD = 0.25  # A straight elbow is singular, and may fold the other way.
_LIMIT_WEIGHT_M, _CLEARANCE_WEIGHT = 1.0, 3.0
_CLEARANCE_M = 0.068 + 0.018  # The forearm's radius and a gap.
_ALONG_FOREARM = np.linspace(0, 1, 9)[:, None]
_MAX_ERROR_M = 0.08  # Beyond this the Jacobian no longer describes the way there.
_MAX_SOLVES = 8


class ArmState:
    """The joints' axes and origins, (batch, 7, 3) in the robot frame."""

    def __init__(self, arm_link_poses: np.ndarray) -> None:
        self.axes = quat_to_matrix(arm_link_poses[..., 3:])[..., 2]
        self.origins_m = arm_link_poses[..., :3]

    def jacobian(self, points_m: np.ndarray) -> np.ndarray:
        """(batch, n, 3, 7) for (batch, n, 3) points that are fixed to the flange."""
        lever_m = points_m[:, :, None] - self.origins_m[:, None]
        return np.cross(self.axes[:, None], lever_m).swapaxes(-1, -2)


class ArmSolver:
    def __init__(self, contract: Contract) -> None:
        robot, rule = load_robot(contract.robot), ActionRule(contract)
        self.links = [robot.link_index(f"iiwa14_link_{i + 1}") for i in range(ARM_JOINTS)]
        self._home_rad = contract.start_rad[ARM]
        self._lower_rad, self._upper_rad = rule.lower_target_rad[ARM], rule.upper_target_rad[ARM]
        self._lower_rad[_ELBOW] = _ELBOW_BEND_RAD

    def solve(
        self, arm: ArmState, q_rad: np.ndarray, problem: np.ndarray, carried_m: np.ndarray
    ) -> np.ndarray:
        """The joint motion x that best gives J x = e, under soft constraints.

        `problem` is (batch, rows, 8): the Jacobian J, and beside it the error e in metres.
        `carried_m` is (batch, n, 3): points that move with the hand, and must stay above the table.
        """
        jacobian, error_m = problem[..., :-1], problem[..., -1:]
        error_m = error_m / np.maximum(
            np.linalg.norm(error_m, axis=1, keepdims=True) / _MAX_ERROR_M, 1
        )
        transposed = jacobian.swapaxes(1, 2)
        hessian = transposed @ jacobian + (_DAMPING_M**2 + _POSTURE_M**2) * np.eye(ARM_JOINTS)
        gradient = transposed @ error_m
        gradient += _POSTURE_M**2 * (self._home_rad - q_rad)[..., None]
        rows, floors = self._constraints(arm, q_rad, carried_m)
        active = np.zeros(floors.shape, dtype=bool)
        for _ in range(_MAX_SOLVES):
            pushing = (rows * active).swapaxes(1, 2)
            motion_rad = np.linalg.solve(hessian + pushing @ rows, gradient + pushing @ floors)
            active, assumed = rows @ motion_rad < floors, active
            if (active == assumed).all():
                break
        return motion_rad[..., 0]

    def _constraints(
        self, arm: ArmState, q_rad: np.ndarray, carried_m: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Weighted inequalities: rows x >= floors."""
        elbow_m, wrist_m = arm.origins_m[:, None, _ELBOW], arm.origins_m[:, None, _WRIST]
        forearm_m = elbow_m + _ALONG_FOREARM * (wrist_m - elbow_m)
        points_m = np.concatenate([forearm_m, arm.origins_m[:, -1:]], axis=1)
        jacobian = arm.jacobian(points_m)
        jacobian[:, :-1, :, _WRIST:] = 0
        from_center_m, half_m = points_m - PAPER_TABLE.center_m, np.divide(PAPER_TABLE.size_m, 2)
        outward_m = from_center_m - np.clip(from_center_m, -half_m, half_m)
        distance_m = np.linalg.norm(outward_m, axis=-1, keepdims=True) + 1e-9
        away = ((outward_m / distance_m)[:, :, None] @ jacobian)[:, :, 0]
        upward = arm.jacobian(carried_m)[:, :, 2]

        joints = np.broadcast_to(_LIMIT_WEIGHT_M * np.eye(ARM_JOINTS), (len(q_rad), 7, 7))
        floors = [
            _LIMIT_WEIGHT_M * (self._lower_rad - q_rad),
            _LIMIT_WEIGHT_M * (q_rad - self._upper_rad),
            _CLEARANCE_WEIGHT * (_CLEARANCE_M - distance_m[..., 0]),
            _CLEARANCE_WEIGHT * (TABLE_TOP_M - carried_m[..., 2]),
        ]
        rows = np.concatenate(
            [joints, -joints, _CLEARANCE_WEIGHT * away, _CLEARANCE_WEIGHT * upward], axis=1
        )
        return rows, np.concatenate(floors, axis=1)[..., None]
