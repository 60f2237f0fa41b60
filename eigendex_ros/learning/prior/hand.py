"""A robot hand, with the points on it that stand for a human hand's keypoints."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import mujoco
import numpy as np
from pydantic import Field, model_validator

from eigendex_ros.config import Settings, UserPath, Vector3, find, load, shipped_names
from eigendex_ros.errors import InputError, unknown
from eigendex_ros.learning.prior.urdf import Mimic, Urdf, read_urdf
from eigendex_ros.robot import RobotName, load_robot

FINGER_RADIUS_M = 0.009
Chain = tuple[str | None, str | None, str | None, str]
"""Links or sites, knuckle to tip, by name or pattern. None: the robot lacks that joint."""


class Fingers(Settings):
    thumb: Chain
    index: Chain
    middle: Chain | None = None
    ring: Chain | None = None
    pinky: Chain | None = None

    @model_validator(mode="after")
    def _check(self) -> "Fingers":
        if not (self.middle or self.ring or self.pinky):
            raise ValueError("expected a thumb, an index finger and at least one more")
        for finger, chain in self:
            if chain and not any(chain[:3]):
                raise ValueError(f"{finger} needs at least one link before its tip")
        return self


class FingerMap(Settings):
    format_version: int = 1
    robot: RobotName | None = None  # A shipped robot or a hand file; or else
    urdf: UserPath | None = None
    fingers: Fingers
    offsets_m: dict[str, Vector3] = Field(default_factory=dict)  # By link or pattern; its frame.


class Point(NamedTuple):
    keypoint: int  # In MediaPipe's order.
    body: int
    offset_m: np.ndarray  # In the body's frame.


@dataclass(frozen=True, eq=False)
class Hand:
    """Joint vectors hold the independent joints only, in the order of `joint_names`."""

    name: str
    urdf: Urdf | None  # None if the finger map names a robot.
    model: mujoco.MjModel  # May include an arm.
    palm: int  # The body that carries every finger.
    fingers: tuple[tuple[Point, ...], ...]  # Thumb first, then index.
    joint_names: tuple[str, ...]
    limits_rad: np.ndarray  # (joints, 2)
    coupling: np.ndarray  # qpos = q_rad @ coupling + offset_rad
    offset_rad: np.ndarray

    @property
    def bones(self) -> list[tuple[Point, Point]]:
        return [bone for finger in self.fingers for bone in pairwise(finger)]

    def posed(self, q_rad: np.ndarray) -> mujoco.MjData:
        data = mujoco.MjData(self.model)
        data.qpos[:] = q_rad @ self.coupling + self.offset_rad
        mujoco.mj_kinematics(self.model, data)
        return data

    def finger_points_m(self, q_rad: np.ndarray) -> list[np.ndarray]:
        """For each finger, its (points, 3) in the model's world frame."""
        data = self.posed(q_rad)
        position_m, rotation = data.xpos, data.xmat.reshape(-1, 3, 3)
        return [
            np.array([position_m[p.body] + rotation[p.body] @ p.offset_m for p in finger])
            for finger in self.fingers
        ]

    def capsules(self, q_rad: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        """For a model with no shapes: bodies, and both ends (2, 3) of a bone in each one's frame.

        Capsules of FINGER_RADIUS_M on them reach the fingertips. A fan of them is the palm.
        """
        data = self.posed(q_rad)
        for finger, at_m in zip(self.fingers, self.finger_points_m(q_rad), strict=True):
            at_m[-1] -= FINGER_RADIUS_M * (last := at_m[-1] - at_m[-2]) / np.linalg.norm(last)
            bodies = [self.palm, *(point.body for point in finger[:-1])]
            for body, ends_m in zip(bodies, pairwise([data.xpos[self.palm], *at_m]), strict=True):
                yield body, (np.array(ends_m) - data.xpos[body]) @ data.xmat[body].reshape(3, 3)

    def palm_axes(self) -> np.ndarray:
        """Rows: out of the palm, towards the index finger, along the fingers.

        They are left-handed on a left hand, so coordinates in them are already mirrored.
        """
        lower_rad, upper_rad = self.limits_rad.T
        flat = self.finger_points_m(np.clip(0, lower_rad, upper_rad))[1:]
        bent = self.finger_points_m((lower_rad + upper_rad) / 2)[1:]
        along = np.sum([finger[-1] - finger[0] for finger in flat], axis=0)
        out = np.cross(flat[0][0] - flat[-1][0], along)
        axes = np.array([out, np.cross(along, out), along])
        axes[0] *= np.sign(sum((b[-1] - f[-1]) @ out for b, f in zip(bent, flat, strict=True)))
        if not (length := np.linalg.norm(axes, axis=1, keepdims=True)).all():
            raise InputError(f"{self.name}: expected fingers side by side that curl to one side")
        return axes / length


def joints_between(model: mujoco.MjModel, palm: int, body: int) -> list[int]:
    """The joints that move `body` against `palm`, from the palm outwards."""
    chain = ancestors(model, body)
    return [j for j in range(model.njnt) if model.jnt_bodyid[j] in chain[: chain.index(palm)]]


def load_hand(hand: str | Path, finger_map: str | Path | None = None) -> Hand:
    """A shipped hand, a finger map that names its URDF, or a URDF. Raises InputError.

    A URDF without `finger_map` gets the shipped map whose links it has.
    """
    if Path(hand).suffix.lower() not in (".urdf", ".xacro"):
        path = find("hands", hand)
        if finger_map is not None:
            raise InputError(f"a finger map goes with a .urdf file, but the hand is {hand}")
        settings = load(FingerMap, path)
        if settings.urdf:
            return _build(path.stem, read_urdf(settings.urdf), settings)
        if not settings.robot:
            raise InputError(
                f"{hand} names no `urdf`; give its URDF file as the hand, and this as --map"
            )
        return _build(path.stem, None, settings)

    urdf = read_urdf(Path(hand))
    links = [body.name for body in urdf.spec.bodies]
    for name in [finger_map] if finger_map else shipped_names("hands"):
        settings = load(FingerMap, find("hands", name))
        if finger_map or any(fnmatchcase(link, settings.fingers.thumb[-1]) for link in links):
            return _build(Path(hand).stem, urdf, settings)
    raise InputError(f"{hand}: no shipped finger map fits its links; write one (docs/priors.md)")


def _build(name: str, urdf: Urdf | None, settings: FingerMap) -> Hand:
    model = urdf.spec.compile() if urdf else load_robot(settings.robot).model
    mimics = urdf.mimics if urdf else _mimics(model)
    places = _places(model, settings.offsets_m)
    fingers = tuple(
        tuple(
            Point(1 + 4 * i + j, *places[_match(name, link, places)])
            for j, link in enumerate(chain)
            if link
        )
        for i, (_, chain) in enumerate(settings.fingers)
        if chain
    )
    palm = max(set.intersection(*(set(ancestors(model, f[0].body)) for f in fingers)))
    moving = sorted({j for f in fingers for j in joints_between(model, palm, f[-1].body)})
    joints = {model.joint(j).name: j for j in moving}
    free = [joint for joint in joints if joint not in mimics]
    coupling, offset_rad = np.zeros((len(free), model.nq)), model.qpos0.copy()
    for joint, j in joints.items():
        leader, multiplier, offset = mimics.get(joint, Mimic(joint, 1, 0))
        if leader not in free:
            raise InputError(f"{name}: {joint} mimics {leader}, expected an independent joint")
        limited = joint in mimics or model.jnt_limited[j]
        if model.jnt_type[j] != mujoco.mjtJoint.mjJNT_HINGE or not limited:
            raise InputError(f"{name}: expected {joint} to be a revolute joint with limits")
        middle_rad = multiplier * model.jnt_range[joints[leader]].mean() + offset
        if model.jnt_limited[j] and not model.jnt_range[j, 0] < middle_rad < model.jnt_range[j, 1]:
            raise InputError(
                f"{name}: mimicking {leader} puts {joint} at {middle_rad:.2f} rad, outside its "
                f"limits {model.jnt_range[j].tolist()}; check the multiplier's sign"
            )
        coupling[free.index(leader), model.jnt_qposadr[j]] = multiplier
        offset_rad[model.jnt_qposadr[j]] = offset
    limits_rad = model.jnt_range[[joints[joint] for joint in free]]
    return Hand(name, urdf, model, palm, fingers, tuple(free), limits_rad, coupling, offset_rad)


def _mimics(model: mujoco.MjModel) -> dict[str, Mimic]:
    pairs = zip(model.eq_obj1id, model.eq_obj2id, model.eq_data, strict=True)
    return {model.joint(j).name: Mimic(model.joint(k).name, *line[1::-1]) for j, k, line in pairs}


def _places(
    model: mujoco.MjModel, offsets_m: dict[str, Vector3]
) -> dict[str, tuple[int, np.ndarray]]:
    places = {model.body(b).name: (b, np.zeros(3)) for b in range(1, model.nbody)}
    for s in range(model.nsite):
        places[model.site(s).name] = int(model.site_bodyid[s]), model.site_pos[s].copy()
    for pattern, offset_m in offsets_m.items():
        if not (names := [name for name in places if fnmatchcase(name, pattern)]):
            raise unknown("link in offsets_m", pattern, places)
        for name in names:
            places[name][1][:] += offset_m
    return places


def _match(hand: str, pattern: str, places: Collection[str]) -> str:
    found = [name for name in places if fnmatchcase(name, pattern)]
    if len(found) != 1:
        names = ", ".join(found or places)
        raise InputError(f"{hand}: {pattern} matches {len(found)} links, expected 1 of {names}")
    return found[0]


def ancestors(model: mujoco.MjModel, body: int) -> list[int]:
    return [body, *ancestors(model, int(model.body_parentid[body]))] if body else [0]
