from dataclasses import replace

import numpy as np
import pytest
import trimesh
from perception_scenes import FAR_AWAY, Scene, error_deg, swings

from eigendex_ros.errors import InputError
from eigendex_ros.geometry import perturb_pose, pose_to_matrix, transform_points
from eigendex_ros.perception.estimator import PoseEstimator
from eigendex_ros.perception.robot_surface import RobotSurface
from eigendex_ros.shapes import Body, Box, Symmetry
from eigendex_ros.sim.camera import default_cameras, look_at
from eigendex_ros.trials.task import load_task

HAMMERING = load_task("hammering")
[CAMERA] = default_cameras("iiwa14-sharpa")[:1]


def lying(task, seed, body=None):
    pose = task.draw_start_pose(np.random.default_rng(seed))
    pose[2] += (
        task.table_top_m - transform_points(pose, (body or task.tool).corners_m())[:, 2].min()
    )
    return pose


@pytest.mark.parametrize("name", ["hammering", "wiping", "scooping", "brushing"])
def test_a_tool_on_the_table_is_found_in_the_first_frame(name):
    scene = Scene(task := load_task(name))
    if name == "wiping":
        half_turn = Symmetry(axis=(0, 0, 1), order=2, through_m=(-0.003, 0, 0))
        scene = Scene(task, body=task.tool.model_copy(update={"symmetries": (half_turn,)}))
    scene.estimator.reset(task.trajectory.start_pose)
    estimate = scene.see(pose := lying(task, 11))
    assert estimate.state == "tracking" and scene.error_m(estimate, pose) < 0.005


def test_the_expected_pose_is_no_evidence():
    scene, pose = Scene(HAMMERING), lying(HAMMERING, 1)
    scene.estimator.reset(pose)
    assert scene.see(FAR_AWAY).state == "lost"
    scene.estimator.reset(pose)
    flipped = perturb_pose(pose, (0, 0, 0), pose_to_matrix(pose)[:3, 0] * np.pi)
    assert error_deg(scene.see(flipped), flipped) < 5


def test_a_misplaced_table_does_not_hide_the_tool():
    scene, pose = Scene(HAMMERING), lying(HAMMERING, 2)
    higher = HAMMERING.table.model_copy(update={"center_m": (0, -0.8, 0.4)})
    estimator = PoseEstimator(HAMMERING.robot, HAMMERING.tool, [higher], scene.cameras)
    assert scene.error_m(estimator.update(*scene.capture(pose)), pose) < 0.005


@pytest.mark.parametrize("name", ["hammering", "scooping"])
def test_a_swung_tool_is_followed_with_the_hand_misplaced(name):
    scene, errors_m = Scene(load_task(name)), []
    offsets_rad = np.r_[np.full(7, 0.002), np.full(22, 0.02)]
    for q_rad, pose in swings(50, seed=5):
        frames, joints = scene.capture(pose, q_rad)
        estimate = scene.estimator.update(frames, joints._replace(q_rad=q_rad + offsets_rad))
        if estimate.state == "tracking":
            errors_m.append(scene.error_m(estimate, pose))
    assert len(errors_m) >= 49 and max(errors_m) < 0.01


def test_colour_that_has_slipped_against_the_depth_does_not_twist_the_pose():
    boxes = (Box(size_m=(0.12, 0.08, 0.07), rgb=(0.1, 0.3, 0.9)),)
    scene = Scene(HAMMERING, body=Body(name="block", boxes=boxes))
    pose = perturb_pose(lying(HAMMERING, 4, scene.body), (0, 0, 0), (0, 0, 0.4))
    scene.estimator.reset(start=pose_to_matrix(pose))
    for _ in range(6):
        [frame], joints = scene.capture(pose)
        slipped = replace(frame, rgb=np.roll(frame.rgb, 3, axis=0))  # 4 mm at the block.
        estimate = scene.estimator.update([slipped], joints)
    assert estimate.state == "tracking" and scene.error_m(estimate, pose) < 0.0012


