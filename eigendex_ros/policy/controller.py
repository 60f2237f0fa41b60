"""The control step: measurements in, joint targets out."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from eigendex_ros.errors import Fault, InputError
from eigendex_ros.policy.pipeline import Pipeline
from eigendex_ros.policy.policy_file import Policy, load_policy

MAX_GRASP_BOX_M = 0.5  # Above this, the box is in other units or is upstream's `object_scales`.


@dataclass(frozen=True)
class Step:
    q_target_rad: np.ndarray  # In the order of `Controller.joint_names`.
    observation: np.ndarray
    action: np.ndarray  # The network's mean, clipped.


class Controller:
    """Applies a policy's contract and nothing else: no guard, no warm-up.

    Call `step` at `rate_hz`, because the filters and the recurrent state count steps.
    """

    def __init__(self, policy: Policy, grasp_box_m: ArrayLike | None = None) -> None:
        self.policy = policy
        self.contract = policy.contract
        self.joint_names = self.contract.joint_names
        self.rate_hz = self.contract.rate_hz
        box_m = np.zeros(3)
        if self.contract.task == "tool":
            if grasp_box_m is None:
                raise InputError(f"{policy.path} is a tool policy, and needs grasp_box_m")
            box_m = np.array(_numbers("grasp_box_m", grasp_box_m, 3))
            if not ((box_m > 0) & (box_m <= MAX_GRASP_BOX_M)).all():
                raise InputError(
                    f"grasp_box_m must be in metres, above 0 and at most {MAX_GRASP_BOX_M}; "
                    f"got {box_m.tolist()}"
                )
        self._pipeline = Pipeline(self.contract, grasp_box_m=box_m)
        self._started = False

    @classmethod
    def load(cls, path: str | Path, grasp_box_m: ArrayLike | None = None) -> "Controller":
        """Opens an exported policy. Tool policies need the full sizes of the tool's grasp box."""
        return cls(load_policy(path), grasp_box_m)

    def check_start(self, q_rad: ArrayLike) -> None:
        """Raises InputError if a joint is inside its margin: the first target would jump out."""
        rule, q = self._pipeline.action_rule, _numbers("q_rad", q_rad, len(self.joint_names))
        bounds = zip(self.joint_names, q, rule.lower_target_rad, rule.upper_target_rad, strict=True)
        for name, angle, lower, upper in bounds:
            if self.contract.group_of(name).margin_rad and not lower <= angle <= upper:
                raise InputError(
                    f"{name} is at {angle:.3f} rad; it must start from {lower:.3f} to {upper:.3f}"
                )

    def reset(self, q_rad: ArrayLike) -> None:
        """Clears all state. `q_rad` becomes the previous targets."""
        self._pipeline.reset(np.array(_numbers("q_rad", q_rad, len(self.joint_names))))
        self.policy.network.reset()
        self._started = True

    def override_targets(self, q_target_rad: ArrayLike) -> None:
        """Tells the controller that these targets were sent in place of its last ones."""
        targets = _numbers("q_target_rad", q_target_rad, len(self.joint_names))
        self._pipeline.previous_target_rad[:] = targets

    def prepare(self) -> None:
        """Optional, between ticks: does the work that needs no new input."""
        self.policy.network.prepare()

    def step(
        self, q_rad: ArrayLike, qd_rad_s: ArrayLike, object_pose: ArrayLike, goal_pose: ArrayLike
    ) -> Step:
        """One tick. Poses are x y z qx qy qz qw in the robot frame.

        Raises InputError for a wrong size or NaN, leaving the state as it was, and Fault if the
        network's output is not finite.
        """
        if not self._started:
            raise InputError("call reset(q_rad) before the first step")
        joints = len(self.joint_names)
        q, qd = np.array(
            [[_numbers("q_rad", q_rad, joints)], [_numbers("qd_rad_s", qd_rad_s, joints)]]
        )
        poses = np.array([[_pose("object_pose", object_pose)], [_pose("goal_pose", goal_pose)]])
        observation = self._pipeline.observe(q, qd, poses[0], poses[1])
        mean = self.policy.network.step(self._pipeline.network_input(observation))
        if not math.isfinite(sum(mean.ravel().tolist())):
            raise Fault("the policy's output is not finite")
        action, target_rad = self._pipeline.act(mean, q)
        return Step(target_rad[0], observation[0], action[0])


def _numbers(name: str, values: ArrayLike, size: int) -> list[float]:
    """A tick starts with cold caches, where plain floats are checked faster than arrays."""
    array = np.asarray(values, dtype=float)
    if array.shape != (size,):
        raise InputError(f"{name} must hold {size} numbers, got shape {array.shape}")
    numbers = array.tolist()
    if not math.isfinite(sum(numbers)):
        raise InputError(f"{name} is not finite: {numbers}")
    return numbers


def _pose(name: str, values: ArrayLike) -> list[float]:
    x_m, y_m, z_m, *quat = _numbers(name, values, 7)
    length = math.hypot(*quat)
    if not 0.9 < length < 1.1:
        raise InputError(f"{name} must end in a unit quaternion, got one of length {length:.3g}")
    return [x_m, y_m, z_m, *[part / length for part in quat]]
