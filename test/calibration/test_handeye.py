import json

import numpy as np
import pytest
from calibration_scene import ARM, FLANGE, arm_scene, facing, photo_set, transform

from eigendex_ros.errors import InputError
from eigendex_ros.perception.calibration.extrinsics import calibrate_extrinsics
from eigendex_ros.perception.calibration.handeye import solve_hand_eye
from eigendex_ros.perception.calibration.links import link_pose
from eigendex_ros.perception.calibration.sample_set import load_samples
from eigendex_ros.perception.calibration.targets import Tag
from eigendex_ros.perception.calibration.transforms import from_vector, gap, rigid, rms
from eigendex_ros.robot import load_robot

CAMERA = transform((0.9, -0.3, 0.6), (-110, 40, 30))
TARGET = transform((0.02, 0.03, 0.1), (10, 20, 30))
inv = np.linalg.inv


def pairs(seed=0, count=15, turn_deg=(25, 25, 25), noise=(0.001, 0.003)):
    """T_base_flange and T_camera_target for a fixed camera."""
    rng = np.random.default_rng(seed)
    motion = np.append([0.1] * 3, np.radians(turn_deg)) * rng.standard_normal((count, 6))
    seen = facing((0, 0, 0.7)) @ from_vector(motion)
    errors = from_vector(np.repeat(noise, 3) * rng.standard_normal((count, 6)))
    return CAMERA @ seen @ inv(TARGET), seen @ errors


@pytest.mark.parametrize("setup", ["eye_to_hand", "eye_in_hand"])
def test_exact_samples_give_the_exact_answer(setup):
    flange, seen = pairs(count=6, noise=(0, 0))
    fit = solve_hand_eye(flange if setup == "eye_to_hand" else inv(flange), seen, setup)
    np.testing.assert_allclose(fit.T_mount_camera, CAMERA, atol=1e-8)
    np.testing.assert_allclose(fit.T_holder_target, TARGET, atol=1e-8)


def test_reported_uncertainty_matches_the_true_error():
    fits = [solve_hand_eye(*pairs(seed), "eye_to_hand") for seed in range(30)]
    errors_m, errors_rad = gap(np.array([fit.T_mount_camera for fit in fits]), CAMERA)
    assert rms(errors_m) < 0.003
    assert 0.7 < rms([fit.quality.std_m for fit in fits]) / rms(errors_m) < 1.5
    assert 0.7 < rms([fit.quality.std_rad for fit in fits]) / rms(errors_rad) < 1.5
    assert all(fit.used.all() for fit in fits)


def test_wrong_samples_are_left_out():
    flange, seen = pairs()
    seen[2] = seen[2] @ transform(rotvec_deg=(0, 0, 180))
    seen[[7, 11]] = seen[[11, 7]]
    fit = solve_hand_eye(flange, seen, "eye_to_hand")
    assert np.flatnonzero(~fit.used).tolist() == [2, 7, 11]
    assert gap(fit.T_mount_camera, CAMERA)[0] < 0.004


def scaled(T, factor):
    T = T.copy()
    T[:, :3, 3] *= factor
    return T


def slipped(flange, seen):
    seen[10:] = seen[10:] @ transform((0.08, 0, 0))
    return flange, seen


@pytest.mark.parametrize(
    ("samples", "cause"),
    [
        (pairs(count=4), "4 usable samples"),
        (pairs(turn_deg=(0, 0, 0)), "degenerate"),
        (pairs(turn_deg=(0, 0, 40)), "degenerate"),
        (pairs(turn_deg=(1.7, 1.7, 1.7)), "degenerate"),
        ((inv(pairs()[0]), pairs()[1]), "as eye_in_hand.*inverted"),
        ((pairs()[0], inv(pairs()[1])), "inverted"),
        ((pairs()[0], transform(rotvec_deg=(0, 90, 0)) @ pairs()[1]), "optical frame"),
        ((pairs()[0], np.roll(pairs()[1], 1, axis=0)), "paired with its pose"),
        ((pairs()[0], scaled(pairs()[1], 1.04)), r"0\.96\d times as far"),
        (slipped(*pairs()), "slip"),
        (pairs(count=8, turn_deg=(16, 16, 16), noise=(0.008, 0.02)), "uncertain"),
    ],
)
def test_sets_that_do_not_fix_the_answer_are_refused(samples, cause):
    with pytest.raises(InputError, match=cause):
        solve_hand_eye(*samples, "eye_to_hand")


