"""Turns a URDF hand into a hand file."""

from typing import Any

import mujoco
import numpy as np

from eigendex_ros.config import validate
from eigendex_ros.errors import InputError, unknown
from eigendex_ros.geometry import XYZW_FROM_WXYZ, pose_from_matrix
from eigendex_ros.hand_file import HandFile, Shape
from eigendex_ros.learning.new_hand.link_shapes import link_shapes, placed, shape_at
from eigendex_ros.learning.prior.hand import FINGER_RADIUS_M, Hand, ancestors
from eigendex_ros.learning.prior.urdf import Urdf
from eigendex_ros.robot import OwnHand, all_angles, load_robot
from eigendex_ros.text import slug

MAX_TORQUE_NM = 5.0  # A finger's effort above this, or of zero, is a placeholder.
# The Allegro's servo in DeXtreme: its torque, the error that saturates it, and kd / kp.
USUAL_TORQUE_NM, _SATURATION_RAD, _LAG_S = 0.5, 0.25, 0.05


def convert(
    hand: Hand, root: str | None = None, root_pose: np.ndarray | None = None, meshes: bool = True
) -> tuple[HandFile, list[str]]:
    """The hand file, and a sentence on each thing that had to be assumed. Raises InputError.

    It holds the links from `root` down. `root_pose` is that link's in the robot frame.
    """
    urdf, model = hand.urdf, hand.model
    if urdf is None:
        raise InputError(f"{hand.name} names a robot; expected a URDF file")
    top = _root(hand, root)
    names = {b: model.body(b).name for b in range(model.nbody) if top in ancestors(model, b)}
    shapes = {b: link_shapes(urdf, name) if meshes else [] for b, name in names.items()}
    notes = []
    if not any(shapes[b] for b in names if model.body_weldid[b] != model.body_weldid[top]):
        notes.append("The fingers have no shapes, so capsules along the bones stand in for them.")
        for b, ends_m in hand.capsules(np.clip(0, *hand.limits_rad.T)):
            shapes[b] += _capsule(ends_m)

    links = []
    guessed: list[str] = []
    for b, name in names.items():
        link: dict[str, Any] = {"name": name, "shapes": shapes[b]}
        if b == top:
            link |= placed(_palm_up(hand, top) if root_pose is None else root_pose)
        else:
            link |= placed(np.append(model.body_pos[b], model.body_quat[b, XYZW_FROM_WXYZ]))
            link["parent"] = names[model.body_parentid[b]]
        if model.body_mass[b] > 1e-4:  # Or else the URDF has none, and the shapes give it.
            pose = np.append(model.body_ipos[b], model.body_iquat[b, XYZW_FROM_WXYZ])
            moments = [float(f"{moment:.5g}") for moment in model.body_inertia[b]]
            link["inertia"] = placed(pose, 6) | {
                "mass_kg": model.body_mass[b],
                "moments_kg_m2": moments,
            }
        if b != top and model.body_jntnum[b]:
            link |= _joint(urdf, model, model.body_jntadr[b], guessed)
        links.append(link)
    if guessed:
        notes.append(
            f"The effort of {guessed[0]} and {len(guessed) - 1} more is missing or over "
            f"{MAX_TORQUE_NM:g} N m, so {USUAL_TORQUE_NM:g} N m stands in for it."
        )
    file = validate(HandFile, {"name": slug(urdf.path.stem)[:40], "links": links}, str(urdf.path))
    return file.model_copy(update={"overlapping": _overlapping(file)}), notes


def _root(hand: Hand, root: str | None) -> int:
    """By default the highest link that is fixed to the palm, which leaves an arm out."""
    model = hand.model
    above = {model.body(b).name: b for b in ancestors(model, hand.palm)[:-1]}
    if not above:
        raise InputError(f"{hand.name}: the fingers hang from `world`; give the palm another name")
    if root is None:
        return min(
            b for b in above.values() if model.body_weldid[b] == model.body_weldid[hand.palm]
        )
    if root not in above:
        raise unknown("link above the fingers", root, above)
    return above[root]


def _palm_up(hand: Hand, top: int) -> np.ndarray:
    """The root's pose in a frame at its origin with x along the fingers and z out of the palm."""
    out, _, along = hand.palm_axes()
    R_world_root = hand.posed(np.zeros(len(hand.joint_names))).xmat[top].reshape(3, 3)
    T = np.eye(4)
    T[:3, :3] = np.array([along, np.cross(out, along), out]) @ R_world_root
    return pose_from_matrix(T)


def _joint(urdf: Urdf, model: mujoco.MjModel, j: int, guessed: list[str]) -> dict[str, Any]:
    name = model.joint(j).name
    hinge = {"name": name, "axis": (model.jnt_axis[j].round(9) + 0.0).tolist()}
    is_hinge = model.jnt_type[j] == mujoco.mjtJoint.mjJNT_HINGE
    if is_hinge and name in urdf.mimics:
        return {"mimic": hinge | urdf.mimics[name]._asdict()}
    if not (is_hinge and model.jnt_limited[j]):
        raise InputError(f"{urdf.path}: expected {name} to be a revolute joint with limits")
    torque_nm = model.jnt_actfrcrange[j, 1]
    if not 0 < torque_nm <= MAX_TORQUE_NM:
        torque_nm = USUAL_TORQUE_NM
        guessed.append(name)
    speed_rad_s = urdf.speeds_rad_s.get(name) or None
    kp = torque_nm / _SATURATION_RAD
    kd = max(kp * _LAG_S, torque_nm / (speed_rad_s or np.inf))  # No faster than it is rated.
    limits = dict(zip(("lower_rad", "upper_rad"), model.jnt_range[j], strict=True))
    servo = {"torque_nm": torque_nm, "kp": round(kp, 6), "kd": round(kd, 6)}
    return {"joint": hinge | limits | {"speed_rad_s": speed_rad_s} | servo}


def _capsule(ends_m: np.ndarray) -> list[Shape]:
    if (length_m := np.linalg.norm(bone_m := ends_m[1] - ends_m[0])) < 1e-4:
        return []
    wxyz = np.zeros(4)
    mujoco.mju_quatZ2Vec(wxyz, bone_m)
    size_m = np.array([2 * FINGER_RADIUS_M, 2 * FINGER_RADIUS_M, length_m])
    return [shape_at("capsule", np.append(ends_m.mean(axis=0), wxyz[XYZW_FROM_WXYZ]), size_m)]


def _overlapping(file: HandFile) -> tuple[tuple[str, str], ...]:
    """Links whose rough shapes meet in a flat or a cupped hand, and would jam each other."""
    robot = load_robot(OwnHand(file))
    model, data, pairs = robot.model, mujoco.MjData(robot.model), set()
    cupped_rad = np.array([file.joints[name].cupped_rad for name in robot.joint_names])
    for q_rad in (np.clip(0, *robot.limits_rad.T), cupped_rad):
        data.qpos[:] = all_angles(model, q_rad)
        mujoco.mj_forward(model, data)
        for bodies in np.sort(model.geom_bodyid[data.contact.geom], axis=1):
            pairs.add((robot.link_names[bodies[0]], robot.link_names[bodies[1]]))
    return tuple(sorted(pairs))
