import subprocess
import sys

import numpy as np
import pytest
from policies import random_policy

from eigendex_ros import Controller
from eigendex_ros.errors import InputError

POSE = (0.1, -0.7, 0.6, 0, 0, 0, 1)
BOX_M = (0.10, 0.0225, 0.015)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return random_policy(tmp_path_factory.mktemp("tool") / "tool.onnx", "eigendexplore-sharpa")


@pytest.fixture
def controller(path):
    controller = Controller.load(path, grasp_box_m=BOX_M)
    controller.reset(controller.contract.start_rad)
    return controller


def episode(controller, between=lambda: None):
    q_rad, targets = controller.contract.start_rad, []
    for _ in range(5):
        targets.append(controller.step(q_rad, 0 * q_rad, POSE, POSE).q_target_rad)
        between()
    return np.array(targets)


def test_reset_clears_all_state_and_prepare_changes_nothing(controller):
    first = episode(controller)
    assert not np.array_equal(episode(controller), first)
    controller.reset(controller.contract.start_rad)
    np.testing.assert_array_equal(episode(controller, controller.prepare), first)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"q_rad": np.zeros(22)}, "q_rad must hold 29 numbers"),
        ({"qd_rad_s": np.full(29, np.nan)}, "qd_rad_s is not finite"),
        ({"q_rad": [0.0]}, "q_rad must hold 29 numbers"),
        ({"q_rad": np.zeros((1, 29))}, "q_rad must hold 29 numbers"),
        ({"object_pose": 1.0}, "object_pose must hold 7 numbers"),
        ({"object_pose": (np.inf, *POSE[1:])}, "object_pose is not finite"),
        ({"goal_pose": np.zeros(7)}, "goal_pose must end in a unit quaternion"),
        ({"object_pose": np.ones(7)}, "object_pose must end in a unit quaternion"),
    ],
)
def test_bad_input_is_refused_and_leaves_the_state_alone(controller, change, cause):
    expected = episode(controller)
    controller.reset(q_rad := controller.contract.start_rad)
    inputs = {"q_rad": q_rad, "qd_rad_s": q_rad, "object_pose": POSE, "goal_pose": POSE}
    with pytest.raises(InputError, match=cause):
        controller.step(**inputs | change)
    np.testing.assert_array_equal(episode(controller), expected)


@pytest.mark.parametrize("box", [None, (2.5, 0.5625, 0.375), (0.1, 0.02)])
def test_a_tool_policy_needs_its_box_in_metres(path, box):
    with pytest.raises(InputError, match="grasp_box_m"):
        Controller.load(path, grasp_box_m=box)


def test_an_arm_inside_its_margin_may_not_start(controller):
    q_rad = controller.contract.start_rad
    q_rad[1] = 2.0
    with pytest.raises(InputError, match="iiwa14_joint_2"):
        controller.check_start(q_rad)


def test_it_needs_neither_torch_nor_ros(path):
    script = f"""
import sys
from eigendex_ros import Controller
controller = Controller.load({str(path)!r}, grasp_box_m={BOX_M})
controller.reset([0] * 29)
controller.step([0] * 29, [0] * 29, {POSE}, {POSE})
print({{"torch", "rclpy"}} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], timeout=60).strip() == b"set()"
