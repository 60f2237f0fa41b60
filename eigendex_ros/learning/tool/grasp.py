"""The numbers that describe the teacher's two grasps.

The hand frame is that of `left_hand_C_MC`: z along the fingers, x out of the palm.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eigendex_ros.config import Settings, Vector3
from eigendex_ros.geometry import quat_from_rotvec, quat_multiply
from eigendex_ros.learning.tool.arm import HAND
from eigendex_ros.policy.contract import Contract

_PALM_DOWN = np.array([0.5, 0.5, -0.5, 0.5])  # Fingers away from the base, thumb towards -x.


class Posture(Settings):
    thumb_rad: tuple[float, float, float, float, float]
    knuckles_rad: tuple[float, float]  # MCP flexion of index and pinky; the others lie between.
    spread_rad: tuple[float, float]  # MCP abduction, likewise.
    pip_rad: float
    dip_rad: float

    def joints_rad(self) -> np.ndarray:
        """The 22 hand joints in the contract's order."""
        first, last = np.transpose([self.knuckles_rad, self.spread_rad])
        pairs = np.linspace(first, last, 4)
        index, middle, ring, pinky = ([*pair, self.pip_rad, self.dip_rad] for pair in pairs)
        return np.array([*self.thumb_rad, *index, *middle, *ring, 0.0, *pinky])


class Grasp(Settings):
    opened: Posture
    closed: Posture  # Targets: the handle stops the fingers short of them.
    point_m: tuple[float, float]  # x and z, in the hand frame, of where the handle goes.
    towards_head_m: float  # From the tool's origin.
    sink: float  # How much of the room under a raised handle the hand uses to reach around it.
    tilt_rad: Vector3  # Yaw, pitch and roll of the hand, from palm down and square to the handle.
    closing_lead: float  # The command leads the closure by this much.


class Grasps(Settings):
    low: Grasp  # Fingertips, for a handle on the table.
    raised: Grasp  # Around a handle that the tool's head holds in the air.


@dataclass(frozen=True)
class GraspBatch:
    """One grasp for each row, or one for all, as arrays."""

    open_rad: np.ndarray
    stroke_rad: np.ndarray  # From open to closed.
    point_m: np.ndarray
    towards_head_m: np.ndarray
    sink: np.ndarray
    hand_quat: np.ndarray
    closing_lead: np.ndarray

    @classmethod
    def of(cls, contract: Contract, grasps: Sequence[Grasp]) -> "GraspBatch":
        limits_rad = contract.lower_rad[HAND], contract.upper_rad[HAND]
        open_rad = np.clip([grasp.opened.joints_rad() for grasp in grasps], *limits_rad)
        closed_rad = np.clip([grasp.closed.joints_rad() for grasp in grasps], *limits_rad)
        yaw, pitch, roll = np.array([grasp.tilt_rad for grasp in grasps]).T[..., None]
        hand_quat = _PALM_DOWN
        for rotvec_rad in (roll * (0, 1, 0), pitch * (1, 0, 0), yaw * (0, 0, 1)):
            hand_quat = quat_multiply(quat_from_rotvec(rotvec_rad), hand_quat)
        return cls(
            open_rad=open_rad,
            stroke_rad=closed_rad - open_rad,
            point_m=np.array([(grasp.point_m[0], 0, grasp.point_m[1]) for grasp in grasps]),
            towards_head_m=np.array([[grasp.towards_head_m] for grasp in grasps]),
            sink=np.array([[grasp.sink] for grasp in grasps]),
            hand_quat=hand_quat,
            closing_lead=np.array([[grasp.closing_lead] for grasp in grasps]),
        )

    def unless(self, rows: np.ndarray, other: "GraspBatch") -> "GraspBatch":
        """This grasp, but the other one in the rows marked True."""
        pairs = zip(vars(other).values(), vars(self).values(), strict=True)
        return GraspBatch(*(np.where(rows[:, None], *pair) for pair in pairs))

    def closure(self, hand_rad: np.ndarray) -> np.ndarray:
        """0 when open and 1 when closed."""
        return ((hand_rad - self.open_rad) * self.stroke_rad).sum(-1) / (self.stroke_rad**2).sum(-1)

    def posture_rad(self, closure: np.ndarray) -> np.ndarray:
        return self.open_rad + closure[:, None] * self.stroke_rad

    def distance_rad(self, hand_rad: np.ndarray) -> np.ndarray:
        """From the nearest posture between open and closed."""
        nearest_rad = self.posture_rad(np.clip(self.closure(hand_rad), 0, 1))
        return np.linalg.norm(hand_rad - nearest_rad, axis=-1)
