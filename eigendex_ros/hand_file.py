"""A user's own hand as plain data, which policies and logs carry whole. It names no other file."""

from collections.abc import Iterable
from typing import Annotated, Literal
from xml.etree.ElementTree import Element, SubElement, fromstring, tostring

from pydantic import AfterValidator, Field, NonNegativeFloat, PositiveFloat, model_validator

from eigendex_ros.config import Settings, Vector3
from eigendex_ros.errors import unknown
from eigendex_ros.shapes import Size3

MAX_LINKS = 96
MAX_SHAPES = 64  # Of one link.
_TURN_RAD = 6.2832
_RESERVED_LINKS = ("world", "object")
# The physics of config/robots/allegro.xml. Collision bits: 1 the object, 4 the hand with itself.
_FRAME = """<mujoco>
  <compiler angle="radian" balanceinertia="true" boundmass="1e-4" boundinertia="1e-9"/>
  <option timestep="0.003334" cone="elliptic" impratio="10" tolerance="1e-6"/>
  <default>
    <geom solref="0.01 1" solimp="0.95 0.99 0.001"/>
    <equality solref="0.007 1" solimp="0.99 0.999 0.001"/>
    <default class="robot"><geom rgba="0.3 0.3 0.33 1"/><joint armature="0.001"/></default>
  </default>
  <worldbody/><contact/><equality/><actuator/>
</mujoco>"""


def _unit(values: tuple[float, ...]) -> tuple[float, ...]:
    if not 0.99 < (length := sum(value * value for value in values) ** 0.5) < 1.01:
        raise ValueError(f"expected a length of 1, got {length:.3g}")
    return values


Name = Annotated[str, Field(pattern=r"^[^\x00-\x1f]{1,100}$")]


class Placed(Settings):
    position_m: Vector3 = (0.0, 0.0, 0.0)
    quat_xyzw: Annotated[tuple[float, float, float, float], AfterValidator(_unit)] = (0, 0, 0, 1.0)


class Shape(Placed):
    """A cylinder or a capsule lies along z."""

    kind: Literal["box", "sphere", "cylinder", "capsule"]
    size_m: Size3  # Full extents. A capsule's z leaves out its two caps.


class Inertia(Placed):
    mass_kg: NonNegativeFloat
    moments_kg_m2: tuple[NonNegativeFloat, NonNegativeFloat, NonNegativeFloat]


class Named(Settings):
    name: Name


class Hinge(Named):
    """It turns its link about an axis through the link's origin."""

    axis: Annotated[Vector3, AfterValidator(_unit)]


class DrivenJoint(Hinge):
    lower_rad: float
    upper_rad: float
    speed_rad_s: PositiveFloat | None = None
    torque_nm: PositiveFloat
    kp: PositiveFloat  # N m/rad.
    kd: NonNegativeFloat  # N m s/rad.

    @property
    def cupped_rad(self) -> float:
        """Half-way from zero to the middle of its range: a finger curls a little, unspread."""
        edge_rad = (self.upper_rad - self.lower_rad) / 10
        angle_rad = (self.lower_rad + self.upper_rad) / 4
        return round(min(max(angle_rad, self.lower_rad + edge_rad), self.upper_rad - edge_rad), 3)

    @model_validator(mode="after")
    def _check(self) -> "DrivenJoint":
        if not -_TURN_RAD <= self.lower_rad < self.upper_rad <= _TURN_RAD:
            raise ValueError(
                f"expected {self.name} to have lower_rad < upper_rad, in radians; got "
                f"{self.lower_rad} and {self.upper_rad}"
            )
        return self


class MimicJoint(Hinge):
    leader: Name
    multiplier: float = 1.0
    offset_rad: float = 0.0


class Link(Placed, Named):
    """Placed in its parent, or else in the robot frame. With no joint it is fixed there."""

    parent: Name | None = None
    joint: DrivenJoint | None = None
    mimic: MimicJoint | None = None
    inertia: Inertia | None = None
    shapes: tuple[Shape, ...] = Field(default=(), max_length=MAX_SHAPES)


