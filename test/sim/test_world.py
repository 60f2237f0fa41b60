import numpy as np
import pytest

from eigendex_ros.errors import Fault
from eigendex_ros.policy.contract import load_contract
from eigendex_ros.sim.sensors import Sensors, SensorSettings
from eigendex_ros.sim.world import World
from eigendex_ros.trials.task import load_task

CONTRACTS = {"cube-allegro": "eigendexplore-allegro", "cube-leap": "playground-leap"}


def settled(name, seed=0):
    task, contract = load_task(name), load_contract(CONTRACTS.get(name, "eigendexplore-sharpa"))
    world = World(contract, task.body, task.furniture)
    world.reset(contract.start_rad, start := task.draw_start_pose(np.random.default_rng(seed)))
    return world, contract, start


@pytest.mark.parametrize("name", ["hammering", "wiping", "scooping", "brushing", *CONTRACTS])
def test_the_object_comes_to_rest_where_it_was_put(name):
    for seed in range(3):
        world, contract, start = settled(name, seed)
        before = world.object_pose
        world.step(contract.start_rad, 0.5)
        assert np.abs(world.object_pose - before)[:3].max() < 0.005
        assert np.abs(before - start)[:3].max() < 0.06


def test_a_control_period_is_a_whole_number_of_physics_steps():
    world, contract, _ = settled("cube-allegro")
    began_s = world.data.time
    world.step(contract.start_rad)
    assert world.data.time - began_s == pytest.approx(1 / 30)
    assert world.model.opt.timestep <= 1 / 300


def test_an_unstable_world_is_a_fault():
    world, contract, _ = settled("cube-leap")
    world.data.qfrc_applied[-1] = 1e30
    with pytest.raises(Fault, match="unstable"):
        world.step(contract.start_rad)


def test_sensors_add_noise_and_keep_the_capture_stamp_of_a_late_pose():
    world, _, _ = settled("cube-leap")
    settings = SensorSettings(pose_noise_m=0.01, pose_delay_s=0.1, joint_noise_rad=0.02)
    sensors = Sensors(settings, 20, np.random.default_rng(0))
    joints, poses = zip(*(sensors.read(world, tick) for tick in range(300)), strict=True)
    assert (joints[-1].stamp_ns, poses[-1].stamp_ns) == (299, 297)
    assert np.std([p.pose[:3] - world.object_pose[:3] for p in poses]) == pytest.approx(0.01, 0.1)
    assert np.std([j.q_rad - world.q_rad for j in joints]) == pytest.approx(0.02, 0.1)
