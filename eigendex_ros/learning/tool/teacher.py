"""A scripted tool user: line up over the handle, close, then carry the tool to each goal.

It keeps no state. The hand's previous targets, which the policy also sees, say which grasp is in
use and how far it has come, so a network without memory can copy it. If the tool is lost, the hand
opens and tries again.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eigendex_ros.geometry import (
    keypoints,
    quat_difference,
    quat_from_rotvec,
    quat_multiply,
    quat_to_matrix,
    quat_to_rotvec,
    transform_points,
)
from eigendex_ros.learning.tool.arm import ARM, HAND, TABLE_TOP_M, ArmSolver, ArmState
from eigendex_ros.learning.tool.grasp import GraspBatch, Grasps
from eigendex_ros.policy.contract import Contract
from eigendex_ros.policy.signals import Signals
from eigendex_ros.robot import load_robot
from eigendex_ros.trials.goal_distance import GOAL_BOX_M

HAND_LINK = "left_hand_C_MC"
RAISED_ABOVE_M = TABLE_TOP_M + 0.032  # The fingers then fit under the handle.

_HYSTERESIS_M = 0.005
_METRES_PER_RAD = 0.1  # Weighs the hand's rotation against its position.
_EVEN_WEIGHT_M = 0.005
_MAX_LEAD_RAD = 0.055  # Of a target over its joint, so that a blocked arm pushes only gently.
_GAIN_PER_RAD = 30.0
_HOVER_M = 0.1
_SLOW_LEAD = 0.025  # As `Grasp.closing_lead`.
_MAX_SINK_ROOM_M = 0.04


@dataclass(frozen=True)
class Advice:
    action: np.ndarray  # (batch, 29)
    approach_error_m: np.ndarray  # How far the hand is from its place on the handle.
    closure: np.ndarray  # Of the hand's targets: 0 open, 1 closed.
    carrying: np.ndarray  # True once the hand has closed with the tool in reach.


class Teacher:
    def __init__(self, contract: Contract, grasps: Sequence[Grasps]) -> None:
        """Takes one pair of grasps for all rows, or one for each."""
        self._low = GraspBatch.of(contract, [pair.low for pair in grasps])
        self._raised = GraspBatch.of(contract, [pair.raised for pair in grasps])
        self._solver = ArmSolver(contract)
        self.hand_link = load_robot(contract.robot).link_index(HAND_LINK)
        self._lower_rad, self._upper_rad = contract.lower_rad[HAND], contract.upper_rad[HAND]

    def advise(self, signals: Signals, head_m: np.ndarray) -> Advice:
        """`head_m` is (batch, 8, 3): the corners of the tool's head, unseen by the policy."""
        hand_pose, tool_pose = signals.link_poses[:, self.hand_link], signals.object_pose
        hand_rad = signals.previous_target_rad[:, HAND]
        raised = self._raised.distance_rad(hand_rad) < self._low.distance_rad(hand_rad)
        grasp = self._low.unless(raised, self._raised)
        closure = grasp.closure(hand_rad)
        shift_m = _approach_error(grasp, tool_pose, hand_pose)[:, :3]
        near = _ramp(np.linalg.norm(shift_m, axis=-1), 0.075, 0.06)
        # With the tool in reach, a closing hand first stops the arm, and later lets it carry.
        latch, carry = near * _ramp(closure, 0.15, 0.3), near * _ramp(closure, 0.75, 0.85)
        carrying = carry > 1 - latch

        has_room = tool_pose[:, 2] > RAISED_ABOVE_M + np.where(raised, -1, 1) * _HYSTERESIS_M
        grasp = self._low.unless(np.where(latch > 0, raised, has_room), self._raised)
        approach_m = _approach_error(grasp, tool_pose, hand_pose)
        approach_error_m = np.linalg.norm(approach_m, axis=-1)
        closing = np.maximum(_ramp(approach_error_m, 0.02, 0.008), latch)
        # A wide head may stop the hand just short of its place; it then closes slowly there.
        begun = near * _ramp(closure, 0.05, 0.12)
        almost = np.maximum(_ramp(approach_error_m, 0.045, 0.033), begun)
        quickly = closing * (closure + grasp.closing_lead[:, 0])
        wanted = np.clip(np.maximum(quickly, almost * (closure + _SLOW_LEAD)), 0, 1)
        hand_rad = grasp.posture_rad(wanted)
        hand_action = 2 * (hand_rad - self._lower_rad) / (self._upper_rad - self._lower_rad) - 1

        arm, q_rad = ArmState(signals.link_poses[:, self._solver.links]), signals.q_rad[:, ARM]
        point_m = transform_points(hand_pose, grasp.point_m[:, None])
        loaded = carrying[:, None, None]
        problem = np.where(loaded, _track(arm, signals), _reach(arm, point_m, approach_m, closure))
        carried_m = np.where(loaded, transform_points(tool_pose, head_m), point_m)
        motion_rad = _limit(self._solver.solve(arm, q_rad, problem, carried_m), _MAX_LEAD_RAD)
        motion_rad *= np.maximum(carry, 1 - latch)[:, None]
        # Motion that is commanded but not yet made counts as done: a lagging arm cannot overshoot.
        lead_rad = signals.previous_target_rad[:, ARM] - q_rad
        arm_action = _limit(_GAIN_PER_RAD * (motion_rad - lead_rad), 1.0)
        return Advice(np.hstack([arm_action, hand_action]), approach_error_m, closure, carrying)


