"""The control step: measurements in, joint targets out."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from eigendex_ros.errors import Fault, InputError
from eigendex_ros.policy.inputs import checked_box_m, numbers
from eigendex_ros.policy.pipeline import Pipeline
from eigendex_ros.policy.policy_file import Policy, load_policy
from eigendex_ros.policy.stages import Stages


class Step(NamedTuple):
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
        self._pipeline = Pipeline(self.contract, grasp_box_m=checked_box_m(policy, grasp_box_m))
        self._stages = Stages(self._pipeline, policy.network)
        self._started = False

    @classmethod
    def load(cls, path: str | Path, grasp_box_m: ArrayLike | None = None) -> "Controller":
        """Opens an exported policy. Tool policies need the full sizes of the tool's grasp box."""
        return cls(load_policy(path), grasp_box_m)

    def check_start(self, q_rad: ArrayLike) -> None:
        """Raises InputError if a joint is inside its margin: the first target would jump out."""
        self._pipeline.action_rule.check_start(numbers("q_rad", q_rad, len(self.joint_names)))

    def reset(self, q_rad: ArrayLike) -> None:
        """Clears all state. `q_rad` becomes the previous targets."""
        self._pipeline.reset(numbers("q_rad", q_rad, len(self.joint_names)))
        self.policy.network.reset()
        self._started = True

    def override_targets(self, q_target_rad: ArrayLike) -> None:
        """Tells the controller that these targets were sent in place of its last ones."""
        targets = numbers("q_target_rad", q_target_rad, len(self.joint_names))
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
        stages, given = self._stages, (q_rad, qd_rad_s, object_pose, goal_pose)
        if not stages.accept(given):
            self._refuse(given)
        stages.place_links()
        stages.observe()
        self.policy.network.run()
        if stages.act():
            raise Fault("the policy's output is not finite")
        return Step(stages.q_target_rad.copy(), stages.observation.copy(), stages.action.copy())

    def _refuse(self, given: Sequence[ArrayLike]) -> NoReturn:
        names = ("q_rad", "qd_rad_s", "object_pose", "goal_pose")
        *_, object_pose, goal_pose = map(numbers, names, given, map(len, self._stages.inputs))
        lengths = math.hypot(*object_pose[3:]), math.hypot(*goal_pose[3:])
        name, length = max(zip(names[2:], lengths, strict=True), key=lambda each: abs(each[1] - 1))
        raise InputError(f"{name} must end in a unit quaternion, got one of length {length:.3g}")
