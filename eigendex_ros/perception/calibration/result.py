"""What a calibration hands back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from pydantic import BaseModel

from eigendex_ros.perception.calibration.overlay import Panel
from eigendex_ros.perception.camera import Intrinsics

File = TypeVar("File", bound=BaseModel, covariant=True)


@dataclass(frozen=True, eq=False)
class Result(Generic[File]):
    file: File
    summary: str  # For people.
    left_out: Sequence[int] = ()  # Samples, counted from 1, that lack the target or are outliers.
    lens: Intrinsics | None = None  # With `panels`, for the overlay.
    panels: Sequence[Panel] = ()


def left_out(count: int, used: Sequence[int]) -> list[int]:
    return [index + 1 for index in range(count) if index not in used]
