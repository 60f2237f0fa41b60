"""Other people's cameras, trackers and joint states, through the graph. F9 is here."""

import time
from array import array

import cv2
import numpy as np
import pytest
import yaml
from geometry_msgs.msg import PoseStamped
from rclpy.qos import QoSProfile, qos_profile_sensor_data
from rig_lab import Lab, patient_rig, until
from sensor_msgs.msg import CameraInfo, Image, JointState

from eigendex_ros.config import ASSETS
from eigendex_ros.geometry import pose_from_matrix, pose_to_matrix
from eigendex_ros.nodes.core.foreign import ForeignTopic
from eigendex_ros.perception import images
from eigendex_ros.samples import JointSample
from eigendex_ros.sim.camera import SimCameras, default_cameras
from eigendex_ros.trials.log.messages import encode_pose

RELIABLE = QoSProfile(depth=1)


def write_extrinsics(lab) -> str:
    (camera,) = default_cameras(lab.rig.robot)
    path = lab.folder / "extrinsics.yaml"
    path.write_text(yaml.safe_dump({"T_base_camera": camera.T_mount_camera.tolist()}))
    return str(path)


def stream_like_a_zed(lab, profile, encoding="bgra8") -> dict:
    """A still of the scene: BGRA, and float metres with NaN. Returns the rig's camera entry."""
    task, (camera,), node = lab.task, default_cameras(lab.rig.robot), lab.node
    q_rad, lens = lab.host.q_rad, camera.intrinsics
    (frame,) = SimCameras(task.robot, task.body, task.furniture, [camera], 0).render(
        JointSample(0, lab.host.world.joint_names, q_rad, q_rad), lab.host.object_pose
    )
    bgra = array("B", cv2.cvtColor(frame.rgb, cv2.COLOR_RGB2BGRA).tobytes())
    size = {"width": lens.width, "height": lens.height}
    projection = np.c_[lens.matrix, np.zeros(3)].ravel()
    streams = {
        "color": ("image_rect_color", Image(**size, encoding=encoding, step=4 * 640, data=bgra)),
        "info": ("camera_info", CameraInfo(**size, p=projection)),
    }
    if frame.depth_m is not None:
        depth = images.encode(np.where(frame.depth_m > 0, frame.depth_m, np.nan))
        streams["depth"] = ("depth_registered", Image(**depth))
    publishers = {
        key: node.create_publisher(type(message), f"zed/{topic}", profile)
        for key, (topic, message) in streams.items()
    }

    def publish():
        stamp = node.get_clock().now().to_msg()
        for key, (_, message) in streams.items():
            message.header.stamp = stamp
            publishers[key].publish(message)

    node.create_timer(0.1, publish)
    topics = {f"{key}_topic": publisher.topic_name for key, publisher in publishers.items()}
    settings = {"driver": "ros", "depth": "depth" in streams, "extrinsics": write_extrinsics(lab)}
    return settings | topics


def test_a_tool_is_tracked_from_a_zed_shaped_stream_and_its_frames_are_kept():
    with Lab(patient_rig("sharpa-iiwa")) as lab:
        camera, true_pose = stream_like_a_zed(lab, qos_profile_sensor_data), lab.host.object_pose
        with lab.run("record_frames:=true", cameras=[camera]) as run:
            run.start_trial()
            until(lambda: list(run.log_dir.glob("*.frames/camera/depth/*.png")))
            assert run.call("stop")
            found = run.ended().policy["object_pose"][0]
            assert np.linalg.norm(found[:3] - true_pose[:3]) < 0.005
            assert run.quit() == 0
        (folder,) = run.log_dir.glob("*.frames/camera")
        counts = {len(list((folder / kind).iterdir())) for kind in ("rgb", "depth")}
        assert len(counts) == 1 and (folder / "camera.json").exists()


@pytest.mark.parametrize(
    ("encoding", "cause"), [("bgra8", "60 mm"), ("bayer_rggb8", "colour encoding")]
)
def test_markers_of_another_cube_and_an_unknown_encoding_are_named(encoding, cause):
    with Lab(patient_rig("leap")) as lab:
        camera = stream_like_a_zed(lab, RELIABLE, encoding)
        markers = str(ASSETS / "config" / "cubes" / "cube-60mm.json")
        assert cause in lab.doctor(cameras=[camera], markers=markers)["pose"]


def test_an_external_pose_in_the_cameras_frame():
    with Lab(patient_rig("leap")) as lab:
        (camera,), true_pose = default_cameras("leap"), lab.bench.start_pose
        seen = pose_from_matrix(np.linalg.solve(camera.T_mount_camera, pose_to_matrix(true_pose)))
        poses = lab.node.create_publisher(PoseStamped, "tracker/pose", qos_profile_sensor_data)
        lab.node.create_timer(0.03, lambda: poses.publish(encode_pose(time.time_ns(), seen)))
        tracker = {"topic": poses.topic_name, "frame": "camera", "latency_s": 0.05}
        with lab.run(external_pose=tracker | {"extrinsics": write_extrinsics(lab)}) as run:
            run.start_trial()
            assert run.call("stop")
            steps = run.ended().policy
            np.testing.assert_allclose(steps["object_pose"][0, :3], true_pose[:3], atol=1e-6)
            assert steps["pose_age_s"].min() >= 0.05


@pytest.mark.parametrize("profile", [RELIABLE, qos_profile_sensor_data])
def test_f9_either_reliability_is_heard(profile):
    with Lab(patient_rig("leap")) as lab:
        for kind, package in ((Image, "sensor"), (JointState, "sensor"), (PoseStamped, "geometry")):
            publisher = lab.node.create_publisher(kind, kind.__name__, profile)
            type_name = f"{package}_msgs/msg/{kind.__name__}"
            topic = ForeignTopic(lab.node, type_name, publisher.topic_name, lambda _: None)
            until(lambda p=publisher, k=kind, t=topic: p.publish(k()) or t.heard)


def test_f9_no_publisher_is_told_from_no_data():
    with Lab(patient_rig("sharpa-iiwa")) as lab:
        space = lab.node.get_namespace()
        lab.node.create_publisher(Image, "color", 1)
        lab.node.create_publisher(Image, "info", 1)
        lab.host.inject("arm", unplugged=True)
        topics = {f"{key}_topic": f"{space}/{key}" for key in ("color", "depth", "info")}
        failed = lab.doctor(cameras=[{"driver": "ros", **topics}])
    assert "has a publisher but no data" in failed[f"{space}/color"]
    assert f"no publisher on {space}/depth" in failed[f"{space}/depth"]
    assert "carries sensor_msgs/msg/Image, expected" in failed[f"{space}/info"]
    assert "/lbr/joint_states has a publisher but no data" in failed["arm"]