def test_a_tool_that_jumps_is_measured_where_it_is_or_not_at_all():
    scene, rng, measured = Scene(HAMMERING), np.random.default_rng(0), 0
    pose = lying(HAMMERING, 1)
    for _ in range(12):
        scene.estimator.reset(start=pose_to_matrix(pose))
        scene.see(pose)
        turn_rad = rng.uniform(0, 2 * np.pi)
        moved = perturb_pose(
            pose, 0.05 * np.array([np.cos(turn_rad), np.sin(turn_rad), 0]), (0, 0, 0)
        )
        if (estimate := scene.see(moved)).state == "tracking":
            measured += 1
            assert scene.error_m(estimate, moved) < 0.005
    assert measured >= 10


def test_a_repeated_depth_image_is_not_given_a_new_stamp():
    scene, pose = Scene(HAMMERING), lying(HAMMERING, 1)
    [old], joints = scene.capture(pose)
    first = scene.estimator.update([old], joints)
    [new], joints = scene.capture(moved := perturb_pose(pose, (0.008, 0, 0), (0, 0, 0)))
    assert scene.estimator.update([replace(new, depth_m=old.depth_m)], joints) is first
    assert scene.error_m(scene.see(moved), moved) < 0.003


def test_the_same_frames_give_the_same_poses():
    scene = Scene(HAMMERING)
    inputs = [scene.capture(pose, q_rad) for q_rad, pose in swings(5, seed=5)]
    first = [scene.estimator.update(*each).sample.pose for each in inputs]
    scene.estimator.reset()
    np.testing.assert_array_equal([scene.estimator.update(*e).sample.pose for e in inputs], first)


def test_a_removed_tool_is_flagged_at_once_and_found_again_elsewhere():
    scene, pose = Scene(HAMMERING), lying(HAMMERING, 3)
    assert scene.see(pose).state == "tracking"
    assert [scene.see(FAR_AWAY).state for _ in range(4)] == ["coasting"] * 2 + ["lost"] * 2
    moved = perturb_pose(pose, (0, 0.05, 0), (0, 0, 2))
    estimates = [scene.see(moved) for _ in range(12)]
    assert estimates[-1].state == "tracking"
    assert all(scene.error_m(each, moved) < 0.005 for each in estimates if each.sample)


def test_a_screen_in_front_of_the_tool_is_not_tracked():
    scene, pose = Scene(HAMMERING), lying(HAMMERING, 3)
    scene.see(pose)
    frames, joints = scene.capture(pose)
    for frame in frames:
        frame.depth_m[:], frame.rgb[:] = 0.6, (220, 170, 25)
    assert scene.estimator.update(frames, joints).state != "tracking"


def test_a_block_like_the_tools_handle_is_not_taken_for_it():
    decoy = Box(center_m=(0, -0.8, 0.54), size_m=(0.19, 0.025, 0.02), rgb=(0.9, 0.7, 0.1))
    scene = Scene(HAMMERING, clutter=[decoy])
    assert scene.see(FAR_AWAY).state == "lost"


@pytest.mark.parametrize("yaw_rad", [0, np.pi])
def test_a_symmetric_tool_is_withheld_until_its_symmetries_are_declared(yaw_rad):
    bar = Body(name="bar", boxes=(Box(size_m=(0.15, 0.05, 0.025), rgb=(0.1, 0.3, 0.9)),))
    pose = perturb_pose(lying(HAMMERING, 4, bar), (0, 0, 0), (0, 0, yaw_rad))
    estimate = Scene(HAMMERING, body=bar).see(pose)
    assert estimate.state == "lost" and "symmetries" in estimate.reason
    turns = Symmetry(axis=(1, 0, 0), order=2), Symmetry(axis=(0, 0, 1), order=2)
    scene = Scene(HAMMERING, body=bar.model_copy(update={"symmetries": turns}))
    scene.estimator.reset(expected=perturb_pose(pose, (0.05, 0, 0), (0, 0, 0.6)))
    assert error_deg(scene.see(pose), pose) < 5


