"""What a network's inputs and outputs mean: joints, rate, observation terms and action rule."""

from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import ConfigDict, Field, NonNegativeFloat, PositiveFloat, model_validator

from eigendex_ros.config import Settings, Vector3, find, validate
from eigendex_ros.errors import InputError
from eigendex_ros.policy.extends import read_extended
from eigendex_ros.policy.prior import ActionPrior
from eigendex_ros.robot import OwnHand, RobotName, load_robot

Formulation = Literal["joint_space", "eigendexplore", "eigen_space", "eigen_residual"]
Activation = Literal["elu", "relu", "tanh", "selu", "swish"]
_USUAL_PRESETS = {
    "iiwa14-sharpa": "eigendexplore-sharpa",
    "allegro": "eigendexplore-allegro",
    "leap": "playground-leap",
}


class Joint(Settings):
    """The limits that the policy was trained with, its start pose, and its training servo."""

    lower_rad: float
    upper_rad: float
    default_rad: float = 0.0
    kp: PositiveFloat | None = None  # N m/rad. None: the robot model's.
    kd: NonNegativeFloat | None = None  # N m s/rad.

    @model_validator(mode="after")
    def _check(self) -> "Joint":
        if not -2 * np.pi <= self.lower_rad < self.upper_rad <= 2 * np.pi:
            raise ValueError(
                f"expected lower_rad < upper_rad, in radians; got {self.lower_rad} and "
                f"{self.upper_rad}"
            )
        return self


class Palm(Settings):
    link: str
    point_m: Vector3 = (0.0, 0.0, 0.0)


class TermSpec(Settings):
    """One observation term. Keys other than these are the term's own parameters."""

    model_config = ConfigDict(extra="allow")

    term: str
    clip: PositiveFloat | None = None  # Before the scale, as in Isaac Lab.
    scale: float = 1.0
    history: int = Field(default=1, ge=1, le=1000)  # Steps, oldest first.


class ObservationSpec(Settings):
    terms: tuple[TermSpec, ...] = Field(min_length=1, max_length=256)
    clip: PositiveFloat | None = None  # On the whole vector, ahead of the network.
    quaternion_order: Literal["xyzw", "wxyz"] = "xyzw"
    quaternion_sign: Literal["largest_positive", "w_positive", "as_given"] = "largest_positive"


class ActionGroup(Settings):
    joints: tuple[str, ...]  # Names or shell-style patterns.
    mode: Literal["absolute", "delta", "offset", "relative"]
    scale_rad: PositiveFloat | None = None
    smoothing: float = Field(default=1.0, gt=0, le=1)  # The weight of the new target.
    margin_rad: NonNegativeFloat = 0.0  # Targets stay this far inside the limits.

    @model_validator(mode="after")
    def _check(self) -> "ActionGroup":
        if (self.mode == "absolute") != (self.scale_rad is None):
            raise ValueError("scale_rad is required in every mode but absolute, which has none")
        return self


class ActionSpec(Settings):
    formulation: Formulation = "joint_space"
    groups: dict[str, ActionGroup]
    clip: PositiveFloat | None = 1.0
    prior: ActionPrior | None = None
    residual_weight: PositiveFloat = 0.3

    @model_validator(mode="after")
    def _check(self) -> "ActionSpec":
        if self.formulation in ("eigen_space", "eigen_residual") and self.prior is None:
            raise ValueError(f"the {self.formulation} formulation needs a prior")
        return self


class Contract(Settings):
    format_version: int = 1
    name: str
    task: Literal["tool", "cube"]
    robot: RobotName
    rate_hz: float = Field(ge=1, le=1000)
    robot_origin_m: Vector3 = (0.0, 0.0, 0.0)  # In the frame that the policy was trained in.
    palm: Palm | None = None
    activation: Activation | None = None  # For export: a checkpoint does not name its own.
    joints: dict[str, Joint]  # In the network's order.
    observation: ObservationSpec
    action: ActionSpec

    @property
    def joint_names(self) -> tuple[str, ...]:
        return tuple(self.joints)

    @property
    def lower_rad(self) -> np.ndarray:
        return np.array([joint.lower_rad for joint in self.joints.values()])

    @property
    def upper_rad(self) -> np.ndarray:
        return np.array([joint.upper_rad for joint in self.joints.values()])

    @property
    def default_rad(self) -> np.ndarray:
        return np.array([joint.default_rad for joint in self.joints.values()])

    @property
    def start_rad(self) -> np.ndarray:
        """The pose in which a trial starts."""
        return np.clip(self.default_rad, self.lower_rad, self.upper_rad)

    def group_of(self, joint: str) -> ActionGroup:
        groups = [
            group
            for group in self.action.groups.values()
            if any(fnmatchcase(joint, pattern) for pattern in group.joints)
        ]
        if len(groups) != 1:
            raise InputError(f"joint {joint} is in {len(groups)} action groups, expected 1")
        return groups[0]

    @model_validator(mode="after")
    def _check(self) -> "Contract":
        expected = load_robot(self.robot).joint_names
        if foreign := [name for name in self.joints if name not in expected]:
            raise ValueError(
                f"{self.robot} has no joint {foreign[0]}; it has {', '.join(expected)}"
            )
        if missing := [name for name in expected if name not in self.joints]:
            raise ValueError(f"joints of {self.robot} are missing: {', '.join(missing)}")
        for name, joint in self.joints.items():
            if 2 * self.group_of(name).margin_rad >= joint.upper_rad - joint.lower_rad:
                raise ValueError(f"margin_rad leaves joint {name} no room to move")
        for name in self.action.prior.joint_names if self.action.prior else ():
            if name not in self.joints or self.group_of(name).mode != "absolute":
                raise ValueError(f"the prior's joint {name} is not in a group of mode absolute")
        return self


def load_contract(name_or_path: str | Path) -> Contract:
    """A preset by name, or a contract file. Raises InputError."""
    path = find("contracts", name_or_path)
    return validate(Contract, read_extended(path), path)


def preset_for(robot: str) -> Contract:
    """The robot's usual contract, for its servo gains and start pose when no policy is at hand."""
    if not isinstance(robot, OwnHand):
        return load_contract(_USUAL_PRESETS[robot])
    return Contract(
        name=robot.file.name,
        task="cube",
        robot=robot,
        rate_hz=15,
        joints={
            name: Joint(
                lower_rad=joint.lower_rad, upper_rad=joint.upper_rad, default_rad=joint.cupped_rad
            )
            for name, joint in robot.file.joints.items()
        },
        observation=ObservationSpec(terms=(TermSpec(term="joint_position"),)),
        action=ActionSpec(groups={"hand": ActionGroup(joints=("*",), mode="absolute")}),
    )
