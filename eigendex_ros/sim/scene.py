"""Builds the MuJoCo model of a robot, one free object and the furniture around them."""

import math
from collections.abc import Sequence

import mujoco

from eigendex_ros.policy.contract import Contract
from eigendex_ros.robot import load_robot
from eigendex_ros.shapes import Body, Box

OBJECT_BODY = "object"
_OBJECT_BIT, _FURNITURE_BIT = 1, 2  # The robot files use the same bits.
_DENSITY_KG_M3 = 400
_FURNITURE_FRICTION = 0.5


def build_model(contract: Contract, body: Body, furniture: Sequence[Box]) -> mujoco.MjModel:
    """The robot has the contract's servo gains, and a step that divides its control period.

    `qpos` holds the robot's joints, at `Robot.joint_ids`, and ends with the object's x y z and
    wxyz quaternion. `ctrl` holds the joint targets in `Robot.joint_names` order.
    """
    robot = load_robot(contract.robot)
    spec = mujoco.MjSpec.from_string(robot.mjcf)
    period_s = 1 / contract.rate_hz
    spec.option.timestep = period_s / math.ceil(period_s / spec.option.timestep - 1e-6)

    for box in furniture:
        geom = _add_box(spec.worldbody, box, _FURNITURE_FRICTION)
        geom.contype, geom.conaffinity, geom.priority = _FURNITURE_BIT, 0, 1
    free = spec.worldbody.add_body(name=OBJECT_BODY)
    free.add_freejoint()
    for box in body.boxes:
        geom = _add_box(free, box, body.friction)
        geom.contype, geom.conaffinity = _OBJECT_BIT, _FURNITURE_BIT
        geom.mass = box.mass_kg or _DENSITY_KG_M3 * math.prod(box.size_m)

    model = spec.compile()
    for name, joint in contract.joints.items():
        index = robot.joint_names.index(name)
        if joint.kp is not None:
            model.actuator_gainprm[index, 0], model.actuator_biasprm[index, 1] = joint.kp, -joint.kp
        if joint.kd is not None:
            model.joint(name).damping[0] = joint.kd
    return model


def _add_box(parent: mujoco.MjsBody, box: Box, friction: float) -> mujoco.MjsGeom:
    geom = parent.add_geom(
        type=mujoco.mjtGeom.mjGEOM_BOX,
        pos=box.center_m,
        size=[edge_m / 2 for edge_m in box.size_m],
        rgba=[*box.rgb, 1],
    )
    geom.friction[0] = friction
    return geom
