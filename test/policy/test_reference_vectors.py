"""Our contracts against vectors recorded from each policy family's own code."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from eigendex_ros.geometry import XYZW_FROM_WXYZ, pose_from_matrix, pose_to_matrix
from eigendex_ros.policy.contract import Contract, load_contract
from eigendex_ros.policy.pipeline import Pipeline

LIMIT_SETS = [("eigendexplore-sharpa", "full"), ("simtoolreal", "restricted")]


@pytest.mark.parametrize(("preset", "limits"), LIMIT_SETS)
def test_tool_observations_and_targets(reference_data, preset, limits):
    golden = np.load(reference_data / "simtoolreal/golden.npz")
    contract = load_contract(preset)
    assert contract.joint_names == tuple(golden["joint_names"])
    pipeline = Pipeline(contract, 200, golden["object_scales"] / 25)
    pipeline.reset(golden["prev_targets"])

    observation = pipeline.observe(
        golden["q"], golden["qd"], golden["object_pose_robot"], golden["goal_pose_robot"]
    )
    _, target_rad = pipeline.act(golden["action"], golden["q"])

    assert_allclose(observation, golden[f"obs_{limits}"], atol=1e-5, rtol=0)
    assert_allclose(target_rad, golden[f"node_targets_{limits}"], atol=1e-5, rtol=0)


@pytest.mark.parametrize(("preset", "limits"), LIMIT_SETS)
def test_without_the_arm_margin_targets_follow_the_training_rule(reference_data, preset, limits):
    golden = np.load(reference_data / "simtoolreal/golden.npz")
    document = load_contract(preset).model_dump()
    document["action"]["groups"]["arm"]["margin_rad"] = 0
    pipeline = Pipeline(Contract.model_validate(document), 200)
    pipeline.reset(golden["prev_targets"])
    _, target_rad = pipeline.act(golden["action"], golden["q"])
    assert_allclose(target_rad, golden[f"targets_{limits}"], atol=1e-5, rtol=0)


def test_dextreme(reference_data):
    steps = np.load(reference_data / "dextreme/reference_steps.npz")
    T_palm_world = np.linalg.inv(pose_to_matrix(steps["palm_pose_world"].astype(float)))
    cube, goal = (
        pose_from_matrix(T_palm_world @ pose_to_matrix(steps[key].astype(float)))
        for key in ("cube_pose_world", "goal_pose_world")
    )
    pipeline = Pipeline(load_contract("eigendexplore-allegro"), 50)
    pipeline.reset(steps["prev_targets"])
    pipeline.previous_action[1:] = steps["action"][:-1]

    observation = pipeline.observe(steps["joint_pos"], 0 * steps["joint_pos"], cube, goal)
    action, target_rad = pipeline.act(steps["mu"], steps["joint_pos"])

    assert_allclose(observation, steps["obs"], atol=1e-5, rtol=0)
    assert_allclose(action, steps["action"], atol=1e-5, rtol=0)
    assert_allclose(target_rad, steps["targets"], atol=1e-5, rtol=0)


def test_playground_leap(reference_data):
    steps = np.load(reference_data / "leap-cube/reference_steps.npz")
    cube, goal = (
        np.hstack([steps["cube_pos"], steps[key][:, XYZW_FROM_WXYZ]])
        for key in ("cube_quat_wxyz", "goal_quat_wxyz")
    )
    pipeline = Pipeline(load_contract("playground-leap"), 200)
    pipeline.reset(steps["prev_targets"])
    pipeline.previous_action[:] = steps["prev_action"]

    observation = pipeline.observe(steps["joint_pos"], steps["qvel"][:, :16], cube, goal)
    _, target_rad = pipeline.act(steps["action"], steps["joint_pos"])

    assert_allclose(observation, steps["obs"], atol=1e-5, rtol=0)
    assert_allclose(target_rad, steps["targets"], atol=1e-5, rtol=0)
