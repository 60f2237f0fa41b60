"""A hand file against the URDF that it was made from."""

import json
import pickle
import shutil

import numpy as np
import onnx
import pytest
import yaml
from policies import random_policy
from scipy.spatial.distance import pdist
from urdf_hand import read_joints, urdf_position_m, write_hand

from eigendex_ros.errors import InputError
from eigendex_ros.geometry import transform_points
from eigendex_ros.hardware.factory import make_driver
from eigendex_ros.hardware.rig import load_rig
from eigendex_ros.learning.envs.cube import CubeEnv
from eigendex_ros.learning.envs.settings import EnvSettings
from eigendex_ros.learning.new_hand.convert import convert
from eigendex_ros.learning.new_hand.starter import write_starter
from eigendex_ros.learning.prior.hand import load_hand
from eigendex_ros.perception.calibration.links import joints_above
from eigendex_ros.policy.contract import load_contract
from eigendex_ros.policy.policy_file import load_policy
from eigendex_ros.robot import Kinematics, OwnHand, load_robot
from eigendex_ros.sim.world import World
from eigendex_ros.trials.planning.planner import check_fit
from eigendex_ros.trials.task import load_task

FINGERS = ("thumb", "index", "middle", "ring")
MAP = {"fingers": {name: [f"{name}_1", f"{name}_2", None, f"{name}_tip"] for name in FINGERS}}


def open_hand(urdf):
    urdf.with_name("map.yaml").write_text(yaml.safe_dump(MAP))
    return load_hand(urdf, urdf.with_name("map.yaml"))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The hand's files, with its package beside them. The contract has the joints backwards."""
    folder = tmp_path_factory.mktemp("ma main à moi")
    hand = open_hand(write_hand(folder))
    names = write_starter(hand, convert(hand)[0], 0.06, folder)["joint_names"]
    (folder / "sub").mkdir()
    document = {"extends": "../contract.yaml", "joints": {name: {} for name in names[::-1]}}
    (folder / "sub/backwards.yaml").write_text(yaml.safe_dump(document, sort_keys=False))
    return folder


def assert_matches_urdf(contract, urdf):
    joints, robot = read_joints(urdf), load_robot(contract.robot)
    root = contract.robot.file.links[0]
    kept = [joints[link] for link in robot.link_names[2:] if joints[link].get("type") != "fixed"]
    limits = {j.get("name"): j.find("limit") for j in kept if j.find("mimic") is None}
    assert {name: (j.lower_rad, j.upper_rad) for name, j in contract.joints.items()} == {
        name: (float(limit.get("lower")), float(limit.get("upper")))
        for name, limit in limits.items()
    }
    size = (3, len(limits))
    q_rad = np.random.default_rng(0).uniform(contract.lower_rad, contract.upper_rad, size)
    for q, poses in zip(
        q_rad, Kinematics(robot, contract.joint_names).link_poses(q_rad), strict=True
    ):
        named, point_m = (
            dict(zip(contract.joint_names, q, strict=True)),
            np.array([[0.1, 0.2, 0.3]]),
        )
        for link, pose in zip(robot.link_names[1:], poses[1:], strict=True):
            in_root_m = urdf_position_m(joints, named, link, root.name, point_m)
            expected_m = transform_points(poses[1], in_root_m)
            np.testing.assert_allclose(transform_points(pose, point_m), expected_m, atol=1e-6)


def test_kinematics_and_limits_are_the_urdfs_in_any_joint_order(folder):
    contract = load_contract(folder / "sub/backwards.yaml")
    assert len(contract.joints) == 6  # Neither the arm's joint nor the two mimics.
    assert_matches_urdf(contract, folder / "my_hand_description/urdf/my_hand.urdf")
    assert joints_above(load_robot(contract.robot), "ring_tip") == ("ring_1_joint",)


@pytest.mark.parametrize(
    ("name", "driven"),
    [("xhand_right", 12), ("wuji_left", 20), ("inspire_right", 6), ("schunk_right", 9)],
)
def test_a_vendors_hand_matches_its_urdf_and_holds_a_cube(name, driven, reference_data, tmp_path):
    hand = load_hand(urdf := reference_data / f"hands/{name}.urdf")
    result = write_starter(hand, convert(hand)[0], 0.06, tmp_path)
    assert len(result["joint_names"]) == driven and result["cube_held"] == result["cube_drops"]
    assert_matches_urdf(load_contract(tmp_path / "contract.yaml"), urdf)


def test_the_palm_faces_up_and_its_mesh_keeps_its_size(folder):
    robot = load_robot(load_task(folder / "task.yaml").robot)
    q_rad = np.outer((0, 0.5), np.ones(6))
    flat, bent = Kinematics(robot, robot.joint_names).link_poses(q_rad)[..., :3]
    tip, knuckle = robot.link_index("middle_tip"), robot.link_index("middle_1")
    np.testing.assert_allclose(flat[tip] - flat[knuckle], (0.087, 0, 0), atol=0.004)
    assert bent[tip, 2] > flat[tip, 2] + 0.04
    [palm] = robot.name.file.links[1].shapes
    np.testing.assert_allclose((*palm.size_m, *palm.position_m), (0.02, 0.08, 0.09, 0, 0, 0.045))


