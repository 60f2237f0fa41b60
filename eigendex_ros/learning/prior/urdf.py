"""The kinematics of a URDF file, as a MuJoCo spec."""

from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import mujoco

from eigendex_ros.config import read_bytes
from eigendex_ros.errors import InputError, one_line

MAX_URDF_BYTES = 16 << 20


class Mimic(NamedTuple):
    leader: str
    multiplier: float
    offset_rad: float


def read_urdf(path: Path) -> tuple[mujoco.MjSpec, dict[str, Mimic]]:
    """The links and joints, and the mimic joints by name. Shapes are dropped: no mesh is needed."""
    try:
        robot = ElementTree.fromstring(read_bytes(path, MAX_URDF_BYTES))
        if robot.tag != "robot":
            raise ValueError(f"the top element is <{robot.tag}>")
        mimics = {}
        for joint in robot.findall("joint"):
            if (mimic := joint.find("mimic")) is not None:
                numbers = float(mimic.get("multiplier", 1)), float(mimic.get("offset", 0))
                mimics[joint.get("name", "")] = Mimic(mimic.get("joint", ""), *numbers)
                joint.remove(mimic)
        for link in robot.findall("link"):
            link[:] = link.findall("inertial")
        robot[:] = robot.findall("link") + robot.findall("joint")
        spec = mujoco.MjSpec.from_string(ElementTree.tostring(robot, encoding="unicode"))
        spec.compiler.fusestatic = False  # Fingertips are usually fixed links.
        spec.compiler.balanceinertia = True
        spec.compiler.boundmass, spec.compiler.boundinertia = 1e-4, 1e-9
        spec.compile()
    except InputError:
        raise
    except (ElementTree.ParseError, ValueError) as error:
        raise InputError(f"{path}: expected a URDF file; {one_line(error)}") from None
    return spec, mimics
