import json
from collections import Counter
from dataclasses import replace

import cv2
import numpy as np
import pytest
from perception_scenes import FAR_AWAY, Scene, error_deg, tumbles

from eigendex_ros.config import find
from eigendex_ros.errors import InputError
from eigendex_ros.geometry import perturb_pose, pose_to_matrix
from eigendex_ros.perception.estimator import PoseEstimator
from eigendex_ros.perception.markers.layout import load_layout
from eigendex_ros.perception.tag_families import detect_tags
from eigendex_ros.sim.camera import default_cameras, look_at
from eigendex_ros.trials.task import load_task

SHIPPED = find("cubes", "cube-60mm", ".json")
TASK = load_task("cube-leap")
[CAMERA] = default_cameras("leap")
[(Q_RAD, POSE)] = tumbles(TASK, 1, seed=3)


@pytest.fixture
def config(tmp_path):
    def write(**changes):
        path = tmp_path / "config.json"
        path.write_text(json.dumps(json.loads(SHIPPED.read_text()) | changes))
        return path

    return write


def test_tags_lie_where_aprilcube_prints_them():
    layout = load_layout(SHIPPED)
    first_mm = [[30, 2, 26], [30, 26, 26], [30, 26, 2], [30, 2, 2]]
    np.testing.assert_allclose(layout.corners_m[0] * 1000, first_mm)
    faces = np.kron(np.eye(3), [[1], [-1]])
    np.testing.assert_allclose(layout.normals, np.repeat(faces, 4, axis=0), atol=1e-12)


def test_listed_markers_replace_the_grid(config):
    corners_mm = [[-9, 9, 30], [9, 9, 30], [9, -9, 30], [-9, -9, 30]]
    layout = load_layout(config(markers=[{"id": 7, "corners_mm": corners_mm, "face": "+Z"}]))
    assert layout.ids == (7,) and layout.normals.tolist() == [[0, 0, 1]]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({}, "this cube is 60 x 60 x 60 mm, but the task and its policy expect 70 mm"),
        ({"dict": "4x4_99"}, "dict: unknown tag family '4x4_99'"),
        ({"grid": "1x1x1"}, "24 tag_ids, but grid 1x1x1 has 6"),
        ({"tag_ids": [0] * 24}, "must differ"),
        ({"tag_size_mm": 0.024}, "expected millimetres"),
        ({"tag_size_mm": 40}, "do not fit"),
        ({"schema_version": 3}, "schema_version"),
    ],
)
def test_a_wrong_cube_is_refused(config, changes, cause):
    with pytest.raises(InputError, match=cause):
        PoseEstimator("leap", TASK.body, (), [CAMERA], config(**changes))


@pytest.mark.parametrize("name", ["cube-leap", "cube-allegro"])
def test_a_tumbling_cube_is_measured_among_fingers(name):
    scene, errors = Scene(load_task(name)), []
    for q_rad, pose in tumbles(scene.task, 60, seed=7):
        if (estimate := scene.see(pose, q_rad)).state == "tracking":
            assert estimate.sample.stamp_ns == scene.stamp_ns
            errors.append((scene.error_m(estimate, pose), error_deg(estimate, pose)))
    assert len(errors) >= 57 and (np.max(errors, axis=0) < (0.003, 2)).all()


def test_the_cube_is_followed_behind_bars_without_decoding_a_tag(monkeypatch):
    scene = Scene(TASK)
    for index, (q_rad, pose) in enumerate(tumbles(TASK, 12, seed=3)):
        [frame], joints = scene.capture(pose, q_rad)
        if index > 1:
            frame.rgb[np.arange(480) % 22 < 4] = (200, 150, 130)
            frame.rgb[:, np.arange(640) % 40 < 3] = (200, 150, 130)
            monkeypatch.setattr("eigendex_ros.perception.markers.tags.detect_tags", lambda *_: [])
        estimate = scene.estimator.update([frame], joints)
        assert estimate.state == "tracking" and error_deg(estimate, pose) < 2


def test_a_guess_that_is_a_cell_off_does_not_become_a_wrong_pose():
    scene, rng = Scene(TASK), np.random.default_rng(0)
    for q_rad, pose in list(tumbles(TASK, 60, seed=2))[::4]:
        inputs = scene.capture(pose, q_rad)
        for _ in range(20):
            guess = perturb_pose(pose, rng.normal(0, 0.004, 3), rng.normal(0, 0.08, 3))
            scene.estimator.reset(start=pose_to_matrix(guess))
            estimate = scene.estimator.update(*inputs)
            assert estimate.state == "lost" or scene.error_m(estimate, pose) < 0.003


