"""Where a cube's tags are: AprilCube's `config.json`, in metres about the cube's centre."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
from pydantic import ConfigDict, Field, NonNegativeFloat, NonNegativeInt, PositiveFloat

from eigendex_ros.config import Settings, Vector3, find, load
from eigendex_ros.errors import InputError
from eigendex_ros.perception.tag_families import Family, dictionary_of
from eigendex_ros.shapes import Body, Box, Mesh, Size3

MAX_TAGS = 1000
_SIZE_TOLERANCE_M = 0.001
_X, _Y, _Z = np.eye(3)
# In the order of `tag_ids`: a face's normal, and the directions in which columns and rows count.
_FACES = (
    (_X, -_Y, -_Z),
    (-_X, _Y, -_Z),
    (_Y, _X, -_Z),
    (-_Y, -_X, -_Z),
    (_Z, _X, _Y),
    (-_Z, _X, -_Y),
)
_Corners = tuple[Vector3, Vector3, Vector3, Vector3]


class _Marker(Settings):
    model_config = ConfigDict(extra="ignore")

    id: NonNegativeInt
    corners_mm: _Corners | None = None
    corners: _Corners | None = None


class _File(Settings):
    model_config = ConfigDict(extra="ignore")

    schema_version: Annotated[int, Field(ge=1, le=2)] = 1
    family: Family = Field(alias="dict")
    grid: str = Field(pattern=r"^[1-9]\d?([xX][1-9]\d?){1,2}$")
    tag_ids: tuple[NonNegativeInt, ...] = Field(min_length=1, max_length=MAX_TAGS)
    tag_size_mm: PositiveFloat
    margin_cells: NonNegativeFloat = 1
    box_dims: Size3
    markers: tuple[_Marker, ...] = Field(default=(), max_length=MAX_TAGS)


@dataclass(frozen=True, eq=False)
class Layout:
    dictionary: cv2.aruco.Dictionary
    ids: tuple[int, ...]
    corners_m: np.ndarray  # (tags, 4, 3) in OpenCV's order: clockwise from top left.
    size_m: np.ndarray

    @cached_property
    def normals(self) -> np.ndarray:
        origin, right, _, down = self.corners_m.transpose(1, 0, 2)
        normals = np.cross(down - origin, right - origin)
        return normals / np.linalg.norm(normals, axis=1, keepdims=True)

    def surface(self) -> Mesh:
        return Box(size_m=tuple(self.size_m)).surface()

    def cells(self) -> np.ndarray:
        """(tags, side, side), True for white, with the black border and a white ring around it."""
        side = self.dictionary.markerSize + 2
        tags = np.array([self.dictionary.generateImageMarker(i, side) for i in self.ids]) > 0
        return np.pad(tags, ((0, 0), (1, 1), (1, 1)), constant_values=True)

    def points_m(self, tag: np.ndarray, row: np.ndarray, column: np.ndarray) -> np.ndarray:
        """Places on tags. Whole rows and columns are the centres of `cells`."""
        side = self.dictionary.markerSize + 2
        origin, right, _, down = self.corners_m[tag].transpose(1, 0, 2)
        across, along = (column[:, None] - 0.5) / side, (row[:, None] - 0.5) / side
        return origin + across * (right - origin) + along * (down - origin)


def load_layout(path: Path) -> Layout:
    """Reads an AprilCube `config.json`. Raises InputError."""
    file = load(_File, path)
    dictionary = dictionary_of(file.family)
    if file.markers:
        ids = tuple(marker.id for marker in file.markers)
        corners_mm = [marker.corners_mm or marker.corners for marker in file.markers]
        if None in corners_mm:
            raise InputError(f"{path}: marker {ids[corners_mm.index(None)]} has no corners_mm")
    else:
        ids, corners_mm = file.tag_ids, _grid_corners_mm(file, dictionary.markerSize + 2)
    if len(ids) != len(corners_mm):
        raise InputError(f"{path}: {len(ids)} tag_ids, but grid {file.grid} has {len(corners_mm)}")
    if len(set(ids)) < len(ids) or max(ids) >= len(dictionary.bytesList):
        raise InputError(f"{path}: tag ids must differ, and be below {len(dictionary.bytesList)}")
    layout = Layout(dictionary, ids, np.array(corners_mm) / 1000, np.array(file.box_dims) / 1000)
    sides_m = np.linalg.norm(layout.corners_m - np.roll(layout.corners_m, 1, axis=1), axis=2)
    if sides_m.min() < 0.002:
        raise InputError(f"{path}: a tag is {sides_m.min() * 1000:g} mm wide; expected millimetres")
    if (np.abs(layout.corners_m) > layout.size_m / 2 + _SIZE_TOLERANCE_M).any():
        raise InputError(f"{path}: the tags do not fit in box_dims {list(file.box_dims)}")
    return layout


def _grid_corners_mm(file: _File, cells: int) -> list:
    grid = [int(count) for count in file.grid.lower().split("x")]
    if len(grid) == 2:  # The older form: rows and columns.
        grid = [grid[1], min(grid), grid[0]]
    side_mm, pitch_mm = file.tag_size_mm, file.tag_size_mm * (1 + file.margin_cells / cells)
    corners = []
    for normal, across, down in _FACES:
        rows, columns = int(abs(down @ grid)), int(abs(across @ grid))
        # Seen from outside, columns count from right to left.
        square = np.array([across - down, -across - down, down - across, across + down]) / 2
        for row, column in product(range(rows), range(columns)):
            offset = (column - (columns - 1) / 2) * across + (row - (rows - 1) / 2) * down
            corners.append(normal * file.box_dims / 2 + pitch_mm * offset + side_mm * square)
    return corners


def layout_for(body: Body, path: Path | None = None) -> Layout | None:
    """The tags on a cube task's cube, or None for any other object.

    Without a file, the shipped layout at the cube's size. Raises InputError if the file's cube
    has another size, since a policy only knows the cube that it was trained on.
    """
    size_m = np.array(body.boxes[0].size_m)
    if body.name != "cube" or body.mesh or len(body.boxes) > 1 or np.ptp(size_m):
        return None
    if path is None:
        shipped = load_layout(find("cubes", "cube-60mm", ".json"))
        scale = size_m[0] / shipped.size_m[0]
        return Layout(shipped.dictionary, shipped.ids, shipped.corners_m * scale, size_m)
    layout = load_layout(path)
    if np.abs(layout.size_m - size_m).max() > _SIZE_TOLERANCE_M:
        found = " x ".join(f"{edge * 1000:g}" for edge in layout.size_m)
        raise InputError(
            f"{path}: this cube is {found} mm, but the task and its policy expect "
            f"{size_m[0] * 1000:g} mm"
        )
    return layout