class HandFile(Settings):
    format_version: int = 1
    name: str = Field(pattern=r"^[a-z0-9_]{1,40}$")
    friction: PositiveFloat = 1.0
    gravity_m_s2: Vector3 = (0.0, 0.0, -9.81)  # In the robot frame.
    links: tuple[Link, ...] = Field(max_length=MAX_LINKS)  # Parents first.
    overlapping: tuple[tuple[Name, Name], ...] = Field(default=(), max_length=MAX_LINKS**2)

    @property
    def joints(self) -> dict[str, DrivenJoint]:
        return {link.joint.name: link.joint for link in self.links if link.joint}

    @model_validator(mode="after")
    def _check(self) -> "HandFile":
        links, hinges = list(_RESERVED_LINKS), set()
        for link in self.links:
            if link.name in links:
                raise ValueError(f"the link name {link.name} is taken")
            if link.parent and link.parent not in links[2:]:
                raise unknown(f"parent of {link.name}", link.parent, links[2:])
            if link.joint and link.mimic:
                raise ValueError(f"{link.name} has both a joint and a mimic, expected one")
            if link.mimic and link.mimic.leader not in self.joints:
                raise unknown(f"leader of {link.mimic.name}", link.mimic.leader, self.joints)
            if hinge := link.joint or link.mimic:
                if hinge.name in hinges:
                    raise ValueError(f"the joint name {hinge.name} is taken")
                hinges.add(hinge.name)
            links.append(link.name)
        if not hinges:
            raise ValueError("expected at least one joint")
        for name in {name for pair in self.overlapping for name in pair}.difference(links[2:]):
            raise unknown("link in overlapping", name, links[2:])
        return self

    def mjcf(self) -> str:
        """Fingers collide with each other, except where their links are `overlapping`."""
        root = fromstring(_FRAME)
        root.findall("option")[0].set("gravity", " ".join(map(str, self.gravity_m_s2)))
        world, contact, equality, actuator = root[-4:]
        bodies: dict[str | None, Element] = {None: world}
        moved_by: dict[str | None, list[str]] = {None: []}  # From the first joint to the link.
        apart = list(self.overlapping)
        for link in self.links:
            body = _add(bodies[link.parent], "body", link, name=link.name, childclass="robot")
            above = moved_by[link.parent]
            moves = bool(above or link.joint or link.mimic)
            bodies[link.name], moved_by[link.name] = body, [*above, link.name] * moves
            apart += [(other, link.name) for other in above]
            if mass := link.inertia:
                _add(body, "inertial", mass, mass=mass.mass_kg, diaginertia=mass.moments_kg_m2)
            if joint := link.joint:
                limits = {
                    "range": (joint.lower_rad, joint.upper_rad),
                    "actuatorfrcrange": (-joint.torque_nm, joint.torque_nm),
                }
                _add(
                    body,
                    "joint",
                    None,
                    name=joint.name,
                    axis=joint.axis,
                    damping=joint.kd,
                    **limits,
                )
            if mimic := link.mimic:
                _add(body, "joint", None, name=mimic.name, axis=mimic.axis)
                line = (mimic.offset_rad, mimic.multiplier, 0, 0, 0)
                _add(equality, "joint", None, joint1=mimic.name, joint2=mimic.leader, polycoef=line)
            for shape in link.shapes:
                half_m = [edge_m / 2 for edge_m in shape.size_m]
                size = half_m if shape.kind == "box" else half_m[::2]
                touch = {"contype": 4 * moves, "conaffinity": 3 + 4 * moves}
                _add(
                    body, "geom", shape, type=shape.kind, size=size, friction=self.friction, **touch
                )
        for one, other in apart:
            _add(contact, "exclude", None, body1=one, body2=other)
        for name in (hinge.attrib["name"] for hinge in world.iter("joint")):  # In MuJoCo's order.
            if name in self.joints:
                _add(actuator, "position", None, joint=name, kp=self.joints[name].kp)
        return tostring(root, encoding="unicode")


def _add(parent: Element, tag: str, at: Placed | None, **values: float | Iterable) -> Element:
    if at:
        values |= {"pos": at.position_m, "quat": (at.quat_xyzw[3], *at.quat_xyzw[:3])}
    texts = {
        key: " ".join(map(str, value)) if isinstance(value, tuple | list) else str(value)
        for key, value in values.items()
    }
    return SubElement(parent, tag, texts)
