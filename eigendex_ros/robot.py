"""A robot's joints and kinematics, read from its MJCF. Its world frame is the robot frame."""

import hashlib
import json
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any
from xml.etree import ElementTree

import numpy as np
from pydantic import PlainSerializer, PlainValidator, ValidationInfo

from eigendex_ros.config import ASSETS, load, may_read, shipped_names, user_path, validate
from eigendex_ros.errors import InputError, one_line, unknown
from eigendex_ros.hand_file import HandFile
from eigendex_ros.samples import joint_order

if TYPE_CHECKING:
    import mujoco


class OwnHand(str):
    """The name of a user's hand, which carries the hand along, into other processes too.

    It ends in a hash of the hand, so equal names mean equal joints, limits and frames.
    """

    file: HandFile
    document: dict[str, Any]

    def __new__(cls, file: HandFile) -> "OwnHand":
        document = file.model_dump(mode="json", exclude_defaults=True)
        digest = hashlib.sha256(json.dumps(document, sort_keys=True).encode()).hexdigest()
        name = super().__new__(cls, f"{file.name}@{digest[:12]}")
        name.file, name.document = file, {"format_version": file.format_version} | document
        return name

    def __reduce__(self) -> tuple[type, tuple[HandFile]]:
        return OwnHand, (self.file,)


@dataclass(frozen=True, eq=False)
class Robot:
    """MuJoCo is loaded only for `model`, which saves the nodes that need just names 30 MB each."""

    name: str
    mjcf: str
    joint_names: tuple[str, ...]  # The driven ones, in the order of the model's actuators.
    link_names: tuple[str, ...]

    @cached_property
    def model(self) -> "mujoco.MjModel":
        """Shared: do not change it."""
        import mujoco

        try:
            return mujoco.MjModel.from_xml_string(self.mjcf)
        except ValueError as error:
            raise InputError(f"robot {self.name}: {one_line(error)}") from None

    @property
    def joint_ids(self) -> np.ndarray:
        """Where `joint_names` are among the model's joints, `qpos` and `qvel`."""
        return self.model.actuator_trnid[:, 0]

    @property
    def limits_rad(self) -> np.ndarray:
        """(joints, 2): the device's lower and upper limits."""
        return self.model.jnt_range[self.joint_ids]

    @property
    def rated_speed_rad_s(self) -> np.ndarray:
        """Infinite where the model states none."""
        joints = self.name.file.joints if isinstance(self.name, OwnHand) else {}
        rated = {name: joint.speed_rad_s for name, joint in joints.items()}
        return np.array([rated.get(name) or np.inf for name in self.joint_names])

    def link_index(self, link: str) -> int:
        if link not in self.link_names:
            raise unknown(f"link of {self.name}", link, self.link_names[1:])
        return self.link_names.index(link)


@cache
def load_robot(name: str) -> Robot:
    """A robot from `config/robots` by name, or the hand that an `OwnHand` carries."""
    if isinstance(name, OwnHand):
        mjcf = name.file.mjcf()
    elif name in shipped_names("robots"):
        mjcf = (ASSETS / "config" / "robots" / f"{name}.xml").read_text(encoding="utf-8")
    else:
        raise unknown("robot", name, [*shipped_names("robots"), "or a hand file"])
    root = ElementTree.fromstring(mjcf)
    joints = tuple(servo.attrib["joint"] for servo in root.iterfind("actuator/position"))
    links = (body.attrib["name"] for body in root.iterfind("worldbody//body"))
    return Robot(name, mjcf, joints, ("world", *links))


def find_robot(name_or_path: str | Path, base: Path = Path()) -> str:
    """The name for `load_robot`, from a shipped robot's name or a hand file. Raises InputError."""
    if isinstance(name_or_path, OwnHand):
        return name_or_path
    path = user_path(name_or_path, base)
    if path.suffix.lower() in (".urdf", ".xacro"):
        raise InputError(f"expected a hand file; make one with `eigendex hand {path} -o FOLDER`")
    if path.suffix:
        return OwnHand(load(HandFile, path))
    return load_robot(str(name_or_path).strip().lower()).name


def _read_robot(value: object, info: ValidationInfo) -> str:
    if isinstance(value, dict):
        return OwnHand(validate(HandFile, value, "the hand"))
    if not isinstance(value, str | Path):
        raise InputError(f"expected a robot's name or a hand file, got {str(value)[:60]!r}")
    if may_read(info):
        return find_robot(value, Path(info.context or ""))
    return load_robot(value if isinstance(value, OwnHand) else str(value).strip().lower()).name


RobotName = Annotated[
    str,
    PlainValidator(_read_robot),
    PlainSerializer(lambda name: name.document if isinstance(name, OwnHand) else name),
]
"""In a user's file, a shipped robot or the path of a hand file. It is stored as the hand itself."""


def all_angles(model: "mujoco.MjModel", q_rad: np.ndarray) -> np.ndarray:
    """The robot's part of `qpos`, from (..., driven joints): mimic joints follow their leaders."""
    if not model.neq:
        return q_rad
    angles_rad = np.empty_like(q_rad, shape=(*q_rad.shape[:-1], model.nu + model.neq))
    angles_rad[..., model.actuator_trnid[:, 0]] = q_rad
    offset_rad, multiplier = model.eq_data[:, :2].T
    angles_rad[..., model.eq_obj1id] = offset_rad + multiplier * angles_rad[..., model.eq_obj2id]
    return angles_rad


class Kinematics:
    """Forward kinematics for joint vectors in a given order. Not thread-safe."""

    def __init__(self, robot: Robot, joint_names: tuple[str, ...]) -> None:
        import mujoco

        self.robot, data = robot, mujoco.MjData(robot.model)
        self._order = joint_order(joint_names, robot.joint_names)
        # `place` reads `qpos`, and fills `placed`: each link's position, xyz and w.
        self.place = partial(mujoco.mj_kinematics, robot.model, data)
        self.qpos, self.placed = data.qpos, (data.xpos, data.xquat[:, 1:], data.xquat[:, :1])

    def qpos_of(self, q_rad: np.ndarray) -> np.ndarray:
        return all_angles(self.robot.model, q_rad.take(self._order, 1))

    def link_poses(self, q_rad: np.ndarray) -> np.ndarray:
        """(batch, links, 7) in the robot frame from (batch, joints); links as in `link_names`."""
        poses = np.empty((len(q_rad), len(self.robot.link_names), 7))
        for row, qpos in enumerate(self.qpos_of(q_rad)):
            self.qpos[:] = qpos
            self.place()
            poses[row, :, :3], poses[row, :, 3:6], poses[row, :, 6:] = self.placed
        return poses
