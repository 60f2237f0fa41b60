"""A hand on a free-flying wrist, above a box on a table."""

import mujoco
import numpy as np

from eigendex_ros.geometry import WXYZ_FROM_XYZW, quat_from_matrix
from eigendex_ros.learning.optimizer.pregrasp import Pregrasp
from eigendex_ros.learning.optimizer.settings import STEP_S, GraspTask
from eigendex_ros.learning.prior.hand import FINGER_RADIUS_M, Hand

WRIST_AXES = 6  # x y z, then turns about x, y and z, all at the box's centre.
_OBJECT_BIT, _TABLE_BIT = 1, 2
_GRIP_DEPTH_M = 0.03  # From the box's top down to the fingertips.
_GEOM, _JOINT = mujoco.mjtGeom, mujoco.mjtJoint


def build_scene(
    hand: Hand, pregrasp: Pregrasp, task: GraspTask
) -> tuple[mujoco.MjModel, list[int]]:
    """The model, and which of the hand's `qpos` its finger joints are.

    With the wrist at zero and the fingers in `pregrasp`, the tips flank the box's top.
    Every hand gets the same servos, and a hand without shapes gets capsules along its bones.
    """
    spec = mujoco.MjSpec()
    spec.compiler.degree = False
    spec.option.timestep, spec.option.tolerance = STEP_S, 1e-4
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.option.cone, spec.option.impratio = mujoco.mjtCone.mjCONE_ELLIPTIC, 10
    spec.default.geom.solimp[:2] = 0.95, 0.99
    spec.default.geom.contype, spec.default.geom.conaffinity = 0, _OBJECT_BIT | _TABLE_BIT
    spec.worldbody.add_geom(
        type=_GEOM.mjGEOM_PLANE, size=[1, 1, 1], contype=_TABLE_BIT, conaffinity=0
    )

    center_m = [0, 0, task.size_m[2] / 2]
    wrist = spec.worldbody.add_body(pos=center_m, gravcomp=1, mass=0.1, inertia=[1e-4] * 3)
    for axis in np.eye(3):
        _servo(spec, wrist.add_joint(type=_JOINT.mjJNT_SLIDE, axis=axis), 2000, 80, 0, 40)
    for axis in np.eye(3):
        _servo(spec, wrist.add_joint(axis=axis), 50, 2, 0.01, 5)

    source, data = hand.model, hand.posed(pregrasp.q_rad)
    rotation, origin_m = pregrasp.axes, pregrasp.origin_m
    quat = quat_from_matrix(rotation @ data.xmat[hand.palm].reshape(3, 3))[WXYZ_FROM_XYZW]
    palm_m = rotation @ (data.xpos[hand.palm] - origin_m)
    palm_m[2] += max(center_m[2] - _GRIP_DEPTH_M, 0)
    bodies = {hand.palm: wrist.add_body(pos=palm_m, quat=quat)}
    for b in range(hand.palm + 1, source.nbody):
        if parent := bodies.get(source.body_parentid[b]):
            bodies[b] = parent.add_body(pos=source.body_pos[b], quat=source.body_quat[b])
    for b, body in bodies.items():
        body.gravcomp, body.explicitinertial = 1, True
        body.mass, body.inertia = source.body_mass[b], source.body_inertia[b]
        body.ipos, body.iquat = source.body_ipos[b], source.body_iquat[b]
    joints = [j for j in range(source.njnt) if source.jnt_bodyid[j] in bodies.keys() - {hand.palm}]
    for j in joints:
        joint = bodies[source.jnt_bodyid[j]].add_joint(
            pos=source.jnt_pos[j], axis=source.jnt_axis[j], range=source.jnt_range[j]
        )
        _servo(spec, joint, 2, 0.1, 0.001, 0.7)
    shapes = [source.geom(g) for g in range(source.ngeom) if source.geom_bodyid[g] in bodies]
    for g in shapes:
        bodies[g.bodyid[0]].add_geom(type=int(g.type[0]), size=g.size, pos=g.pos, quat=g.quat)
    for b, ends_m in () if shapes else hand.capsules(pregrasp.q_rad):
        bodies[b].add_geom(
            type=_GEOM.mjGEOM_CAPSULE, fromto=ends_m.ravel(), size=[FINGER_RADIUS_M, 0, 0]
        )

    box = spec.worldbody.add_body(pos=center_m)
    box.add_freejoint()
    half_m = np.divide(task.size_m, 2)
    box.add_geom(type=_GEOM.mjGEOM_BOX, size=half_m, mass=task.mass_kg, contype=_OBJECT_BIT)
    return spec.compile(), source.jnt_qposadr[joints].tolist()


def _servo(
    spec: mujoco.MjSpec,
    joint: mujoco.MjsJoint,
    kp: float,
    kd: float,
    armature: float,
    effort: float,
) -> None:
    joint.name, joint.armature = f"joint_{len(spec.actuators)}", armature
    joint.damping[0] = kd
    actuator = spec.add_actuator(target=joint.name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
    actuator.set_to_position(kp=kp)
    actuator.forcerange = -effort, effort
