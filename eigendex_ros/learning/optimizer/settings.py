"""An optimiser config file. The defaults are the EigenDEXplore paper's."""

from itertools import pairwise
from typing import Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, model_validator

from eigendex_ros.config import Settings, Vector3
from eigendex_ros.learning.noise import PriorSource
from eigendex_ros.shapes import Size3

Noise = Literal["joint_space", "eigen_only", "eigendexplore", "random_basis"]
STEP_S = 0.01


class Keyframe(Settings):
    """Where the object should be, from its start. The world's z is up, and x is the pinch axis."""

    time_s: float = Field(gt=0, le=600)
    shift_m: Vector3 = (0.0, 0.0, 0.0)
    turn_rad: Vector3 = (0.0, 0.0, 0.0)  # About its own x, then y, then z.


class GraspTask(Settings):
    """A box stands on a table. The hand comes down on it for `reach_s`, and should move it."""

    size_m: Size3
    mass_kg: PositiveFloat = 0.08
    reach_s: PositiveFloat = 0.8
    keyframes: tuple[Keyframe, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _check(self) -> "GraspTask":
        times_s = [self.reach_s, *(frame.time_s for frame in self.keyframes)]
        if any(a >= b for a, b in pairwise(times_s)):
            raise ValueError(f"expected reach_s and the keyframes' times to rise, got {times_s}")
        if max(self.size_m) > 0.5:
            raise ValueError(f"expected size_m in metres, at most 0.5; got {self.size_m}")
        return self


class Search(Settings):
    samples: int = Field(default=1024, ge=4, le=1 << 14)
    iterations: int = Field(default=16, ge=1)  # For each plan.
    elite_share: float = Field(default=0.1, gt=0, le=1)
    temperature: PositiveFloat = 1.0
    horizon_s: float = Field(default=3.0, ge=2 * STEP_S, le=10)
    knots: int = Field(default=3, ge=2, le=100)
    execute_s: float = Field(default=1.5, ge=STEP_S)  # Before it plans again.
    knot_factors: tuple[PositiveFloat, PositiveFloat] = (2.0, 4.0)  # First and last, on the sigmas.
    finger_sigma_rad: PositiveFloat = 0.1
    wrist_sigma_m: NonNegativeFloat = 0.01
    wrist_sigma_rad: NonNegativeFloat = 0.01
    final_noise: float = Field(default=0.01, gt=0, le=1)  # What the schedule decays to.
    eigen_share: float = Field(default=0.5, gt=0, lt=1)  # Of the fingers' variance.
    # As in the release: eigen noise of this RMS comes on top of the joint noise, and never decays.
    added_eigen_rms_rad: PositiveFloat | None = None

    @model_validator(mode="after")
    def _check(self) -> "Search":
        if self.execute_s > self.horizon_s:
            raise ValueError(f"execute_s is {self.execute_s}, expected at most horizon_s")
        return self


class HandSource(Settings):
    hand: str  # A shipped name, a URDF, or a finger map that names its URDF.
    prior: PriorSource


class OptimizerSettings(Settings):
    """Every combination of hand, task, noise and seed is run."""

    format_version: int = 1
    method: Literal["optimize"] = "optimize"
    hands: tuple[HandSource, ...] = Field(min_length=1)
    tasks: dict[str, GraspTask] = Field(min_length=1)
    noises: tuple[Noise, ...] = Field(default=("eigendexplore",), min_length=1)
    seeds: tuple[NonNegativeInt, ...] = Field(default=(0,), min_length=1)
    search: Search = Search()

    @model_validator(mode="after")
    def _check(self) -> "OptimizerSettings":
        for key in ("noises", "seeds"):
            if len(set(values := getattr(self, key))) != len(values):
                raise ValueError(f"{key} has a repeated value: {list(values)}")
        return self
