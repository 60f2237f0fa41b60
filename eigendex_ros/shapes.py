"""The shapes of tools, cubes and furniture."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import Field, PositiveFloat, ValidationInfo, field_validator

from eigendex_ros.config import Settings, UserPath, Vector3, may_read, read_bytes
from eigendex_ros.errors import InputError, one_line, unknown

Size3 = tuple[PositiveFloat, PositiveFloat, PositiveFloat]
MESH_SUFFIXES = (".obj", ".stl", ".ply")
MAX_MESH_BYTES = 128 << 20
MESH_SIZE_RANGE_M = (0.01, 1.5)  # Of anything that a hand holds.
_GREY = (0.6, 0.6, 0.6)
_CORNER_SIGNS = np.array(list(product((-0.5, 0.5), repeat=3)))
_BOX_QUADS = np.array(
    [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
)


@dataclass(frozen=True, eq=False)
class Mesh:
    """Triangles, anticlockwise from outside."""

    vertices_m: np.ndarray  # (n, 3)
    faces: np.ndarray  # (m, 3) int64
    rgb: np.ndarray  # (m, 3), from 0 to 1

    @classmethod
    def from_quads(cls, vertices_m: np.ndarray, quads: np.ndarray, rgb: Sequence[float]) -> "Mesh":
        faces = np.array(quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3), np.int64, order="C")
        return cls(vertices_m, faces, np.tile(np.asarray(rgb, float), (len(faces), 1)))

    @classmethod
    def join(cls, parts: Sequence["Mesh"]) -> "Mesh":
        firsts = np.cumsum([0, *(len(part.vertices_m) for part in parts[:-1])])
        return cls(
            np.concatenate([part.vertices_m for part in parts]),
            np.concatenate([part.faces + first for part, first in zip(parts, firsts, strict=True)]),
            np.concatenate([part.rgb for part in parts]),
        )

    def sample(self, count: int) -> np.ndarray:
        """(count, 3) points spread over the surface, the same ones each time."""
        rng, corners = np.random.default_rng(0), self.vertices_m[self.faces]
        sides = corners[:, 1:] - corners[:, :1]
        area = np.linalg.norm(np.cross(sides[:, 0], sides[:, 1]), axis=1)
        chosen = corners[rng.choice(len(area), count, p=area / area.sum())]
        return np.einsum("nk,nki->ni", rng.dirichlet(np.ones(3), count), chosen)


class Box(Settings):
    """A box along the axes of its parent frame."""

    name: str = "box"
    center_m: Vector3 = (0.0, 0.0, 0.0)
    size_m: Size3  # Full edge lengths.
    mass_kg: PositiveFloat | None = None  # None: 400 kg/m^3.
    rgb: Vector3 = _GREY

    def corners_m(self) -> np.ndarray:
        """(8, 3), in the parent frame."""
        return np.asarray(self.center_m) + _CORNER_SIGNS * self.size_m

    def surface(self) -> Mesh:
        return Mesh.from_quads(self.corners_m(), _BOX_QUADS, self.rgb)


class Symmetry(Settings):
    """The object looks the same after 1/`order` of a turn about an axis."""

    axis: Vector3
    order: Literal[2, 3, 4, 5, 6, 8, 12, "continuous"]
    through_m: Vector3 = (0.0, 0.0, 0.0)

    @field_validator("axis")
    @classmethod
    def _not_zero(cls, axis: Vector3) -> Vector3:
        if not any(axis):
            raise ValueError("expected a direction, got zeros")
        return axis


class Body(Settings):
    """The object that the hand moves, in the frame whose pose is tracked and scored.

    Cameras see the mesh if there is one. Physics uses the boxes, by default fitted to the mesh.
    """

    name: str
    mesh: UserPath | None = None
    boxes: tuple[Box, ...] = Field(default=(), max_length=256, validate_default=True)
    symmetries: tuple[Symmetry, ...] = Field(default=(), max_length=3)
    friction: PositiveFloat = 1.0

    @field_validator("boxes")
    @classmethod
    def _fit_to_mesh(cls, boxes: tuple[Box, ...], info: ValidationInfo) -> tuple[Box, ...]:
        path = info.data.get("mesh")
        if path and may_read(info) and (path.exists() or not boxes):  # A log holds the boxes.
            mesh = load_mesh(path)
            return boxes or enclose(np.concatenate([mesh.sample(20_000), mesh.vertices_m]))
        if not boxes:
            raise ValueError("expected at least one box, or a mesh")
        return boxes

    def corners_m(self) -> np.ndarray:
        return np.concatenate([box.corners_m() for box in self.boxes])

    def surface(self) -> Mesh:
        return load_mesh(self.mesh) if self.mesh else Mesh.join([b.surface() for b in self.boxes])


def read_mesh(path: Path) -> Mesh:
    """An OBJ, STL or PLY file, in its own unit. Raises InputError."""
    if (suffix := path.suffix.lower()) not in MESH_SUFFIXES:
        raise InputError(f"{path}: {unknown('mesh format', path.suffix, MESH_SUFFIXES)}")
    content = read_bytes(path, MAX_MESH_BYTES)
    try:
        return _parse_mesh(content, suffix)
    except Exception as error:  # trimesh's parsers raise whatever they run into.
        raise InputError(f"{path}: not a readable mesh: {one_line(error)}") from None


def load_mesh(path: Path) -> Mesh:
    """An object's mesh, in metres. Raises InputError, also for other units."""
    mesh = read_mesh(path)
    size = float(np.ptp(mesh.vertices_m, axis=0).max())
    smallest_m, largest_m = MESH_SIZE_RANGE_M
    if not smallest_m <= size <= largest_m:
        hint = "; if it is in millimetres, scale it by 0.001" if size > largest_m else ""
        raise InputError(
            f"{path}: the mesh is {size:.4g} units long, expected metres "
            f"({smallest_m} to {largest_m}){hint}"
        )
    return mesh


