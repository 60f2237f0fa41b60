"""The built-in observation terms.

Each function takes the contract and the term's parameters, and returns a `Term`. Packages add
their own under the `eigendex_ros.terms` entry-point group.
"""

from collections.abc import Callable
from itertools import combinations_with_replacement
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from eigendex_ros.config import Vector3
from eigendex_ros.errors import InputError
from eigendex_ros.geometry import (
    WXYZ_FROM_XYZW,
    largest_positive,
    quat_difference,
    quat_to_matrix,
    quat_to_rotvec,
)
from eigendex_ros.policy.contract import Contract, Palm
from eigendex_ros.policy.signals import Signals, Term, link_point_weights
from eigendex_ros.robot import load_robot
from eigendex_ros.samples import joint_order

TERMS: dict[str, Callable[..., Term]] = {}


def _register(factory: Callable[..., Term]) -> Callable[..., Term]:
    TERMS[factory.__name__] = factory
    return factory


@_register
def joint_position(contract: Contract) -> Term:
    return lambda s: s.q_rad


@_register
def joint_position_normalized(contract: Contract) -> Term:
    """-1 at the lower limit and +1 at the upper; not clipped."""
    half_rad = (contract.upper_rad - contract.lower_rad) / 2
    middle_rad = contract.lower_rad + half_rad
    return lambda s: (s.q_rad - middle_rad) / half_rad


@_register
def joint_position_relative(contract: Contract) -> Term:
    default_rad = contract.default_rad
    return lambda s: s.q_rad - default_rad


@_register
def joint_velocity(contract: Contract) -> Term:
    return lambda s: s.qd_rad_s


@_register
def joint_tracking_error(contract: Contract) -> Term:
    return lambda s: s.q_rad - s.previous_target_rad


@_register
def previous_targets(contract: Contract) -> Term:
    return lambda s: s.previous_target_rad


@_register
def previous_action(contract: Contract) -> Term:
    return lambda s: s.previous_action


@_register
def prior_coefficients(contract: Contract) -> Term:
    """The measured posture in the prior's coordinates."""
    if (prior := contract.action.prior) is None:
        raise InputError("needs action.prior")
    columns = joint_order(contract.joint_names, prior.joint_names)
    mean_rad, basis = np.array(prior.mean_rad), np.array(prior.components).T
    return lambda s: (s.q_rad[:, columns] - mean_rad) @ basis


@_register
def palm_position(contract: Contract) -> Term:
    palm, origin_m = _palm_weights(contract), np.array([contract.robot_origin_m])
    return lambda s: s.link_frames.dot(palm) + origin_m


@_register
def palm_orientation(contract: Contract) -> Term:
    link = load_robot(contract.robot).link_index(_palm(contract).link)
    return lambda s: _ordered(contract, _signed(contract, s.link_poses[:, link, 3:]))


@_register
def fingertips_from_palm(
    contract: Contract,
    links: Annotated[list[str], Field(min_length=1)],
    point_m: Vector3 = (0, 0, 0),
) -> Term:
    """A point of each link minus the palm's, in the robot's axes."""
    robot, palm = load_robot(contract.robot), _palm_weights(contract)
    weights = np.hstack([link_point_weights(robot, link, point_m) - palm for link in links])
    return lambda s: s.link_frames.dot(weights)


@_register
def object_position(contract: Contract, origin_m: Vector3 = (0, 0, 0)) -> Term:
    shift_m = np.subtract(contract.robot_origin_m, origin_m)
    return lambda s: s.object_pose[:, :3] + shift_m


@_register
def goal_position(contract: Contract, origin_m: Vector3 = (0, 0, 0)) -> Term:
    shift_m = np.subtract(contract.robot_origin_m, origin_m)
    return lambda s: s.goal_pose[:, :3] + shift_m


@_register
def fixed_goal_position(contract: Contract, position_m: Vector3) -> Term:
    """The one goal position that the policy was trained with, whatever the goal pose says."""
    return lambda s: np.tile(position_m, (len(s.q_rad), 1))


@_register
def object_orientation(contract: Contract) -> Term:
    return lambda s: _ordered(contract, _signed(contract, s.object_pose[:, 3:]))


