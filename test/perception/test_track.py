"""Recorded folders, and the command that tracks through them."""

import json
import os
import shutil
import threading
from itertools import islice

import cv2
import numpy as np
import pytest
import trimesh
from cli_runner import eigendex, eigendex_json
from perception_scenes import FAR_AWAY, Scene, tumbles

from eigendex_ros.config import find
from eigendex_ros.errors import Fault, InputError
from eigendex_ros.geometry import perturb_pose, pose_from_matrix, pose_to_matrix
from eigendex_ros.perception.calibration.transforms import gap
from eigendex_ros.perception.camera import Camera, Frame, Intrinsics
from eigendex_ros.perception.estimator import PoseEstimator
from eigendex_ros.perception.playback import read_start, track_folder
from eigendex_ros.perception.recording import FrameWriter, Recording
from eigendex_ros.shapes import Body
from eigendex_ros.trials.task import load_task

SMALL = Intrinsics(width=16, height=8, fx=20, fy=20, cx=8, cy=4)


def record(folder, scene, poses):
    """Returns the true T_camera_object of each frame."""
    camera = scene.cameras[0]
    writer = FrameWriter(folder, camera.intrinsics)
    for pose in poses:
        writer.write(scene.capture(pose)[0][0], wait_s=60)
    writer.close()
    return np.linalg.inv(camera.T_mount_camera) @ pose_to_matrix(np.array(poses))


def small_frame(index):
    depth_m = np.tile(np.float32([0, 0.1234, 7, 1]), (8, 4))
    return Frame(10**18 + index, np.full((8, 16, 3), (200, 100, 10 * index), np.uint8), depth_m)


@pytest.fixture
def folder(tmp_path):
    writer = FrameWriter(tmp_path / "frames", SMALL)
    for index in range(3):
        writer.write(small_frame(index))
    writer.close()
    return tmp_path / "frames"


def test_written_frames_read_back(folder):
    frames = list(Recording(folder))
    assert [frame.stamp_ns - 10**18 for frame in frames] == [0, 1, 2]
    np.testing.assert_allclose(frames[2].rgb, small_frame(2).rgb, atol=3)
    np.testing.assert_allclose(frames[2].depth_m[0, :4], [0, 0.1234, 0, 1], atol=1e-6)
    with pytest.raises(InputError, match="new or empty"):
        FrameWriter(folder, SMALL)


def test_a_stalled_disk_costs_frames_but_no_time(tmp_path, monkeypatch):
    writer, resume = FrameWriter(tmp_path, SMALL), threading.Event()
    monkeypatch.setattr("os.fsync", lambda _: resume.wait(60))
    for index in range(100):
        writer.write(Frame(index, small_frame(0).rgb))
    resume.set()
    writer.close()
    assert writer.dropped >= 69
    assert len(list(Recording(tmp_path, with_depth=False))) == 100 - writer.dropped


def test_a_failed_write_is_reported(tmp_path):
    writer = FrameWriter(tmp_path, SMALL)
    (tmp_path / "rgb").touch()
    writer.write(small_frame(0))
    with pytest.raises(Fault, match="frames were lost"):
        writer.close()


def test_frames_are_in_the_order_of_their_numbers(tmp_path):
    (tmp_path / "camera.json").write_text("\ufeff" + SMALL.model_dump_json(), encoding="utf-8")
    for part in ("rgb", "depth"):
        (tmp_path / part).mkdir()
        (tmp_path / part / "._1.png").touch()
        (tmp_path / part / "Thumbs.db").touch()
    for number in (10, 9, 100):
        cv2.imwrite(str(tmp_path / f"rgb/Color_{number}.PNG"), np.full((8, 16), number, "u1"))
        cv2.imwrite(str(tmp_path / f"depth/{number:04}.png"), np.full((8, 16), number, "u2"))
    found = [(f.rgb[0, 0, 0], round(f.depth_m[0, 0] * 1000)) for f in Recording(tmp_path)]
    assert found == [(9, 9), (10, 10), (100, 100)]


def edit_camera(folder, **changes):
    path = folder / "camera.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda at: edit_camera(at, width=32), "is 16x8, but camera.json is for 32x8"),
        (lambda at: edit_camera(at, cx=320), "another resolution"),
        (lambda at: edit_camera(at, depth_aligned_to_color=False), "expected aligned depth"),
        (lambda at: edit_camera(at, depth_scale_m=1000), "depth_scale_m"),
        (lambda at: edit_camera(at, format_version=2), "format version 2"),
        (lambda at: shutil.rmtree(at / "depth"), "depth: found no images"),
        (lambda at: min(at.glob("depth/*")).unlink(), "no image of the same number"),
        (lambda at: min(at.glob("rgb/*")).write_bytes(b""), "not a readable image"),
        (lambda at: cv2.imwrite(str(min(at.glob("rgb/*"))), np.zeros((1, 9000), "u1")), "8192"),
        (lambda at: edit_camera(at, rate_hz=1e12), "rate_hz"),
        (lambda at: shutil.copy(min(at.glob("rgb/*")), min(at.glob("depth/*"))), "got 3 of uint8"),
    ],
)
def test_a_damaged_folder_is_refused(folder, damage, cause):
    damage(folder)
    with pytest.raises(InputError, match=cause):
        list(Recording(folder))


