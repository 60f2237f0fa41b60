import json

import cv2
import numpy as np
import pytest
import yaml

from eigendex_ros.errors import InputError
from eigendex_ros.geometry import pose_to_matrix
from eigendex_ros.perception.calibration.files import (
    ARM,
    Extrinsics,
    Lens,
    load_extrinsics,
    load_intrinsics,
)
from eigendex_ros.perception.calibration.joint_offsets import load_joint_offsets
from eigendex_ros.perception.calibration.storage import save
from eigendex_ros.perception.camera import Intrinsics
from eigendex_ros.robot import Kinematics, load_robot

LENS = Intrinsics(
    width=640, height=480, fx=600, fy=601, cx=321, cy=239, distortion=(-0.1, 0.02, 0.001, 0, 0)
)
POSE = [0.1, -0.2, 0.3, 0.5, -0.5, 0.5, 0.5]
T = pose_to_matrix(np.array(POSE))
OPTICAL = "camera_color_optical_frame"


def written(path, content):
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


def camera_info(**changes):
    return {
        "image_width": 640,
        "image_height": 480,
        "camera_name": "front",
        "camera_matrix": {"rows": 3, "cols": 3, "data": LENS.matrix.ravel().tolist()},
        "distortion_model": "plumb_bob",
        "distortion_coefficients": {"rows": 1, "cols": 5, "data": list(LENS.distortion)},
        "projection_matrix": {"data": [590, 0, 320, 0, 0, 591, 240, 0, 0, 0, 1, 0]},
    } | changes


def easy_handeye(kind="eye_on_base", base="lbr_link_0", effector="iiwa14_link_7", child=OPTICAL):
    return {
        "parameters": {
            "name": "lab",
            "calibration_type": kind,
            "robot_base_frame": base,
            "robot_effector_frame": effector,
            "tracking_base_frame": child,
        },
        "transform": {
            "translation": dict(zip("xyz", POSE[:3], strict=True)),
            "rotation": dict(zip("xyzw", POSE[3:], strict=True)),
        },
    }


@pytest.mark.parametrize("name", ["camera.yaml", "camera.json"])
def test_saved_files_load_back_and_are_never_overwritten(tmp_path, name):
    save(Extrinsics(serial="012345", intrinsics=LENS, T_base_camera=T), tmp_path / name)
    with pytest.raises(InputError, match="already exists"):
        save(Lens(intrinsics=LENS), tmp_path / name)
    mount = load_extrinsics(tmp_path / name)
    assert (mount.serial, mount.intrinsics) == ("012345", LENS)
    np.testing.assert_allclose(mount.T_base_camera, T, atol=1e-9)


@pytest.mark.parametrize(
    "file",
    [Lens(serial="1", intrinsics=LENS), Extrinsics(serial="1", intrinsics=LENS, T_base_camera=T)],
)
@pytest.mark.parametrize(
    ("changes", "serial", "cause"),
    [
        ({}, "2", "for camera 1, but the stream is from 2"),
        ({"width": 848}, "1", "640x480 images, but the stream is 848x480"),
        ({"fx": 385.0}, None, "600 px, but the stream has 385 px"),
    ],
)
def test_calibration_of_another_stream_is_refused(file, changes, serial, cause):
    file.check_stream(LENS.model_copy(update={"fx": 607.0}), "1")
    with pytest.raises(InputError, match=cause):
        file.check_stream(LENS.model_copy(update=changes), serial)


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ({"T_base_camera": T.T.tolist()}, "transposed"),
        ({"T_base_camera": (T * [1, 1, -1, 1]).tolist()}, "mirrored"),
        ({"T_base_camera": [[1, 0, 0, 500], *np.eye(4)[1:].tolist()]}, "millimetres"),
        ({"T_base_camera": [1, 2, 3]}, "4 rows of 4"),
        ({"T_flange_camera": T.tolist()}, "`link` must be given"),
        ({"T_flange_camera": T.tolist(), "link": "tool0"}, "unknown link"),
        ({"T_base_camera": T.tolist(), "robot": "leap"}, "for leap, but the robot is iiwa"),
        ({"format_version": 2, "pose": []}, "upgrade"),
        ({}, "exactly one"),
        (T.tolist(), "no direction or unit"),
        (easy_handeye(child="camera_link"), "expected an optical frame"),
        (easy_handeye("eye_in_hand", effector="lbr_link_ee"), "'lbr_link_ee', which is no link"),
        (easy_handeye(base="world"), "'world', which is no link"),
    ],
)
def test_doubtful_extrinsics_are_refused(tmp_path, document, cause):
    with pytest.raises(InputError, match=cause):
        load_extrinsics(written(tmp_path / "camera.yaml", document), load_robot(ARM))


