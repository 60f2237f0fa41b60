"""Our robot models against the vendors' files."""

import mujoco
import numpy as np
import pytest
from urdf_hand import read_joints, urdf_position_m

from eigendex_ros.errors import InputError
from eigendex_ros.policy.contract import load_contract
from eigendex_ros.robot import load_robot

FINGERS = ("index", "middle", "ring", "thumb")


def random_poses(name):
    robot = load_robot(name)
    data = mujoco.MjData(robot.model)
    for q_rad in np.random.default_rng(0).uniform(*robot.limits_rad.T, (40, robot.model.nq)):
        data.qpos[:] = q_rad
        mujoco.mj_kinematics(robot.model, data)
        yield dict(zip(robot.joint_names, q_rad, strict=True)), data


def test_sharpa_fingertips(reference_data):
    joints = read_joints(reference_data / "simtoolreal/robot/iiwa14_left_sharpa_full_limits.urdf")
    for q_rad, data in random_poses("iiwa14-sharpa"):
        for finger in (*FINGERS, "pinky"):
            expected_m = urdf_position_m(joints, q_rad, f"left_{finger}_fingertip")
            assert np.linalg.norm(data.site(f"{finger}_tip").xpos - expected_m) < 1e-5


def test_allegro_fingertips(reference_data):
    joints = read_joints(reference_data / "dextreme/allegro_urdf/allegro_hand_right.urdf")
    for q_rad, data in random_poses("allegro"):
        wonik_rad = {f"joint_{i}.0": angle for i, angle in enumerate(q_rad.values())}
        for i, finger in enumerate(FINGERS):
            x, y, z = urdf_position_m(joints, wonik_rad, f"link_{4 * i + 3}.0_tip")
            in_palm_link_m = (z + 0.0366, -y + 0.0088, x - 0.0113)
            assert np.linalg.norm(data.site(f"{finger}_tip").xpos - in_palm_link_m) < 1e-5


def test_leap_fingertips(reference_data):
    model = mujoco.MjModel.from_xml_path(str(reference_data / "leap-cube/scene.xml"))
    theirs = mujoco.MjData(model)
    for q_rad, data in random_poses("leap"):
        for name, angle in q_rad.items():
            theirs.joint(name).qpos = angle
        mujoco.mj_kinematics(model, theirs)
        for finger, prefix in zip(FINGERS, ("if", "mf", "rf", "th"), strict=True):
            apart_m = data.site(f"{finger}_tip").xpos - theirs.site(f"{prefix}_tip").xpos
            assert np.linalg.norm(apart_m) < 1e-4


@pytest.mark.parametrize(
    "preset", ["eigendexplore-sharpa", "eigendexplore-allegro", "playground-leap"]
)
def test_models_have_the_presets_limits_and_one_servo_a_joint(preset):
    contract = load_contract(preset)
    robot = load_robot(contract.robot)
    assert robot.joint_names == contract.joint_names
    model = robot.model
    assert robot.joint_names == tuple(model.joint(i).name for i in range(model.njnt))
    assert robot.link_names == tuple(model.body(i).name for i in range(model.nbody))
    assert robot.model.actuator_trnid[:, 0].tolist() == list(range(robot.model.njnt))
    limits_rad = np.column_stack([contract.lower_rad, contract.upper_rad])
    np.testing.assert_allclose(robot.limits_rad, limits_rad, atol=1e-4)


def test_an_unknown_link_is_answered_with_the_valid_ones():
    with pytest.raises(InputError, match="did you mean palm_link"):
        load_robot("allegro").link_index("palm_lnk")