@lru_cache(maxsize=4)
def _parse_mesh(content: bytes, suffix: str) -> Mesh:
    import trimesh  # Half a second, which only users of meshes should pay.

    if suffix == ".obj":  # Exporters write comments and names in any code page.
        content = content.decode("utf-8-sig", errors="replace").encode()
    loaded = trimesh.load_mesh(io.BytesIO(content), file_type=suffix[1:], skip_materials=True)
    if not isinstance(loaded, trimesh.Trimesh) or not loaded.area > 0:
        raise ValueError("it has no triangles")
    loaded.remove_unreferenced_vertices()
    faces = np.array(loaded.faces, np.int64, order="C")
    return Mesh(np.array(loaded.vertices, order="C"), faces, np.tile(_GREY, (len(faces), 1)))


def enclose(points_m: np.ndarray, max_boxes: int = 6) -> tuple[Box, ...]:
    """Boxes around the points: keeps making the cut that saves the most volume."""

    def size_m(points: np.ndarray) -> np.ndarray:
        return np.maximum(np.ptp(points, axis=0), 0.002)

    def best_cut(points: np.ndarray) -> tuple[float, list[np.ndarray]]:
        saved_m3, halves, whole_m3 = 0.0, [points], size_m(points).prod()
        for along in points.T:
            # In this order, running extremes give the boxes on both sides of every cut.
            ordered = points[order := np.argsort(along)]
            below_m3, above_m3 = (
                np.maximum(np.maximum.accumulate(p) - np.minimum.accumulate(p), 0.002).prod(1)
                for p in (ordered, ordered[::-1])
            )
            cuts_m = along.min() + np.linspace(0.05, 0.95, 19) * np.ptp(along)
            for count in filter(None, np.searchsorted(along[order], cuts_m)):
                saves_m3 = whole_m3 - (below_m3[count - 1] + above_m3[-count - 1])
                if saves_m3 > saved_m3:
                    saved_m3, halves = saves_m3, [ordered[:count], ordered[count:]]
        return saved_m3, halves

    parts = [(points_m, *best_cut(points_m))]
    while len(parts) < max_boxes:
        parts.sort(key=lambda part: part[1])
        if parts[-1][1] < 0.1 * sum(size_m(part[0]).prod() for part in parts):
            break
        parts += [(half, *best_cut(half)) for half in parts.pop()[2]]
    return tuple(
        Box(center_m=tuple((points.min(0) + points.max(0)) / 2), size_m=tuple(size_m(points)))
        for points, *_ in parts
    )