def test_lens_files_of_other_tools_give_the_same_lens(tmp_path):
    storage = cv2.FileStorage(str(tmp_path / "opencv.yml"), cv2.FILE_STORAGE_WRITE)
    storage.write("image_width", 640)
    storage.write("image_height", 480)
    storage.write("camera_matrix", LENS.matrix)
    storage.write("distortion_coefficients", LENS.coefficients[None])
    storage.release()
    (tmp_path / "mac.yml").write_bytes((tmp_path / "opencv.yml").read_bytes().replace(b"\n", b"\r"))
    written(tmp_path / "ros.yaml", yaml.safe_dump(camera_info()))
    written(tmp_path / "camera.json", LENS.model_dump() | {"depth_scale": 0.001})
    cube = {"camera_matrix": LENS.matrix.tolist(), "dist_coeffs": [LENS.distortion]}
    written(tmp_path / "cube.json", cube)
    assert [load_intrinsics(p, (640, 480)).intrinsics for p in tmp_path.iterdir()] == [LENS] * 5

    rectified = load_intrinsics(tmp_path / "ros.yaml", rectified=True).intrinsics
    assert rectified == Intrinsics(width=640, height=480, fx=590, fy=591, cx=320, cy=240)
    with pytest.raises(InputError, match="no image size"):
        load_intrinsics(tmp_path / "cube.json")
    with pytest.raises(InputError, match="equidistant"):
        load_intrinsics(written(tmp_path / "ros.yaml", camera_info(distortion_model="equidistant")))
    with pytest.raises(InputError, match="OpenCV cannot read"):
        load_intrinsics(written(tmp_path / "cut.yml", "%YAML:1.0\na: !!opencv-matrix\n data: [1,"))


def test_published_opencv_lens_file(reference_data):
    lens = load_intrinsics(reference_data / "perception/charuco/tutorial_camera_charuco.yml")
    assert (lens.intrinsics.width, lens.intrinsics.fx) == (640, pytest.approx(452.5107))


def test_camera_poses_of_other_tools_give_the_same_pose(tmp_path):
    words = [*map(str, POSE), "iiwa_link_0", OPTICAL]
    flags = ["--x", "--y", "--z", "--qx", "--qy", "--qz", "--qw", "--frame-id", "--child-frame-id"]
    arguments = [word for pair in zip(flags, words, strict=True) for word in pair]
    node = f'<node pkg="tf2_ros" type="static_transform_publisher" args="{" ".join(words)}"/>'
    written(tmp_path / "lab.calib", yaml.safe_dump(easy_handeye()))
    written(tmp_path / "pose.launch", f"<launch>{node}</launch>")
    written(
        tmp_path / "pose.launch.py",
        f"raise SystemExit\nNode(executable='static_transform_publisher', arguments={arguments})",
    )
    for path in tmp_path.iterdir():
        np.testing.assert_allclose(load_extrinsics(path).T_base_camera, T, atol=1e-9)


def test_camera_on_the_flange_follows_the_arm(tmp_path):
    robot = load_robot(ARM)
    mount = load_extrinsics(written(tmp_path / "lab.calib", easy_handeye("eye_in_hand")), robot)
    q_rad = np.zeros((1, len(robot.joint_names)))
    q_rad[0, 0] = np.pi / 2
    pose = mount.camera_pose(robot, Kinematics(robot, robot.joint_names).link_poses(q_rad)[0])
    np.testing.assert_allclose(pose[:3], [0.2, 0.1, 1.261 + 0.3], atol=1e-6)


def test_pose_from_the_allegros_own_base_moves_into_the_robot_frame(tmp_path):
    path = written(tmp_path / "lab.calib", easy_handeye(base="base_link"))
    position_m = load_extrinsics(path, load_robot("allegro")).T_base_camera[:3, 3]
    np.testing.assert_allclose(position_m, [0.3 + 0.0366, 0.2 + 0.0088, 0.1 - 0.0113], atol=1e-9)


def test_joint_offsets_go_by_name_and_belong_to_one_hand(tmp_path):
    path = written(tmp_path / "hand.yaml", "serial: 5TBR0001\noffsets_rad: {b: 1.5}")
    offsets = load_joint_offsets(path)
    np.testing.assert_array_equal(offsets.ordered(("a", "b", "c"), "5TBR0001"), [0, 1.5, 0])
    with pytest.raises(InputError, match="for hand 5TBR0001, but this is 5TBR0002"):
        offsets.ordered(("a", "b"), "5TBR0002")
    with pytest.raises(InputError, match="unknown joint"):
        offsets.ordered(("a",))
    with pytest.raises(InputError, match=r"offsets_rad\.b"):
        load_joint_offsets(written(path, "offsets_rad: {b: 90}"))
