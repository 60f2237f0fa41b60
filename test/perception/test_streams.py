"""ROS images, joining streams by time, calibration files and other trackers' poses."""

import json
from types import SimpleNamespace

import numpy as np
import pytest

from eigendex_ros.config import validate
from eigendex_ros.errors import InputError
from eigendex_ros.perception import images
from eigendex_ros.perception.camera import CameraSettings, ExternalPoseSettings
from eigendex_ros.perception.external import ExternalPose
from eigendex_ros.perception.history import FramePairer, JointHistory
from eigendex_ros.perception.mounting import mount_camera
from eigendex_ros.robot import load_robot
from eigendex_ros.samples import JointSample
from eigendex_ros.sim.camera.placement import D435_COLOR

RGB = np.random.default_rng(0).integers(256, size=(4, 6, 3), dtype=np.uint8)
QUARTER_TURN_Z = [[0, -1, 0, 1], [1, 0, 0, 2], [0, 0, 1, 3], [0, 0, 0, 1]]
MS = 1_000_000


def message(pixels, encoding, padding=0):
    data = b"".join(row.tobytes() + bytes(padding) for row in pixels)
    size = {"height": len(pixels), "width": pixels.shape[1], "step": len(data) // len(pixels)}
    big = pixels.dtype.byteorder == ">"
    return SimpleNamespace(encoding=encoding, is_bigendian=big, data=data, **size)


@pytest.mark.parametrize("padding", [0, 5])
@pytest.mark.parametrize(
    ("encoding", "order"),
    [("rgb8", [0, 1, 2]), ("bgr8", [2, 1, 0]), ("rgba8", [0, 1, 2, 0]), ("bgra8", [2, 1, 0, 0])],
)
def test_colour_encodings_give_rgb(encoding, order, padding):
    assert (images.decode_color(message(RGB[..., order], encoding, padding)) == RGB).all()


def test_a_zed_depth_image_has_zeros_for_what_it_did_not_measure():
    depth = np.array([[0.75, np.nan, np.inf, -np.inf]], np.float32)
    assert images.decode_depth(message(depth, "32FC1", 3)).tolist() == [[0.75, 0, 0, 0]]


@pytest.mark.parametrize("kind", ["<u2", ">u2"])
def test_whole_number_depth_is_in_millimetres(kind):
    depth_m = images.decode_depth(message(np.array([[750, 0]], kind), "16UC1"))
    assert depth_m.dtype == np.float32 and depth_m[0].tolist() == pytest.approx([0.75, 0])


def test_encoded_images_decode_to_themselves():
    depth_m = RGB[..., 0] / np.float32(100)
    assert (images.decode_color(SimpleNamespace(**images.encode(RGB))) == RGB).all()
    assert (images.decode_depth(SimpleNamespace(**images.encode(depth_m))) == depth_m).all()


def test_bad_images_are_refused():
    with pytest.raises(InputError, match="unknown depth encoding 'rgb8'"):
        images.decode_depth(message(RGB, "rgb8"))
    with pytest.raises(InputError, match="6x4 bgra8 image cannot be 72 bytes"):
        images.decode_color(message(RGB, "bgra8"))


def test_a_rectified_stream_uses_the_projection_matrix():
    info = SimpleNamespace(width=640, height=480, distortion_model="plumb_bob", d=[0.1, 0, 0, 0, 0])
    info.k, info.p = (
        [600, 0, 320, 0, 601, 240, 0, 0, 1],
        [500, 0, 310, 0, 0, 501, 230, 0, 0, 0, 1, 0],
    )
    zed = CameraSettings(driver="ros", color_topic="/zed/zed_node/rgb/image_rect_color")
    rectified = images.intrinsics_from_info(info, zed.is_rectified)
    assert rectified.lens.tolist() == [500, 501, 310, 230] and not any(rectified.distortion)
    raw = images.intrinsics_from_info(info, CameraSettings(driver="ros").is_rectified)
    assert raw.lens.tolist() == [600, 601, 320, 240] and raw.distortion[0] == 0.1
    info.distortion_model = "equidistant"
    with pytest.raises(InputError, match="equidistant"):
        images.intrinsics_from_info(info)


def test_the_newest_whole_frame_wins():
    pairer = FramePairer("left", with_depth=True)
    for index in range(10):
        pairer.add_color(index * 33 * MS, RGB + index)
        if index < 9:
            pairer.add_depth(index * 33 * MS + MS, np.full((4, 6), index))
    frame = pairer.take()
    assert (frame.stamp_ns, frame.depth_m[0, 0], frame.camera) == (8 * 33 * MS, 8, "left")
    assert pairer.dropped == 8 and pairer.take() is None
    pairer.add_depth(9 * 33 * MS, np.full((4, 6), 9))
    assert (pairer.take().rgb == RGB + 9).all()


def test_joints_are_interpolated_by_name_but_not_across_a_gap():
    history = JointHistory()
    assert history.at(0) is None
    history.add(JointSample(0, ("a", "b"), np.array([0.0, 10]), np.zeros(2)))
    history.add(JointSample(40 * MS, ("b", "a"), np.array([14.0, 4]), np.zeros(2)))
    history.add(JointSample(900 * MS, ("a", "b"), np.zeros(2), np.zeros(2)))
    assert history.at(10 * MS).ordered(("a", "b")).q_rad.tolist() == [1, 11]
    assert history.at(300 * MS).stamp_ns == 40 * MS
    assert history.at(2000 * MS).stamp_ns == 900 * MS


@pytest.fixture
def extrinsics(tmp_path):
    def write(**fields):
        (path := tmp_path / "camera.json").write_text(json.dumps(fields))
        return path

    return write


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"serial": "7"}, "for camera 7, but the stream is from 8"),
        ({"robot": "allegro"}, "for allegro, but the robot is leap"),
        ({"intrinsics": D435_COLOR.model_dump() | {"width": 848}}, "848x480 .* 640x480"),
    ],
)
def test_another_streams_calibration_is_refused(extrinsics, fields, cause):
    own = CameraSettings(extrinsics=extrinsics(T_base_camera=QUARTER_TURN_Z))
    np.testing.assert_allclose(
        mount_camera(own, "leap", D435_COLOR, "8").T_mount_camera, QUARTER_TURN_Z, atol=1e-9
    )
    other = CameraSettings(extrinsics=extrinsics(T_base_camera=QUARTER_TURN_Z, **fields))
    with pytest.raises(InputError, match=cause):
        mount_camera(other, "leap", D435_COLOR, "8")


