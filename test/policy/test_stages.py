"""A controller's recording against the NumPy code that training runs."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from policies import random_policy
from scipy.spatial.transform import Rotation

from eigendex_ros import Controller
from eigendex_ros.errors import Fault
from eigendex_ros.policy.contract import Contract, load_contract
from eigendex_ros.policy.pipeline import Pipeline
from eigendex_ros.policy.policy_file import load_policy
from eigendex_ros.policy.terms import TERMS

BOX_M = (0.10, 0.0225, 0.015)
PARAMETERS = {
    "fingertips_from_palm": {"links": ["left_index_DP", "left_thumb_DP"], "point_m": [0.02, 0, 0]},
    "fixed_goal_position": {"position_m": [0.1, 0.2, 0.3]},
    "orientation_error": {"sign_again": True},
    "joint_velocity": {"clip": 0.5, "scale": 0.3, "history": 3},
    "object_turn": {"history": 2},
}


def with_every_term(sign, order, formulation, mode):
    document = load_contract("eigendexplore-sharpa").model_dump()
    terms = [{"term": name} | PARAMETERS.get(name, {}) for name in TERMS]
    document["observation"] = {"terms": terms, "clip": 2, "quaternion_sign": sign}
    document["observation"]["quaternion_order"] = order
    names = list(document["joints"])[7:]
    prior = {"joint_names": names, "mean_rad": [0.1] * 22, "low_rad": [-1] * 3}
    basis = np.linalg.qr(np.random.default_rng(0).normal(size=(22, 3)))[0].T
    prior |= {"components": basis.tolist(), "high_rad": [0.5] * 3}
    document["action"] |= {"formulation": formulation, "prior": prior}
    document["action"]["groups"]["arm"]["mode"] = mode
    return Contract.model_validate(document)


@pytest.mark.parametrize(
    "choices",
    [
        ("largest_positive", "xyzw", "joint_space", "delta"),
        ("w_positive", "wxyz", "eigen_space", "relative"),
        ("as_given", "xyzw", "eigen_residual", "offset"),
    ],
)
def test_every_term_and_action_rule_is_as_in_training(tmp_path, choices):
    contract, rng = with_every_term(*choices), np.random.default_rng(0)
    path = random_policy(tmp_path / "p.onnx", contract, gain=8)
    controller, network = Controller.load(path, BOX_M), load_policy(path).network
    pipeline = Pipeline(contract, grasp_box_m=BOX_M)
    for tick in range(20):
        q_rad, qd_rad_s = rng.uniform(contract.lower_rad, contract.upper_rad, (2, 1, 29))
        if tick % 10 == 0:
            controller.reset(q_rad[0])
            pipeline.reset(q_rad)
            network.reset()
        poses = np.hstack([rng.normal(size=(2, 3)), Rotation.random(2, rng).as_quat()])
        step = controller.step(q_rad[0], qd_rad_s[0], *poses * [1, 1, 1, *[1.05] * 4])
        observation = pipeline.observe(q_rad, qd_rad_s, *poses[:, None])
        action, target_rad = pipeline.act(network.step(pipeline.network_input(observation)), q_rad)
        assert_allclose(step.observation, observation[0], atol=1e-6)
        assert_allclose(step.action, action[0], atol=1e-5)
        assert_allclose(step.q_target_rad, target_rad[0], atol=1e-5)


def test_a_spoilt_output_is_a_fault_and_leaves_the_targets(leap_policy):
    controller, pose = Controller.load(leap_policy), (0, 0, 0, 0, 0, 0, 1)
    measured = (q_rad := controller.contract.start_rad, 0 * q_rad, pose, pose)
    controller.reset(q_rad)
    expected, network = controller.step(*measured), controller.policy.network
    controller.reset(q_rad)
    next(iter(network.state.values()))[:] = np.nan
    with pytest.raises(Fault, match="not finite"):
        controller.step(*measured)
    network.reset()
    assert_array_equal(controller.step(*measured).q_target_rad, expected.q_target_rad)


def test_a_step_keeps_its_values_after_the_next(leap_policy):
    controller, pose = Controller.load(leap_policy), (0, 0, 0, 0, 0, 0, 1)
    controller.reset(q_rad := controller.contract.start_rad)
    first = controller.step(q_rad, q_rad, pose, pose)
    kept = [part.copy() for part in first]
    controller.step(q_rad + 0.1, q_rad, pose, pose)
    assert all(map(np.array_equal, first, kept))