@pytest.mark.parametrize("setup", ["eye_to_hand", "eye_in_hand"])
def test_photographs_and_joint_angles_give_the_camera_pose(tmp_path, setup):
    truth, postures, seen = arm_scene(setup, 12)
    seen[3] = facing((5, 0, 1))  # Out of view.
    extras = [{"q_rad": q_rad} for q_rad in postures]
    samples = photo_set(tmp_path, seen, extras=extras, setup=setup, robot=ARM, link=FLANGE)
    result = calibrate_extrinsics(samples)
    distance_m, angle_rad = gap(result.file.T_mount_camera, truth)
    assert distance_m < 0.001
    assert np.degrees(angle_rad) < 0.1
    assert result.file.link == (FLANGE if setup == "eye_in_hand" else None)
    assert result.file.quality.rms_px < 0.5
    assert 4 in result.left_out


def test_tag_on_a_fingertip_finds_the_camera_of_a_hand_without_an_arm(tmp_path):
    robot, tip, tag = load_robot("allegro"), "index_link_3", Tag(family="36h11", id=0, size_m=0.04)
    middle_rad, swings = (
        np.array([0, 0.3, 0.2, 0.1]),
        np.random.default_rng(0).uniform(-1, 1, (12, 4)),
    )
    angles = [middle_rad, *(middle_rad + swings * [0.45, 0.4, 0.3, 0.2])]
    postures = [dict(zip(robot.joint_names, q, strict=False)) for q in angles]
    tags = np.array([link_pose(robot, tip, q) for q in postures]) @ transform(
        (0.015, 0, 0.02), (0, 90, 0)
    )
    truth = tags[0] @ inv(facing((0, 0, 0.35)))
    header = {"setup": "eye_to_hand", "robot": "allegro", "link": tip}
    samples = photo_set(
        tmp_path, inv(truth) @ tags, tag, [{"q_rad": q} for q in postures], **header
    )
    distance_m, angle_rad = gap(calibrate_extrinsics(samples).file.T_base_camera, truth)
    assert distance_m < 0.002
    assert np.degrees(angle_rad) < 0.3


def test_moveit_samples_need_the_setup(tmp_path):
    rows = [
        {"effector_wrt_world": a.ravel().tolist(), "object_wrt_sensor": b.ravel().tolist()}
        for a, b in zip(*pairs(), strict=True)
    ]
    (path := tmp_path / "samples.yaml").write_text(json.dumps(rows))
    with pytest.raises(InputError, match="--setup"):
        calibrate_extrinsics(load_samples(path))
    result = calibrate_extrinsics(load_samples(path, {"setup": "eye_to_hand"}))
    assert gap(result.file.T_base_camera, CAMERA)[0] < 0.004


@pytest.mark.parametrize("name", ["handeye_franka/set.json", "handeye_moveit/poses.json"])
def test_real_sets_give_the_published_answers(reference_data, name):
    path = reference_data / "perception" / name
    result = calibrate_extrinsics(load_samples(path))
    published = rigid(json.loads(path.read_text())["published_T_base_cam"])
    distance_m, angle_rad = gap(result.file.T_base_camera, published)
    print(f"{name}: {distance_m * 1000:.1f} mm, {np.degrees(angle_rad):.2f} degrees")
    assert distance_m < 0.005
    assert np.degrees(angle_rad) < 1.5
    assert not result.left_out
    with pytest.raises(InputError, match="inverted"):
        calibrate_extrinsics(load_samples(path, {"setup": "eye_in_hand"}))