def test_a_nearly_symmetric_tool_in_the_hand_is_right_or_withheld():
    task = load_task("wiping")
    scene = Scene(task, body=task.tool.model_copy(update={"symmetries": ()}))
    for q_rad, pose in list(swings(60, seed=0))[::6]:
        scene.estimator.reset()
        estimate = scene.see(pose, q_rad)
        assert estimate.state == "lost" or error_deg(estimate, pose) < 10


def test_impossible_symmetries_are_refused():
    turns = Symmetry(axis=(1, 0, 0), order=5), Symmetry(axis=(0, 0, 1), order=5)
    with pytest.raises(InputError, match="no solid has all these symmetries"):
        Scene(HAMMERING, body=HAMMERING.tool.model_copy(update={"symmetries": turns}))


def test_a_camera_on_the_arm_gives_poses_in_the_robot_frame():
    pose, robot = lying(HAMMERING, 5), RobotSurface(HAMMERING.robot)
    joints = Scene(HAMMERING).capture(pose)[1]
    T_robot_link = robot.link_transforms(joints)[robot.robot.link_index("iiwa14_link_7")]
    T_link_camera = np.linalg.solve(T_robot_link, look_at((0.2, -1.1, 1.0), pose[:3]))
    camera = replace(CAMERA, T_mount_camera=T_link_camera, link="iiwa14_link_7")
    scene = Scene(HAMMERING, cameras=(camera,))
    for step in range(8):
        estimate = scene.see(pose, joints.q_rad + 0.01 * step * np.eye(29)[0])
        assert estimate.state == "tracking" and scene.error_m(estimate, pose) < 0.003


def test_either_camera_carries_on_when_the_other_is_covered():
    side = replace(CAMERA, name="side", T_mount_camera=look_at((0.5, -1.4, 1.1), (0, -0.8, 0.7)))
    scene = Scene(HAMMERING, cameras=(CAMERA, side))
    for index, (q_rad, pose) in enumerate(swings(16, seed=5)):
        frames, joints = scene.capture(pose, q_rad)
        if index % 4 > 1:
            frames[index % 2].rgb[:] = frames[index % 2].depth_m[:] = 0
        estimate = scene.estimator.update(frames, joints)
        assert estimate.state == "tracking" and scene.error_m(estimate, pose) < 0.005


def test_after_a_gap_in_the_frames_a_flipped_tool_is_not_taken_to_lie_as_before():
    scene, pose = Scene(HAMMERING), lying(HAMMERING, 1)
    scene.see(pose)
    scene.stamp_ns += 10**9
    flipped = perturb_pose(pose, (0, 0, 0), pose_to_matrix(pose)[:3, 0] * np.pi)
    assert error_deg(scene.see(flipped), flipped) < 5


def test_a_round_tool_is_tracked_although_its_roll_cannot_be_seen(tmp_path):
    profile_m = [(0, 0), (0.016, 0), (0.016, 0.09), (0.03, 0.1), (0.03, 0.15), (0, 0.15)]
    trimesh.creation.revolve(profile_m).export(mesh := tmp_path / "pestle.stl")
    roll = Symmetry(axis=(0, 0, 1), order="continuous")
    scene = Scene(HAMMERING, body=Body(name="pestle", mesh=mesh, symmetries=(roll,)))
    pose = perturb_pose(np.array([0, -0.8, 0.56, 0, 0, 0, 1]), (0, 0, 0), (0, np.pi / 2, 0))
    scene.estimator.reset(expected=pose)
    for _ in range(20):
        estimate = scene.see(pose := perturb_pose(pose, (0.003, 0, 0), (0, 0, 0)))
        assert estimate.state == "tracking" and error_deg(estimate, pose) < 8


def test_a_camera_without_depth_is_refused():
    frames, joints = (scene := Scene(HAMMERING)).capture(FAR_AWAY)
    with pytest.raises(InputError, match="gives no depth"):
        scene.estimator.update([replace(frame, depth_m=None) for frame in frames], joints)
