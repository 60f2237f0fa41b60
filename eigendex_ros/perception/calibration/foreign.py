"""Reads the lens and camera-pose files of other tools. A launch file is parsed, never run."""

import ast
import re
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal
from xml.etree import ElementTree

import cv2
import numpy as np
from pydantic import ConfigDict, Field

from eigendex_ros.config import MAX_YAML_BYTES, Settings, read_bytes, read_document, validate
from eigendex_ros.errors import InputError, one_line
from eigendex_ros.perception.calibration.transforms import from_pose, rigid
from eigendex_ros.perception.camera import Intrinsics

LAUNCH_SUFFIXES = (".launch", ".xml", ".py")
_PUBLISHER = "static_transform_publisher"
_FLAGS = ("x", "y", "z", "qx", "qy", "qz", "qw", "frame-id", "child-frame-id")


class Foreign(Settings):
    """Another tool's file, which may hold more than is needed here."""

    model_config = ConfigDict(extra="ignore")


class _Matrix(Foreign):
    data: list[float]


class _Lens(Foreign):
    """ROS camera_info, OpenCV's FileStorage and AprilCube share these keys."""

    image_width: int | None = None
    image_height: int | None = None
    camera_matrix: _Matrix | list[list[float]]
    distortion_model: Literal["plumb_bob", "rational_polynomial"] = "plumb_bob"
    distortion_coefficients: _Matrix | list[float] = Field(default_factory=list)
    dist_coeffs: _Matrix | list[float] | list[list[float]] = Field(default_factory=list)
    projection_matrix: _Matrix | None = None


class _Xyz(Foreign):
    x: float
    y: float
    z: float


class _Xyzw(_Xyz):
    w: float


class _Pose(Foreign):
    translation: _Xyz
    rotation: _Xyzw


class _Parameters(Foreign):
    calibration_type: Literal["eye_in_hand", "eye_on_base"]
    robot_base_frame: str
    robot_effector_frame: str = ""
    tracking_base_frame: str


class _EasyHandeye(Foreign):
    parameters: _Parameters
    transform: _Pose


@dataclass(frozen=True, eq=False)
class NamedTransform:
    parent: str
    child: str
    T_parent_child: np.ndarray


def read_lens_document(path: Path) -> Any:
    """As `read_document`, but also OpenCV's FileStorage, whose header and tags are not YAML."""
    content = read_bytes(path, MAX_YAML_BYTES)
    if b"opencv-matrix" not in content:
        return read_document(path)
    try:
        flags = cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY
        storage = cv2.FileStorage("\n".join(content.decode("utf-8-sig").splitlines()), flags)
        nodes = {key: storage.getNode(key) for key in _Lens.model_fields}
        return {
            key: {"data": node.mat().ravel().tolist()} if node.isMap() else node.real()
            for key, node in nodes.items()
            if node.isMap() or node.isInt()
        }
    except (cv2.error, SystemError, ValueError, AttributeError):
        raise InputError(f"{path}: OpenCV cannot read this as a FileStorage file") from None


def read_lens(
    document: Any, path: Path, size_px: tuple[int, int] | None, rectified: bool
) -> Intrinsics:
    """`size_px` serves a file that gives no image size. `rectified` is for image_rect topics."""
    lens = validate(_Lens, document, path)
    width, height = lens.image_width, lens.image_height
    if width is None or height is None:
        if size_px is None:
            raise InputError(
                f"{path} gives no image size; convert it with `eigendex calibrate import --size`"
            )
        width, height = size_px
    matrix, distortion = lens.camera_matrix, lens.distortion_coefficients or lens.dist_coeffs
    if rectified:
        if lens.projection_matrix is None:
            raise InputError(f"{path}: projection_matrix is missing, and rectified images need it")
        matrix, distortion = lens.projection_matrix, []
    K = _numbers(matrix)
    if len(K) != (expected := 12 if rectified else 9):
        raise InputError(f"{path}: the matrix has {len(K)} numbers, expected {expected}")
    (fx, _, cx), (_, fy, cy) = np.reshape(K, (3, -1))[:2, :3].tolist()
    values = {"width": width, "height": height, "fx": fx, "fy": fy, "cx": cx, "cy": cy}
    return validate(Intrinsics, values | {"distortion": _numbers(distortion)}, path)


def _numbers(matrix: _Matrix | list[Any]) -> list[float]:
    return matrix.data if isinstance(matrix, _Matrix) else np.hstack([[], *matrix]).tolist()


def read_easy_handeye(document: Any, path: Path) -> NamedTransform:
    file = validate(_EasyHandeye, document, path)
    names, shift, turn = file.parameters, file.transform.translation, file.transform.rotation
    in_hand = names.calibration_type == "eye_in_hand"
    parent = names.robot_effector_frame if in_hand else names.robot_base_frame
    pose = [shift.x, shift.y, shift.z, turn.x, turn.y, turn.z, turn.w]
    return _named([*pose, parent, names.tracking_base_frame], path)


def read_launch(path: Path) -> NamedTransform:
    """MoveIt Calibration's result: one static transform, in a ROS 1 or ROS 2 launch file."""
    content = read_bytes(path, MAX_YAML_BYTES)
    try:
        calls = _python_calls(content) if path.suffix.lower() == ".py" else _xml_calls(content)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise InputError(f"{path}: not a launch file of plain values: {one_line(error)}") from None
    if len(calls) != 1:
        raise InputError(f"{path}: found {len(calls)} {_PUBLISHER} nodes, expected 1")
    words = calls[0]
    if flags := {key[2:]: value for key, value in pairwise(words) if key.startswith("--")}:
        words = [flags[flag] for flag in _FLAGS if flag in flags]
    if len(words) != len(_FLAGS):
        raise InputError(
            f"{path}: the arguments are {' '.join(calls[0])}, expected x y z qx qy qz qw and "
            "the two frames"
        )
    return _named(words, path)


def _xml_calls(content: bytes) -> list[list[str]]:
    nodes = ElementTree.fromstring(content).iter("node")
    return [node.get("args", "").split() for node in nodes if _PUBLISHER in node.attrib.values()]


def _python_calls(content: bytes) -> list[list[str]]:
    calls = (node for node in ast.walk(ast.parse(content)) if isinstance(node, ast.Call))
    return [
        np.ravel(ast.literal_eval(given["arguments"])).astype(str).tolist()
        for given in ({keyword.arg: keyword.value for keyword in call.keywords} for call in calls)
        if getattr(given.get("executable"), "value", None) == _PUBLISHER and "arguments" in given
    ]


def _named(words: list[Any], path: Path) -> NamedTransform:
    try:
        return NamedTransform(words[7], words[8], from_pose(words[:7]))
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None


def read_matrix(path: Path, metres_per_unit: float) -> np.ndarray:
    """Four rows of four numbers, as `numpy.savetxt`, `print` or a spreadsheet writes them."""
    try:
        text = read_bytes(path, MAX_YAML_BYTES).decode("utf-8-sig")
        T = np.array(re.sub(r'#.*|[\[\],;"]', " ", text).split(), dtype=float)
        if T.size != 16:
            raise ValueError(f"found {T.size} numbers, expected 16, with decimal points")
        T[3:12:4] *= metres_per_unit
        return rigid(T)
    except ValueError as error:
        raise InputError(f"{path}: {one_line(error)}") from None
