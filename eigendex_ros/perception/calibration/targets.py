"""The printed patterns, and how to find their corners in an image.

Every target's frame is at the centre of its pattern: x right, y up, z out of the printed face.
"""

from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Annotated, Any

import cv2
import numpy as np
from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from eigendex_ros.config import Settings, lookup, read_document, validate
from eigendex_ros.errors import InputError, unknown
from eigendex_ros.perception.calibration.corners import refine_quad, refine_saddles
from eigendex_ros.perception.tag_families import Family, detect_tags, dictionary_of

_MIN_CHARUCO_CORNERS = 8
Length = Annotated[float, Field(ge=0.001, le=0.5)]
Count = Annotated[int, Field(ge=3, le=40)]


@dataclass(frozen=True, eq=False)
class Corners:
    points_m: np.ndarray  # (n, 3) in the target's frame.
    pixels: np.ndarray  # (n, 2).


def _grid_m(columns: int, rows: int, pitch_m: float) -> np.ndarray:
    """(rows * columns, 3), in reading order."""
    row, column = np.divmod(np.arange(rows * columns), columns)
    return np.column_stack([column - (columns - 1) / 2, (rows - 1) / 2 - row, 0 * row]) * pitch_m


class Tag(Settings):
    family: Family
    id: int = Field(ge=0)
    size_m: Length  # The black square's side.

    @model_validator(mode="after")
    def _check_id(self) -> "Tag":
        if self.id >= (count := len(dictionary_of(self.family).bytesList)):
            raise ValueError(f"id is {self.id}, but {self.family} has {count} tags")
        return self

    def find_all(self, gray: np.ndarray) -> list[Corners]:
        points_m, cells = _grid_m(2, 2, self.size_m)[[0, 1, 3, 2]], len(self.black_cells())
        return [
            Corners(points_m, refine_quad(gray, quad, cells))
            for found, quad in detect_tags(gray, dictionary_of(self.family))
            if found == self.id
        ]

    def find(self, gray: np.ndarray) -> Corners | None:
        found = self.find_all(gray)
        return found[0] if len(found) == 1 else None  # With a twin in view, either could be it.

    def black_cells(self) -> np.ndarray:
        dictionary = dictionary_of(self.family)
        return dictionary.generateImageMarker(self.id, dictionary.markerSize + 2) == 0


class Chessboard(Settings):
    model_config = ConfigDict(extra="ignore")

    inner_corners: tuple[Count, Count]  # Columns, rows.
    square_m: Length

    @property
    def symmetric(self) -> bool:
        """Whether it looks the same after half a turn."""
        return sum(self.inner_corners) % 2 == 0

    def find(self, gray: np.ndarray) -> Corners | None:
        flags = cv2.CALIB_CB_ADAPTIVE_THRESH | cv2.CALIB_CB_FAST_CHECK
        found, pixels = cv2.findChessboardCorners(gray, self.inner_corners, flags=flags)
        if not found:
            return None
        grid = pixels.reshape(*self.inner_corners[::-1], 2)
        # OpenCV may start at any corner. Read it from the front, with a black square top left.
        if np.linalg.det([grid[0, -1] - grid[0, 0], grid[-1, 0] - grid[0, 0]]) < 0:
            grid = grid[:, ::-1]
        x, y = np.rint((grid[:-1, :-1] + grid[1:, 1:]) / 2).astype(int).transpose(2, 0, 1)
        even = np.indices(x.shape).sum(axis=0) % 2 == 0
        if gray[y, x][even].mean() > gray[y, x][~even].mean():
            grid = grid[::-1, ::-1]
        points_m, pixels = _grid_m(*self.inner_corners, self.square_m), grid.reshape(-1, 2)
        return Corners(points_m, refine_saddles(gray, pixels, clear_share=0.25))


