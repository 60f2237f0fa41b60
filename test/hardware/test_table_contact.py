"""The guard in front of MuJoCo, with the contact forces measured."""

import mujoco
import numpy as np
import pytest

from eigendex_ros.hardware.device import Reading
from eigendex_ros.hardware.safety.guard import Guard
from eigendex_ros.policy.contract import load_contract
from eigendex_ros.sim.world import World
from eigendex_ros.trials.task import load_task

CONTRACT = load_contract("eigendexplore-sharpa")
TICK_S, POLICY_STEP_RAD = 1 / 60, 0.0025
DOWN, ALONG_X, ALONG_Y = np.array([0, 0, -1.0]), np.array([1.0, 0, 0]), np.array([0, 1.0, 0])
FINGERS_DOWN = (-1.571, 0.45, 0, -0.6, 0, 1.4, 1.308)
FINGERS_UPRIGHT = (-1.571, 0.5, 0, -0.35, 0, 1.9, 1.308)
PALM_DOWN = (-1.571, 0.4, 0, -1.0, 0, 0.5, 1.308)


class Scene:
    def __init__(self, task_name, arm_rad, guarded=True, senses_torque=True):
        task = load_task(task_name)
        self.world = world = World(CONTRACT, task.body, task.furniture)
        self.target_rad, self.forces_n = np.append(arm_rad, np.zeros(22)), []
        world.reset(self.target_rad, np.array([3.0, 3, 0, 0, 0, 0, 1]))
        self.palm = world.model.body("left_hand_C_MC").id
        self.guarded, self.senses_torque = guarded, senses_torque
        self.guard = Guard(CONTRACT.robot, CONTRACT.joint_names, TICK_S, [task.table])
        self.guard.arm(self.reading(), world.data.time)
        self.guard.start(world.data.time, TICK_S)

    def reading(self):
        world = self.world
        torque_nm = world.data.qfrc_constraint[:29].copy() if self.senses_torque else None
        return Reading(world.data.time, world.q_rad, world.qd_rad_s, torque_nm)

    def move(self, direction, ticks, step_rad=POLICY_STEP_RAD):
        """Moves the palm's target along `direction`, as fast as the policy can."""
        model, data, jacobian = self.world.model, self.world.data, np.zeros((6, 35))
        for _ in range(ticks):
            mujoco.mj_jacBody(model, data, jacobian[:3], jacobian[3:], self.palm)
            change = np.linalg.pinv(jacobian[:, :7], 1e-2) @ [*direction, 0, 0, 0]
            self.target_rad = self.target_rad.copy()
            self.target_rad[:7] += step_rad * change / np.abs(change).max()
            self.guard.command(self.target_rad, data.time)
            guarded_rad = self.guard.step(self.reading(), data.time)
            self.world.step(guarded_rad if self.guarded else self.target_rad)
            self.forces_n.append(self.furniture_force_n())

    def furniture_force_n(self):
        model, data, wrench, total_n = self.world.model, self.world.data, np.zeros(6), 0.0
        for i, geoms in enumerate(data.contact.geom):
            if 0 in model.geom_bodyid[geoms]:
                mujoco.mj_contactForce(model, data, i, wrench)
                total_n += wrench[0]
        return total_n


@pytest.mark.parametrize("arm_rad", [FINGERS_DOWN, PALM_DOWN])
@pytest.mark.parametrize("senses_torque", [True, False])
def test_a_policy_that_pushes_the_hand_into_the_table_is_stopped(arm_rad, senses_torque):
    guarded = Scene("brushing", arm_rad, senses_torque=senses_torque)
    unguarded = Scene("brushing", arm_rad, guarded=False)
    for scene in (guarded, unguarded):
        scene.move(DOWN, 600)
    print(max(guarded.forces_n), guarded.forces_n[-1], max(unguarded.forces_n), guarded.guard.fault)
    assert guarded.guard.fault
    assert max(guarded.forces_n) < 30 < 150 < max(unguarded.forces_n)
    assert guarded.forces_n[-1] < 15


@pytest.mark.parametrize("arm_rad", [FINGERS_DOWN, FINGERS_UPRIGHT, PALM_DOWN])
@pytest.mark.parametrize("senses_torque", [True, False])
def test_so_is_an_arm_thirty_times_as_stiff(arm_rad, senses_torque):
    scene = Scene("brushing", arm_rad, senses_torque=senses_torque)
    scene.world.model.actuator_gainprm[:7, 0] *= 30
    scene.world.model.actuator_biasprm[:7, 1] *= 30
    scene.world.model.dof_damping[:7] *= 11
    scene.move(DOWN, 400)
    print(max(scene.forces_n), scene.guard.fault)
    assert scene.guard.fault and max(scene.forces_n) < 90


@pytest.mark.parametrize(
    ("task", "arm_rad", "towards", "stroke"),
    [
        ("brushing", FINGERS_DOWN, DOWN, ALONG_X),
        ("wiping", CONTRACT.start_rad[:7], ALONG_X, ALONG_Y),
    ],
)
def test_strokes_in_contact_pass_unchanged(task, arm_rad, towards, stroke):
    scene = Scene(task, arm_rad)
    while not scene.forces_n or np.mean(scene.forces_n[-10:]) < 10:
        scene.move(towards, 1, POLICY_STEP_RAD / 2)
        assert len(scene.forces_n) < 3000
    for sign in (1, -1, 1, -1):
        scene.move(sign * stroke, 40)
    print(np.mean(scene.forces_n[-160:]), max(scene.forces_n))
    assert np.mean(scene.forces_n[-160:]) > 5
    assert not scene.guard.fault and not scene.guard.limited