@_register
def goal_orientation(contract: Contract) -> Term:
    return lambda s: _ordered(contract, _signed(contract, s.goal_pose[:, 3:]))


@_register
def orientation_error(contract: Contract, sign_again: bool = False) -> Term:
    """object * conj(goal), from the signed quaternions. DeXtreme does not sign the product."""

    def error(object_quat: np.ndarray, goal_quat: np.ndarray) -> np.ndarray:
        quat = quat_difference(_signed(contract, object_quat), _signed(contract, goal_quat))
        return _ordered(contract, _signed(contract, quat) if sign_again else quat)

    return lambda s: error(s.object_pose[:, 3:], s.goal_pose[:, 3:])


@_register
def rotation_error_rows(contract: Contract, rows: tuple[Literal[0, 1, 2], ...] = (0, 1, 2)) -> Term:
    """Rows of R_object R_goal^T."""
    return lambda s: quat_to_matrix(quat_difference(s.object_pose[:, 3:], s.goal_pose[:, 3:]))[
        :, rows
    ]


@_register
def turn_to_goal(contract: Contract) -> Term:
    """R_goal R_object^T in the robot's axes, as its unit axis, rotation vector and angle."""

    def term(s: Signals) -> np.ndarray:
        turn_rad = quat_to_rotvec(quat_difference(s.goal_pose[:, 3:], s.object_pose[:, 3:]))
        angle_rad = np.sqrt(np.add.reduce(turn_rad * turn_rad, 1, keepdims=True))
        return np.concatenate([turn_rad / np.maximum(angle_rad, 1e-6), turn_rad, angle_rad], 1)

    return term


@_register
def joint_change(contract: Contract) -> Term:
    """Since the previous tick: a velocity that does not depend on a driver's filter."""
    return lambda s: s.q_rad - s.previous_q_rad


@_register
def object_shift(contract: Contract) -> Term:
    """The object's change of position since the previous tick."""
    return lambda s: s.object_pose[:, :3] - s.previous_object_pose[:, :3]


@_register
def object_turn(contract: Contract) -> Term:
    """The object's rotation since the previous tick, as a rotation vector in the robot's axes."""
    return lambda s: quat_to_rotvec(
        quat_difference(s.object_pose[:, 3:], s.previous_object_pose[:, 3:])
    )


@_register
def cube_symmetry(contract: Contract) -> Term:
    """15 smooth values that are equal for the 24 orientations in which a cube looks the same.

    Each is a monomial of degree four in x, y and z, summed over the cube's three axes.
    """
    factors = np.array(list(combinations_with_replacement(range(3), 4))).T

    def term(s: Signals) -> np.ndarray:
        axes = quat_to_matrix(s.object_pose[:, 3:]).transpose(1, 2, 0)
        return np.add.reduce(np.multiply.reduce(axes.take(factors, 0)), 1).T

    return term


@_register
def keypoints_from_palm(contract: Contract) -> Term:
    palm = _palm_weights(contract)
    return lambda s: s.keypoints_m[0] - s.link_frames.dot(palm)[:, None]


@_register
def keypoints_from_goal(contract: Contract) -> Term:
    """The object's keypoints minus the goal's."""
    return lambda s: s.keypoints_m[0] - s.keypoints_m[1]


@_register
def grasp_box(contract: Contract) -> Term:
    return lambda s: s.grasp_box_m


def _palm(contract: Contract) -> Palm:
    if contract.palm is None:
        raise InputError("needs the contract's `palm`")
    return contract.palm


def _palm_weights(contract: Contract) -> np.ndarray:
    palm = _palm(contract)
    return link_point_weights(load_robot(contract.robot), palm.link, palm.point_m)


def _signed(contract: Contract, quat: np.ndarray) -> np.ndarray:
    if contract.observation.quaternion_sign == "largest_positive":
        return largest_positive(quat)
    if contract.observation.quaternion_sign == "w_positive":
        return np.where(quat[:, 3:] < 0, -quat, quat)
    return quat


def _ordered(contract: Contract, quat: np.ndarray) -> np.ndarray:
    return quat[:, WXYZ_FROM_XYZW] if contract.observation.quaternion_order == "wxyz" else quat