def test_an_external_pose_gets_our_frames_and_its_capture_time(extrinsics):
    path, origin_m = extrinsics(T_base_camera=QUARTER_TURN_Z), (0, 0.02, 0)
    settings = ExternalPoseSettings(
        frame="camera", extrinsics=path, latency_s=0.05, object_origin_m=origin_m
    )
    source, half = ExternalPose(settings, "leap"), 0.5**0.5
    sample = source.convert(1000 * MS, [0.1, 0, 0.5, half, 0, 0, half])
    assert sample.stamp_ns == 950 * MS
    np.testing.assert_allclose(sample.pose, [1, 2.1, 3.52, 0.5, 0.5, 0.5, 0.5], atol=1e-9)
    assert source.convert(1000 * MS, [0, 0, 0, 0, 0, 0, 1]) is None


def test_an_external_camera_on_the_arm_needs_the_joints_at_capture(extrinsics):
    path = extrinsics(T_flange_camera=np.eye(4).tolist(), link="iiwa14_link_1")
    settings = ExternalPoseSettings(frame="camera", extrinsics=path, latency_s=0.05)
    source, history = ExternalPose(settings, "iiwa14-sharpa"), JointHistory()
    names = load_robot("iiwa14-sharpa").joint_names
    for at_ms, turn_rad in ((950, np.pi / 2), (1000, 0)):
        history.add(JointSample(at_ms * MS, names, turn_rad * np.eye(29)[0], np.zeros(29)))
    ahead = [1, 0, 0, 0, 0, 0, 1]
    assert source.convert(1000 * MS, ahead, history).pose[:3] == pytest.approx([0, 1, 0.1575])
    assert source.convert(2000 * MS, ahead, history) is None


@pytest.mark.parametrize(
    ("stamp_ns", "pose", "cause"),
    [
        (0, [0, 0, 0, 0, 0, 0, 1], "no stamp"),
        (1, [0, 0, 500, 0, 0, 0, 1], "millimetres"),
        (1, [0, 0, 0, 0, 0, 0, 0], "quaternion"),
        (1, [np.nan, 0, 0, 0, 0, 0, 1], "finite"),
    ],
)
def test_impossible_external_poses_are_refused(stamp_ns, pose, cause):
    with pytest.raises(InputError, match=f"/object_pose: .*{cause}"):
        ExternalPose(ExternalPoseSettings(frame="robot"), "leap").convert(stamp_ns, pose)


def test_an_external_pose_in_the_camera_frame_needs_extrinsics():
    with pytest.raises(InputError, match="extrinsics"):
        validate(ExternalPoseSettings, {"frame": "Camera"}, "rig")