def _approach_error(grasp: GraspBatch, tool_pose: np.ndarray, hand_pose: np.ndarray) -> np.ndarray:
    """(batch, 6): shift, then weighted turn. The tool's roll and its heading's sign are free."""
    handle = quat_to_matrix(tool_pose[:, 3:])[..., 0]
    target_m = tool_pose[:, :3] + grasp.towards_head_m * handle
    target_m[:, 2:] -= grasp.sink * np.clip(target_m[:, 2:] - TABLE_TOP_M, 0, _MAX_SINK_ROOM_M)
    point_m = transform_points(hand_pose, grasp.point_m[:, None])[:, 0]
    turn = quat_from_rotvec(heading_rad(handle)[:, None] * (0, 0, 1))
    target_quat = quat_multiply(turn, grasp.hand_quat)
    turn_rad = quat_to_rotvec(quat_difference(target_quat, hand_pose[:, 3:]))
    return np.hstack([target_m - point_m, _METRES_PER_RAD * turn_rad])


def _reach(
    arm: ArmState, point_m: np.ndarray, approach_m: np.ndarray, closure: np.ndarray
) -> np.ndarray:
    """The solver's problem that lowers the hand to the handle, once it is open and lined up."""
    problem = np.zeros((len(point_m), 12, 8))
    problem[:, :3, :-1] = arm.jacobian(point_m)[:, 0]
    problem[:, 3:6, :-1] = _METRES_PER_RAD * arm.axes.swapaxes(1, 2)
    problem[:, :6, -1] = approach_m
    misaligned_m = np.linalg.norm(np.delete(approach_m, 2, axis=1), axis=-1)
    unready = np.maximum(_ramp(misaligned_m, 0.012, 0.062), _ramp(closure, 0.2, 0.4))
    problem[:, 2, -1] += _HOVER_M * unready
    return problem


def _track(arm: ArmState, signals: Signals) -> np.ndarray:
    """The problem in the goal rule's own keypoints, which leave roll about the handle loose."""
    tool_m = keypoints(signals.object_pose, GOAL_BOX_M)
    error_m = (keypoints(signals.goal_pose, GOAL_BOX_M) - tool_m)[..., None]
    # The rule judges the worst keypoint, so that one weighs most.
    weights = np.linalg.norm(error_m, axis=2, keepdims=True) + _EVEN_WEIGHT_M
    weights /= np.linalg.norm(weights, axis=1, keepdims=True)
    return (weights * np.concatenate([arm.jacobian(tool_m), error_m], axis=-1)).reshape(-1, 12, 8)


def heading_rad(handle: np.ndarray) -> np.ndarray:
    """The turn about the vertical, within 90 degrees, from the x axis to the handle's line."""
    return (np.arctan2(handle[..., 1], handle[..., 0]) + np.pi / 2) % np.pi - np.pi / 2


def _ramp(value: np.ndarray, zero_at: float, one_at: float) -> np.ndarray:
    return np.clip((value - zero_at) / (one_at - zero_at), 0, 1)


def _limit(vector: np.ndarray, largest: float) -> np.ndarray:
    """Shortened, not clipped, so that the direction stays."""
    return vector / np.maximum(np.abs(vector).max(-1, keepdims=True) / largest, 1)
