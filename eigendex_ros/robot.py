"""A robot's joints and kinematics, read from its MJCF file. Its world frame is the robot frame."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING, Annotated
from xml.etree import ElementTree

import numpy as np
from pydantic import AfterValidator

from eigendex_ros.config import ASSETS, shipped_names
from eigendex_ros.errors import unknown
from eigendex_ros.samples import joint_order

if TYPE_CHECKING:
    import mujoco


@dataclass(frozen=True, eq=False)
class Robot:
    """MuJoCo is loaded only for `model`, which saves the nodes that need just names 30 MB each."""

    name: str
    mjcf: str
    joint_names: tuple[str, ...]
    link_names: tuple[str, ...]

    @cached_property
    def model(self) -> "mujoco.MjModel":
        """Shared: do not change it."""
        import mujoco

        return mujoco.MjModel.from_xml_string(self.mjcf)

    @property
    def limits_rad(self) -> np.ndarray:
        """(joints, 2): the device's lower and upper limits."""
        return self.model.jnt_range

    def link_index(self, link: str) -> int:
        if link not in self.link_names:
            raise unknown(f"link of {self.name}", link, self.link_names[1:])
        return self.link_names.index(link)


@cache
def load_robot(name: str) -> Robot:
    """A robot from `config/robots`, by name."""
    if name not in shipped_names("robots"):
        raise unknown("robot", name, shipped_names("robots"))
    mjcf = (ASSETS / "config" / "robots" / f"{name}.xml").read_text(encoding="utf-8")
    [world] = ElementTree.fromstring(mjcf).findall("worldbody")
    joints, links = ([part.attrib["name"] for part in world.iter(tag)] for tag in ("joint", "body"))
    return Robot(name, mjcf, tuple(joints), ("world", *links))


RobotName = Annotated[str, AfterValidator(lambda name: load_robot(name.strip().lower()).name)]


class Kinematics:
    """Forward kinematics for joint vectors in a given order. Not thread-safe."""

    def __init__(self, robot: Robot, joint_names: tuple[str, ...]) -> None:
        import mujoco

        self.robot, self._forward = robot, mujoco.mj_kinematics
        self._data = mujoco.MjData(robot.model)
        self._qpos, xquat = self._data.qpos, self._data.xquat
        self._parts = (self._data.xpos, xquat[:, 1:], xquat[:, 0])  # Views: position, xyz, w.
        self._order = joint_order(joint_names, robot.joint_names)

    def link_poses(self, q_rad: np.ndarray) -> np.ndarray:
        """(batch, links, 7) in the robot frame from (batch, joints); links as in `link_names`."""
        model, data = self.robot.model, self._data
        poses = np.empty((len(q_rad), model.nbody, 7))
        for row, q in enumerate(q_rad.take(self._order, 1)):
            self._qpos[:] = q
            self._forward(model, data)
            poses[row, :, :3], poses[row, :, 3:6], poses[row, :, 6] = self._parts
        return poses
