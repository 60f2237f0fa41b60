"""One hand's encoder offsets: the true angle is the reported angle minus the offset."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field

from eigendex_ros.config import Settings, load
from eigendex_ros.errors import InputError, unknown

Angle = Annotated[float, Field(ge=-2 * math.pi, le=2 * math.pi)]


class JointOffsets(Settings):
    format_version: int = 1
    robot: str | None = None
    serial: str | None = Field(default=None, coerce_numbers_to_str=True)
    offsets_rad: dict[str, Angle]
    spread_rad: dict[str, float] | None = None  # Standard deviation over the samples.

    def ordered(self, joint_names: Sequence[str], serial: str | None = None) -> np.ndarray:
        """Offsets in that order, 0 where none is listed. Raises InputError for another hand."""
        if self.serial and serial and self.serial != serial:
            raise InputError(f"the joint offsets are for hand {self.serial}, but this is {serial}")
        for name in self.offsets_rad:
            if name not in joint_names:
                raise unknown("joint in the joint offsets:", name, joint_names)
        return np.array([self.offsets_rad.get(name, 0.0) for name in joint_names])


def load_joint_offsets(path: Path) -> JointOffsets:
    return load(JointOffsets, path)