class Charuco(Settings):
    """The defaults are the shipped board, which fits on A4 and on Letter."""

    squares: tuple[Count, Count] = (7, 5)  # Columns, rows.
    square_m: Length = 0.035
    marker_m: Length = 0.0245
    family: Family = "5x5_100"

    @model_validator(mode="after")
    def _check_fit(self) -> "Charuco":
        if self.marker_m >= self.square_m:
            raise ValueError(f"marker_m is {self.marker_m}, expected less than {self.square_m}")
        if (needed := np.prod(self.squares) // 2) > len(dictionary_of(self.family).bytesList):
            raise ValueError(f"the board needs {needed} markers, and {self.family} has fewer")
        return self

    def find(self, gray: np.ndarray) -> Corners | None:
        columns, rows = self.squares
        # Before 4.6, OpenCV drew boards with an even number of rows the other way round.
        for legacy in (False, True)[: 2 - rows % 2]:
            dictionary = dictionary_of(self.family)
            board = cv2.aruco.CharucoBoard(self.squares, self.square_m, self.marker_m, dictionary)
            board.setLegacyPattern(legacy)
            pixels, ids, _, _ = cv2.aruco.CharucoDetector(board).detectBoard(gray)
            if ids is None or len(ids) < min(_MIN_CHARUCO_CORNERS, (columns - 1) * (rows - 1)):
                continue
            points_m = _grid_m(columns - 1, rows - 1, self.square_m)[ids.ravel().astype(int)]
            if np.linalg.matrix_rank(points_m - points_m[0]) == 2:
                # Refined again, because some releases are half a pixel off.
                share = (1 - self.marker_m / self.square_m) / 2
                return Corners(points_m, refine_saddles(gray, pixels.reshape(-1, 2), share))
        return None

    def markers(self) -> list[tuple[int, int, Tag]]:
        """The row, the column and the tag of each white square."""
        white = [at for at in product(*map(range, self.squares[::-1])) if sum(at) % 2]
        tags = (Tag(family=self.family, id=i, size_m=self.marker_m) for i in range(len(white)))
        return [(row, column, tag) for (row, column), tag in zip(white, tags, strict=True)]


Target = Tag | Chessboard | Charuco
_KINDS: dict[str, tuple[type[Target], tuple[str, ...]]] = {
    "charuco": (Charuco, ("squares", "square_m", "marker_m", "family")),
    "chessboard": (Chessboard, ("inner_corners", "square_m")),
    "tag": (Tag, ("family", "id", "size_m")),
}


def _from_document(document: Any, source: Path | str) -> Any:
    if isinstance(document, Target):
        return document
    if lookup(document, "inner_corners"):
        return validate(Chessboard, document, source)
    return validate(Charuco if lookup(document, "squares") else Tag, document, source)


TargetField = Annotated[Target, BeforeValidator(lambda value: _from_document(value, "pattern"))]


def parse_target(text: str) -> Target:
    """`charuco` (the shipped board), KIND:VALUE:..., or a file. Raises InputError."""
    kind, *values = (word.strip() for word in text.lower().split(":"))
    if kind not in _KINDS:
        if not Path(text).suffix or values:
            raise unknown("target", kind, [*_KINDS, "or a file"])
        return _from_document(read_document(Path(text)), Path(text))
    model, keys = _KINDS[kind]
    if len(values) != len(keys) and (values or model is not Charuco):
        raise InputError(f"the target is {text!r}, expected {kind}:{':'.join(keys).upper()}")
    document: dict[str, Any] = dict(zip(keys, values, strict=False))
    if values and model is not Tag:
        document[keys[0]] = values[0].split("x")
    return validate(model, document, f"target {text}")


def describe_target(target: Target) -> str:
    """The text that `parse_target` reads."""
    kind, keys = next((k, keys) for k, (model, keys) in _KINDS.items() if type(target) is model)
    values = (getattr(target, key) for key in keys)
    return ":".join([kind, *("x".join(map(str, np.atleast_1d(value))) for value in values)])


def check_oriented(target: Target) -> None:
    """Raises InputError if an image of the target does not tell which way up it is."""
    if isinstance(target, Chessboard) and target.symmetric:
        raise InputError(
            f"{describe_target(target)} looks the same after half a turn, so its pose is "
            "ambiguous; expected one odd and one even count of corners, or a ChArUco board"
        )
