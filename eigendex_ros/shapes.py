"""The shapes of tools, cubes and furniture."""

from itertools import product

import numpy as np
from pydantic import Field, PositiveFloat

from eigendex_ros.config import Settings, Vector3

Size3 = tuple[PositiveFloat, PositiveFloat, PositiveFloat]
_CORNER_SIGNS = np.array(list(product((-0.5, 0.5), repeat=3)))


class Box(Settings):
    """A box along the axes of its parent frame."""

    name: str = "box"
    center_m: Vector3 = (0.0, 0.0, 0.0)
    size_m: Size3  # Full edge lengths.
    mass_kg: PositiveFloat | None = None  # None: 400 kg/m^3.
    rgb: Vector3 = (0.6, 0.6, 0.6)

    def corners_m(self) -> np.ndarray:
        """(8, 3), in the parent frame."""
        return np.asarray(self.center_m) + _CORNER_SIGNS * self.size_m


class Body(Settings):
    """The object that the hand moves, in the frame whose pose is tracked and scored."""

    name: str
    boxes: tuple[Box, ...] = Field(min_length=1, max_length=256)
    friction: PositiveFloat = 1.0

    def corners_m(self) -> np.ndarray:
        return np.concatenate([box.corners_m() for box in self.boxes])
