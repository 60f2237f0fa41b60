"""A URDF file: its kinematics as a MuJoCo spec, and what MuJoCo leaves out."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import mujoco

from eigendex_ros.config import read_bytes
from eigendex_ros.errors import InputError, one_line

MAX_URDF_BYTES = 16 << 20
MAX_URDF_LINKS = 400  # A humanoid with two hands has about 150.


class Mimic(NamedTuple):
    leader: str
    multiplier: float
    offset_rad: float


@dataclass(frozen=True, eq=False)
class Urdf:
    path: Path
    spec: mujoco.MjSpec  # Links and joints alone, so that no mesh is needed.
    mimics: dict[str, Mimic]  # By joint.
    speeds_rad_s: dict[str, float]  # By joint; 0 where the file states none.
    shapes: dict[str, list[ElementTree.Element]]  # By link: its collisions, or else its visuals.


def read_urdf(path: Path) -> Urdf:
    """Raises InputError."""
    content = read_bytes(path, MAX_URDF_BYTES)
    try:
        robot = ElementTree.fromstring(content)
        if robot.tag != "robot":
            raise ValueError(f"the top element is <{robot.tag}>")
        if any(child.tag.endswith(("}include", "}macro", "}property")) for child in robot):
            raise ValueError("this is xacro; expand it with `xacro FILE > hand.urdf`")
        links, joints = robot.findall("link"), robot.findall("joint")
        if (count := max(len(links), len(joints))) > MAX_URDF_LINKS:
            raise ValueError(f"{count:,} links are over the limit of {MAX_URDF_LINKS}")
        mimics, speeds_rad_s, shapes = {}, {}, {}
        for joint in joints:
            name = joint.get("name", "")
            if (mimic := joint.find("mimic")) is not None:
                numbers = float(mimic.get("multiplier", 1)), float(mimic.get("offset", 0))
                mimics[name] = Mimic(mimic.get("joint", ""), *numbers)
                joint.remove(mimic)
            if (limit := joint.find("limit")) is not None:
                speeds_rad_s[name] = float(limit.get("velocity", 0))
        for link in links:
            shapes[link.get("name", "")] = link.findall("collision") or link.findall("visual")
            link[:] = link.findall("inertial")
        robot[:] = links + joints
        spec = mujoco.MjSpec.from_string(ElementTree.tostring(robot, encoding="unicode"))
        spec.compiler.fusestatic = False  # Fingertips are usually fixed links.
        spec.compiler.balanceinertia = True
        spec.compiler.boundmass, spec.compiler.boundinertia = 1e-4, 1e-9
        spec.compile()
    except (ElementTree.ParseError, ValueError, LookupError, RecursionError) as error:
        raise InputError(f"{path}: expected a URDF file; {one_line(error)}") from None
    return Urdf(path, spec, mimics, speeds_rad_s, shapes)
