"""A URDF link's shapes as primitives, which physics, cameras and the console all take."""

import os
from pathlib import Path
from urllib.parse import unquote
from xml.etree.ElementTree import Element

import numpy as np

from eigendex_ros.config import validate
from eigendex_ros.errors import InputError, one_line, unknown
from eigendex_ros.geometry import quat_from_matrix, transform_points
from eigendex_ros.hand_file import MAX_SHAPES, Shape
from eigendex_ros.hardware.setups import Placement
from eigendex_ros.learning.prior.urdf import Urdf
from eigendex_ros.shapes import MESH_SUFFIXES, Mesh, enclose, read_mesh

_MAX_LINK_M = 0.6
_SMALL_M = 0.07  # A finger's bone, for which fewer boxes do than for a palm.
_POINTS = 3000


def link_shapes(urdf: Urdf, link: str) -> list[Shape]:
    """Primitives are kept, and each mesh gets a few boxes that enclose it. Raises InputError."""
    try:
        if (count := len(urdf.shapes[link])) > MAX_SHAPES:
            raise ValueError(f"{count:,} shapes are over the limit of {MAX_SHAPES}")
        return [shape for part in urdf.shapes[link] for shape in _shapes(part, urdf.path, count)]
    except ValueError as error:
        raise InputError(f"{urdf.path}: link {link}: {one_line(error)}") from None


def _shapes(part: Element, urdf: Path, parts: int) -> list[Shape]:
    def numbers(path: str, key: str, default: str = "") -> np.ndarray:
        element = part.find(path)
        if not (text := default if element is None else element.get(key, default)).strip():
            raise ValueError(f"expected {key} in its {part.tag}'s {path}")
        return np.array(text.split(), float)

    xyz, rpy = (numbers("origin", key, "0 0 0").reshape(3) for key in ("xyz", "rpy"))
    pose = Placement(position_m=tuple(xyz), rpy_deg=tuple(np.degrees(rpy))).pose
    kind = next((element.tag for element in part.iterfind("geometry/*")), "")
    at = f"geometry/{kind}"
    if kind == "mesh":
        path = find_mesh(part.findall(at)[0].get("filename", ""), urdf)
        mesh = read_mesh(path)
        vertices_m = transform_points(pose, mesh.vertices_m * numbers(at, "scale", "1"))
        if not (size_m := np.ptp(vertices_m, axis=0).max()) < _MAX_LINK_M:
            raise ValueError(f"{path.name} is {size_m:.4g} m long; is its `scale` missing?")
        most = 1 if parts > 2 else 2 if size_m < _SMALL_M else 6  # Many parts: already convex.
        return _fit_boxes(Mesh(vertices_m, mesh.faces, mesh.rgb), most)
    if kind == "box":
        size = numbers(at, "size").reshape(3)
    elif kind in ("sphere", "cylinder", "capsule"):
        width_m = 2 * numbers(at, "radius")[0]
        size = np.array(
            [width_m, width_m, width_m if kind == "sphere" else numbers(at, "length")[0]]
        )
    else:
        raise unknown("geometry", kind, ("box", "sphere", "cylinder", "capsule", "mesh"))
    return (
        [shape_at(kind, pose, size)] if not 0 <= size.min() < 1e-4 else []
    )  # Tiny ones mark frames.


def shape_at(kind: str, pose: np.ndarray, size_m: np.ndarray) -> Shape:
    return validate(
        Shape, {"kind": kind, "size_m": size_m.round(5).tolist(), **placed(pose, 5)}, kind
    )


def placed(pose: np.ndarray, digits: int = 9) -> dict[str, list[float]]:
    """A pose as the keys of a hand file."""
    values = (pose.round(digits) + 0.0).tolist()  # Adding zero turns -0.0 into 0.0.
    return {"position_m": values[:3], "quat_xyzw": values[3:]}


def _fit_boxes(mesh: Mesh, most: int) -> list[Shape]:
    """Along the link's axes, or the mesh's principal axes if that is clearly tighter."""
    spread_m = mesh.sample(_POINTS)
    principal = np.linalg.eigh(np.cov(spread_m.T))[1]
    principal *= np.linalg.det(principal)
    points_m = np.concatenate([spread_m, mesh.vertices_m[:: len(mesh.vertices_m) // 50_000 + 1]])
    tighter = np.ptp(points_m @ principal, axis=0).prod() < 0.9 * np.ptp(points_m, axis=0).prod()
    axes = principal if tighter else np.eye(3)
    quat = quat_from_matrix(axes)
    return [
        shape_at("box", np.concatenate([axes @ box.center_m, quat]), np.array(box.size_m))
        for box in enclose(points_m @ axes, most)
    ]


def find_mesh(name: str, urdf: Path) -> Path:
    """A package is looked for around the URDF, and then in the sourced ROS workspaces."""
    folder, name = urdf.absolute().parent, name.replace("\\", "/")
    if name.startswith("package://"):
        package, _, rest = unquote(name).removeprefix("package://").partition("/")
        above = [folder, *folder.parents]
        prefixes = filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep))
        roots = [
            *(root for root in above if root.name == package),
            *(root / package for root in above),
            *(Path(prefix, "share", package) for prefix in prefixes),
            *above[:3],  # A download's folder is often named otherwise than its package.
        ]
        paths = [root / rest for root in roots]
    else:
        paths = [folder / (unquote(name[7:]) if name.startswith("file://") else name)]
    way_out = "; or pass --no-meshes for capsules along the bones"
    if paths[0].suffix.lower() not in MESH_SUFFIXES:
        raise InputError(f"{name}: expected one of {', '.join(MESH_SUFFIXES)}; convert it{way_out}")
    for path in paths:
        if path.is_file():
            return path
    raise InputError(f"{name} was not found; put its folder beside the URDF{way_out}")
