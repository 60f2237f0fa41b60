"""A PPO config file."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    ValidationInfo,
    field_validator,
    model_validator,
)

from eigendex_ros.config import Settings, find, shipped_names
from eigendex_ros.learning.envs.settings import EnvSettings, Ramp
from eigendex_ros.learning.noise import PriorSource

Noise = Literal["joint_space", "eigendexplore", "eigen_space", "eigen_residual", "random_basis"]


class Exploration(Settings):
    formulation: Noise = "eigendexplore"
    prior: PriorSource | None = None
    sigma: PositiveFloat = 1.0  # Joint-Space's initial noise, whose variance EigenDEXplore matches.
    eigen_share: float = Field(default=0.5, gt=0, lt=1)
    correlation: float = Field(default=0.0, ge=0, lt=1)  # Of the eigen noise, from tick to tick.

    @model_validator(mode="after")
    def _check(self) -> "Exploration":
        if self.prior is None and self.formulation != "joint_space":
            raise ValueError(f"{self.formulation} needs a prior")
        if self.correlation and self.formulation not in ("eigendexplore", "random_basis"):
            raise ValueError(f"{self.formulation} has no eigen noise to correlate")
        return self


class Stage(EnvSettings):
    samples: int = Field(ge=1)  # Over all processes.
    rollout_ticks: int = Field(default=16, ge=2, le=4096)
    epochs: int = Field(default=2, ge=1, le=100)
    minibatches: int = Field(default=4, ge=1)
    discount: float = Field(default=0.98, gt=0, lt=1)
    gae_lambda: float = Field(default=0.8, ge=0, le=1)
    entropy_weight: NonNegativeFloat = 0.001
    kl_target: Ramp = 0.03  # The learning rate follows it.

    @model_validator(mode="after")
    def _check(self) -> "Stage":
        if self.minibatches > self.envs * self.rollout_ticks:
            raise ValueError("minibatches is more than the samples of a rollout")
        return self


class Study(Settings):
    """Trains every formulation with every seed, and compares them."""

    formulations: tuple[Noise, ...] = Field(min_length=1)
    seeds: tuple[NonNegativeInt, ...] = Field(min_length=2)


class PpoSettings(Settings):
    format_version: int = 1
    method: Literal["ppo"] = "ppo"
    seed: NonNegativeInt = 0
    contract: str
    task: str
    objective: Literal["goals", "reference"] = "goals"
    exploration: Exploration
    hidden: tuple[Annotated[int, Field(ge=1, le=8192)], ...] = Field(
        default=(256, 128), min_length=1
    )
    optimizer: Literal["adam", "soap"] = "adam"
    mixed_precision: bool = False  # bfloat16: faster where the processor has it, else slower.
    simulation_only: bool = True  # Real rigs refuse the exported policy.
    stages: tuple[Stage, ...] = Field(min_length=1, max_length=100)
    study: Study | None = None

    @field_validator("contract", "task")
    @classmethod
    def _locate(cls, name: str, info: ValidationInfo) -> str:
        folder = f"{info.field_name}s"
        if name.lower() in shipped_names(folder):
            return name.lower()
        return str(find(folder, name, base=Path(info.context or "")).absolute())

    @field_validator("stages", mode="before")
    @classmethod
    def _inherit(cls, stages: Any) -> Any:
        """A stage keeps every setting of the one before it that it does not name."""
        if not isinstance(stages, list):
            return stages
        whole: list[Any] = [{}]
        for stage in stages:
            whole.append(_overlay(whole[-1], stage))
        return whole[1:]


def _overlay(base: Any, change: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(change, dict)):
        return change
    kept = {str(key).lower(): value for key, value in base.items()}
    changed = {key: _overlay(kept.pop(str(key).lower(), None), change[key]) for key in change}
    return kept | changed