def test_trials_and_training_move_the_named_joints_and_their_mimics(folder):
    contract, task = load_contract(folder / "sub/backwards.yaml"), load_task(folder / "task.yaml")
    world, target_rad = World(contract, task.body, ()), np.linspace(0.1, 0.6, 6)
    world.reset(contract.start_rad, np.array([1.0, 0, 0, 0, 0, 0, 1]))
    world.step(target_rad, 1)
    for name, angle_rad in zip(contract.joint_names, target_rad, strict=True):
        assert world.data.joint(name).qpos == pytest.approx(angle_rad, abs=0.02)
    np.testing.assert_allclose(world.q_rad, target_rad, atol=0.02)
    leader_rad = world.data.joint("index_1_joint").qpos
    assert world.data.joint("index_2_joint").qpos == pytest.approx(
        0.8 * leader_rad + 0.1, abs=0.002
    )

    env = CubeEnv(contract, task, EnvSettings(envs=1), np.random.default_rng(0))
    action = np.linspace(-0.9, -0.4, 6)[None]
    for _ in range(20):
        env.step(action)
    world.data.qpos[:] = env.worlds.q_rad(env.state)[0].tolist() + [0] * 7
    np.testing.assert_array_equal(env.q_rad[0], world.q_rad)
    np.testing.assert_allclose(env.q_rad, env.pipeline.previous_target_rad, atol=0.1)


def test_a_prior_sees_the_same_hand_in_the_hand_file(folder):
    (folder / "own.yaml").write_text(yaml.safe_dump(MAP | {"robot": "hand.yaml"}))
    hands = (
        open_hand(folder / "my_hand_description/urdf/my_hand.urdf"),
        load_hand(folder / "own.yaml"),
    )
    assert hands[0].joint_names == hands[1].joint_names
    points_m = (np.vstack(h.finger_points_m(np.linspace(0, 1, 6))) for h in hands)
    np.testing.assert_allclose(*map(pdist, points_m), atol=1e-8)


def test_a_root_and_its_pose_set_the_robot_frame(folder):
    hand, pose = (
        open_hand(folder / "my_hand_description/urdf/my_hand.urdf"),
        np.array([0.1, 0.2, 0.3, 0, 0.6, 0, 0.8]),
    )
    robot = load_robot(OwnHand(convert(hand, "palm", pose, meshes=False)[0]))
    poses = Kinematics(robot, robot.joint_names).link_poses(np.zeros((1, 6)))[0]
    assert robot.link_names[1] == "palm"
    np.testing.assert_allclose(poses[1], pose)


def test_the_guard_has_the_urdfs_angles_and_speeds(folder):
    limits = make_driver(load_rig(folder / "rig.yaml"), "hand", publish=print).guard.limits
    upper_rad = dict(zip(limits.joint_names, limits.upper_rad.round(3), strict=True))
    assert (upper_rad["ring_1_joint"], upper_rad["index_1_joint"]) == (1.2, 1.4)
    assert upper_rad["thumb_2_joint"] == 1.6 and set(limits.speed_rad_s) == {6}


def test_a_policy_carries_its_hand_and_fits_no_other(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    path = random_policy(tmp_path / "p.onnx", load_contract(copy / "contract.yaml"))
    (copy / "hand.yaml").write_text((copy / "hand.yaml").read_text().replace("1.6", "1.7"))
    policy = load_policy(path)
    check_fit(policy, load_task(folder / "task.yaml"))
    with pytest.raises(InputError, match="the hand file that the policy was made with"):
        check_fit(policy, load_task(copy / "task.yaml"))
    robot = pickle.loads(pickle.dumps(policy.contract)).robot
    assert isinstance(robot, OwnHand) and robot.file == policy.contract.robot.file


@pytest.mark.parametrize("key", ["robot", "prior"])
def test_a_policy_cannot_name_another_file(key, folder, tmp_path):
    model = onnx.load(path := random_policy(tmp_path / "p.onnx", "playground-leap"))
    metadata = json.loads(model.metadata_props[0].value)
    if key == "robot":
        metadata["contract"]["robot"] = str(folder / "hand.yaml")
    else:
        metadata["contract"]["action"]["prior"] = {"folder": str(folder)}
    model.metadata_props[0].value = json.dumps(metadata)
    onnx.save(model, path)
    with pytest.raises(InputError, match=r"unknown (robot|key 'folder')"):
        load_policy(path)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("1e-3 1e-3 1e-3", "1 1 1", "palm.STL is 90 m long; is its `scale` missing"),
        ("package://my_hand_description/meshes", "package://other/stl", "not found.*--no-meshes"),
        ("bone.obj", "bone.dae", "expected one of .obj"),
        ('radius="0.008"', "", "link .*_2: expected radius"),
        ('radius="0.008"', 'radius="nan"', "link .*_2: "),
        ('upper="1.6"', 'upper="90"', "in radians"),
        ("<link", '<x:include xmlns:x="http://ros.org/wiki/xacro"/><link', "this is xacro"),
        ('<link name="world"/>', '<link name="world"/>' * 500, "over the limit of 400"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_urdf_gets_one_line_with_the_cause(old, new, cause, tmp_path):
    urdf = write_hand(tmp_path)
    urdf.write_text(urdf.read_text().replace(old, new))
    with pytest.raises(InputError, match=cause) as refusal:
        convert(open_hand(urdf))
    assert "\n" not in str(refusal.value) and str(urdf) in str(refusal.value)