def test_a_removed_cube_is_flagged_at_once_and_found_again():
    scene = Scene(TASK)
    seen = scene.see(POSE, Q_RAD)
    gone = [scene.see(FAR_AWAY, Q_RAD) for _ in range(3)]
    assert [each.state for each in gone] == ["coasting", "coasting", "lost"]
    assert seen.sample.measured and not gone[0].sample.measured and gone[2].sample is None
    [(_, elsewhere)] = tumbles(TASK, 1, seed=4)
    assert error_deg(scene.see(elsewhere, Q_RAD), elsewhere) < 2


def test_a_cube_with_other_tags_in_the_same_place_is_not_taken_for_it(config):
    scene = Scene(TASK)
    other = config(tag_ids=list(range(24, 48)), tag_size_mm=28, box_dims=[70] * 3)
    estimator = PoseEstimator("leap", TASK.body, (), [CAMERA], other)
    for q_rad, pose in tumbles(TASK, 15, seed=5):
        estimator.reset(expected=pose)
        assert estimator.update(*scene.capture(pose, q_rad)).state == "lost"


def test_either_camera_carries_on_when_the_other_is_covered():
    side = replace(CAMERA, name="side", T_mount_camera=look_at((0.3, 0.2, 0.3), (0.11, 0, 0.03)))
    scene = Scene(TASK, cameras=(CAMERA, side))
    for index, (q_rad, pose) in enumerate(tumbles(TASK, 12, seed=3)):
        frames, joints = scene.capture(pose, q_rad)
        if index % 3 < 2:
            frames[index % 3].rgb[:] = 0
        estimate = scene.estimator.update(frames, joints)
        assert estimate.state == "tracking" and scene.error_m(estimate, pose) < 0.002


def test_lens_distortion_is_taken_out():
    bent = CAMERA.intrinsics.model_copy(update={"distortion": (-0.9, 0.3, 0.01, 0, 0)})
    [frame], joints = (scene := Scene(TASK)).capture(POSE, Q_RAD)
    pixels = np.mgrid[:640, :480].T.astype(np.float32).reshape(-1, 1, 2)
    source = cv2.undistortPoints(pixels, bent.matrix, bent.coefficients, P=bent.matrix)
    frame = replace(frame, rgb=cv2.remap(frame.rgb, source.reshape(480, 640, 2), None, 1))
    errors_m = []
    for camera in (replace(CAMERA, intrinsics=bent), CAMERA):
        estimate = PoseEstimator("leap", TASK.body, (), [camera]).update([frame], joints)
        errors_m.append(scene.error_m(estimate, POSE))
    assert errors_m[0] < 0.0005 < errors_m[1]


def test_old_inputs_never_become_a_new_pose():
    scene = Scene(TASK)
    old_frames, old_joints = scene.capture(POSE, Q_RAD)
    newer = scene.see(POSE, Q_RAD)
    assert scene.estimator.update(old_frames, old_joints) is newer
    assert scene.estimator.update([], old_joints) is newer
    estimate = scene.estimator.update(scene.capture(POSE, Q_RAD)[0], old_joints)
    assert estimate.state == "lost" and "joint" in estimate.reason


def test_tracking_goes_on_after_the_clock_is_set_back():
    scene = Scene(TASK)
    scene.stamp_ns = 60 * 10**9
    scene.see(POSE, Q_RAD)
    scene.stamp_ns = 0
    estimate = scene.see(POSE, Q_RAD)
    assert estimate.state == "tracking" and estimate.sample.stamp_ns == scene.stamp_ns


def test_frames_of_another_size_are_refused():
    [frame], joints = (scene := Scene(TASK)).capture(POSE)
    with pytest.raises(InputError, match="320x240, but the calibration is for 640x480"):
        scene.estimator.update([replace(frame, rgb=frame.rgb[::2, ::2])], joints)


@pytest.mark.parametrize(
    ("photo", "family"),
    [
        ("visp_36h11.png", cv2.aruco.DICT_APRILTAG_36h11),
        ("33369213973_9d9bb4cc96_c.jpg", cv2.aruco.DICT_APRILTAG_36h11),
        ("34085369442_304b6bafd9_c.jpg", cv2.aruco.DICT_APRILTAG_36h11),
        ("aprilcube_on_printer.png", cv2.aruco.DICT_4X4_100),
    ],
)
def test_every_real_tag_that_opencv_finds_is_found(reference_data, photo, family):
    gray = cv2.imread(str(reference_data / "perception/tags" / photo), cv2.IMREAD_GRAYSCALE)
    dictionary = cv2.aruco.getPredefinedDictionary(family)
    plain = Counter(cv2.aruco.ArucoDetector(dictionary).detectMarkers(gray)[1].ravel().tolist())
    assert plain and Counter(tag for tag, _ in detect_tags(gray, dictionary)) >= plain
