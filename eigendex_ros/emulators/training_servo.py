"""Compares a device's step responses with those of the servo that a policy was trained on."""

from collections.abc import Collection

import mujoco
import numpy as np

from eigendex_ros.errors import Fault, unknown
from eigendex_ros.hardware import response
from eigendex_ros.hardware.loop import DriverLoop
from eigendex_ros.policy.contract import Contract
from eigendex_ros.samples import joint_order
from eigendex_ros.shapes import Body, Box
from eigendex_ros.sim.world import World

_NOTHING = Body(name="nothing", boxes=(Box(size_m=(0.01, 0.01, 0.01)),))
_AWAY = np.array([5.0, 5, -5, 0, 0, 0, 1])


def trained_response(
    contract: Contract, names: tuple[str, ...], rest_rad: np.ndarray, step: response.Step
) -> response.Response:
    """The same step in the simulator, with the joints in `names` resting at `rest_rad`."""
    world = World(contract, _NOTHING, ())
    world.model.opt.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_CONTACT)
    target_rad, index = contract.start_rad, contract.joint_names.index(step.joint)
    target_rad[joint_order(contract.joint_names, names)] = rest_rad
    world.reset(target_rad, _AWAY)
    target_rad[index] += step.size_rad
    t_s, q_rad = np.arange(0, response.STEP_S, world.model.opt.timestep), []
    for _ in t_s:
        q_rad.append(world.q_rad[index])
        world.step(target_rad, world.model.opt.timestep)
    return response.describe(t_s, np.array(q_rad), step)


def measure_response(
    loop: DriverLoop, contract: Contract, joints: Collection[str] = ()
) -> list[response.JointResponse]:
    """Moves each of `joints` in turn, by default all. The device must be armed and empty."""
    for joint in set(joints) - set(loop.joint_names):
        raise unknown("joint", joint, loop.joint_names)
    if not loop.driver.guard.powered:
        raise Fault(f"{loop.driver.name} is not armed")
    rest_rad = loop.driver.guard.target_rad
    steps = response.plan_steps(loop.driver.guard.limits, rest_rad)
    steps = [step for step in steps if step.joint in joints or not joints]
    measured = [response.record_step(loop, rest_rad, step) for step in steps]
    return [
        response.suggest(
            step.joint, found, trained_response(contract, loop.joint_names, rest_rad, step)
        )
        for step, found in zip(steps, measured, strict=True)
    ]