@pytest.mark.parametrize(
    ("z", "cause"), [(500, "millimetres"), (-0.5, "behind the camera"), ("far", "4 rows of 4")]
)
def test_an_impossible_start_is_refused(tmp_path, z, cause):
    rows = np.eye(4).tolist()
    rows[2][3] = z
    (tmp_path / "start.json").write_text(json.dumps(rows))
    with pytest.raises(InputError, match=cause):
        read_start(tmp_path / "start.json")


def test_a_video_takes_any_name_and_a_failed_run_leaves_the_old_one(folder):
    cube, video = load_task("cube-leap").body, folder / os.fsdecode(b"caf\xe9.mp4")
    track_folder(folder, cube, video=video)
    written = video.read_bytes()
    max(folder.glob("rgb/*")).write_bytes(b"")
    with pytest.raises(InputError, match="not a readable image"):
        track_folder(folder, cube, video=video, overwrite=True)
    assert b"ftyp" in written[:16] and video.read_bytes() == written


def test_track_finds_a_mesh_and_withholds_it_once_it_is_gone(tmp_path):
    task = load_task("hammering")
    start = np.array(task.trajectory.start_pose)
    poses = [perturb_pose(start, (0.004 * k, 0, 0), (0, 0, 0.05 * k)) for k in range(4)]
    true = record(tmp_path / "frames", Scene(task), [*poses, *[FAR_AWAY] * 3])
    surface = task.tool.surface()
    trimesh.Trimesh(surface.vertices_m, surface.faces).export(mesh := tmp_path / "hammer.stl")
    words = "track", tmp_path / "frames", "--object", mesh, "--video", tmp_path / "seen.mp4"

    frames = eigendex_json(*words)["frames"]
    assert [frame["state"] for frame in frames] == ["tracking"] * 4 + ["coasting"] * 2 + ["lost"]
    found = [frame["T_camera_object"] for frame in frames]
    assert found[4:] == [None] * 3
    assert (np.max(gap(np.array(found[:4]), true[:4]), axis=1) < (0.004, 0.08)).all()
    assert cv2.VideoCapture(str(tmp_path / "seen.mp4")).get(cv2.CAP_PROP_FRAME_COUNT) == 7
    again = eigendex(*words)
    assert again.returncode == 2 and "already exists" in again.stderr


@pytest.mark.parametrize("index", [0, 40, 90])
def test_a_real_object_is_found_among_others(reference_data, index):
    folder = reference_data / "perception" / "rgbd_desk"
    poses, recording = json.loads((folder / "poses.json").read_text()), Recording(folder)
    dragon = Body(name="dragon", mesh=folder / "dragon.obj")
    estimator = PoseEstimator(None, dragon, (), [Camera("camera", recording.camera, np.eye(4))])
    found = estimator.update([next(islice(recording, index, None))], None).sample.pose
    published = np.array(poses["derived_T_cam_cam0"][index]) @ poses["T_cam0_object"]["dragon"]
    assert np.less(gap(pose_to_matrix(found), published), (0.02, 0.2)).all()


def test_track_reads_a_cube_config_and_needs_no_depth(tmp_path):
    task = load_task("cube-leap")
    task = task.model_copy(update={"cube": task.cube.model_copy(update={"size_m": 0.06})})
    true = record(tmp_path, Scene(task), [pose for _, pose in tumbles(task, 4, seed=1)])
    result = eigendex_json("track", tmp_path, "--object", find("cubes", "cube-60mm", ".json"))
    found = np.array([frame["T_camera_object"] for frame in result["frames"]])
    assert (np.max(gap(found, true), axis=1) < (0.001, 0.02)).all()


@pytest.mark.parametrize("name", ["cube", "dragon"])
def test_real_objects_are_tracked_within_6_mm_and_4_degrees(reference_data, name):
    folder = reference_data / "perception" / "rgbd_desk"
    poses = json.loads((folder / "poses.json").read_text())
    start = np.array(poses["T_cam0_object"][name])
    frames = track_folder(folder, Body(name=name, mesh=folder / f"{name}.obj"), start)
    measured = [frame["state"] == "tracking" for frame in frames]
    assert np.mean(measured) > 0.95
    found = np.array([frame["T_camera_object"] for frame in frames if frame["T_camera_object"]])
    true = np.array(poses["derived_T_cam_cam0"])[measured] @ start
    offset = pose_to_matrix(pose_from_matrix(np.linalg.solve(true, found)[:10].mean(0)))
    assert (np.percentile(gap(found, true @ offset), 90, axis=1) <= (0.006, np.radians(4))).all()
