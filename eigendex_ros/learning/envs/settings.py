"""What a stage of training asks of its environments."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat

from eigendex_ros.config import Settings

Ramp = PositiveFloat | tuple[PositiveFloat, PositiveFloat]
"""A number, or its values at the start and the end of a stage."""


def ramp_value(ramp: Ramp, fraction: float) -> float:
    start, end = ramp if isinstance(ramp, tuple) else (ramp, ramp)
    return start * (end / start) ** fraction


class PhysicsSettings(Settings):
    """None keeps the robot file's value. Coarse physics is cheap, but policies exploit it."""

    steps_per_tick: int | None = Field(default=None, ge=1, le=1000)
    cone: Literal["elliptic", "pyramidal"] | None = None


class Randomization(Settings):
    """Each of `models` variants scales a quantity by a factor from 1/(1 + x) to 1 + x."""

    models: int = Field(default=32, ge=1, le=1024)
    friction: NonNegativeFloat = 0.0
    mass: NonNegativeFloat = 0.0
    size: float = Field(default=0.0, ge=0, le=0.5)
    stiffness: NonNegativeFloat = 0.0
    damping: NonNegativeFloat = 0.0


class Disturbances(Settings):
    """Each episode draws its delays and its pose noise between zero and these values."""

    pose_delay_s: float = Field(default=0.0, ge=0, le=1)
    target_delay_s: float = Field(default=0.0, ge=0, le=1)  # At most one tick takes effect.
    pose_noise_m: float = Field(default=0.0, ge=0, le=0.1)  # Standard deviations for each axis.
    pose_noise_rad: float = Field(default=0.0, ge=0, le=1)
    pose_bias_m: float = Field(default=0.0, ge=0, le=0.1)  # A calibration error, for an episode.
    pose_loss: float = Field(default=0.0, ge=0, lt=1)  # The share of ticks with no new pose.
    joint_noise_rad: float = Field(default=0.0, ge=0, le=1)


class Costs(Settings):
    """Taken from the task's reward: `drop` once, the others every tick."""

    drop: NonNegativeFloat = 0.0
    off_center: NonNegativeFloat = 0.0  # Cube: times (distance / 5 cm)^2, up to 10 cm.
    speed: NonNegativeFloat = 0.0  # Times the mean squared joint speed.
    strain: NonNegativeFloat = 0.0  # Times the mean squared distance from joint to target.
    saturation: NonNegativeFloat = 0.0  # Times the summed squares of actions beyond the clip.


class Pace(Settings):
    """The timing of a reference trajectory."""

    rest_s: NonNegativeFloat = 4.0  # For the hand to reach the tool.
    waypoint_s: PositiveFloat = 0.7


class EnvSettings(Settings):
    envs: int = Field(default=512, ge=1, le=1 << 17)  # For each process.
    tolerance: Ramp | None = None  # Radians for the cube, metres for tools. None: the task's.
    goal_timeout_s: PositiveFloat = 8.0
    precision_weight: NonNegativeFloat = 0.0  # Cube: times the fall of log(angle + 0.1 rad).
    reference: Pace = Pace()
    physics: PhysicsSettings = PhysicsSettings()
    randomization: Randomization = Randomization()
    disturbances: Disturbances = Disturbances()
    costs: Costs = Costs()
