"""A training config whose `method` is `distill`."""

from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from eigendex_ros.config import Settings
from eigendex_ros.learning.tool.grasp import Grasps
from eigendex_ros.learning.tool.scenes import Disturbances
from eigendex_ros.learning.tool.search import SearchSettings


class DistillSettings(Settings):
    format_version: int = 1
    method: Literal["distill"] = "distill"
    seed: NonNegativeInt = 0
    tasks: tuple[str, ...] = Field(min_length=1)  # Only their tools are used, never their goals.
    generated_share: float = Field(default=0.5, ge=0, le=1)  # Episodes with a generated tool.
    disturbances: Disturbances = Disturbances()
    grasps: Grasps
    search: SearchSettings | None = None  # Tunes the grasps first.

    widths: tuple[PositiveInt, ...] = Field(default=(256,) * 5, min_length=2)  # The LSTM's first.
    scenes: int = Field(default=96, ge=1, le=4096)
    rounds: PositiveInt = 40
    ticks_per_round: PositiveInt = 400
    updates_per_round: PositiveInt = 500
    batch_size: PositiveInt = 1024
    learning_rate: PositiveFloat = 0.006
    bfloat16: bool = False  # Halves the fitting time, but only on a CPU that has it.
