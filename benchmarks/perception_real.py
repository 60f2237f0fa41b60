"""The trackers on other people's real images."""

import json
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from eigendex_ros.geometry import pose_from_matrix, pose_to_matrix
from eigendex_ros.perception.calibration.transforms import from_vector, gap
from eigendex_ros.perception.camera import Camera, Frame, Intrinsics
from eigendex_ros.perception.estimator import PoseEstimator
from eigendex_ros.perception.markers.layout import Layout
from eigendex_ros.perception.playback import track_folder
from eigendex_ros.perception.tag_families import detect_tags
from eigendex_ros.shapes import Body

PHOTOS = {
    "33369213973_9d9bb4cc96_c.jpg": cv2.aruco.DICT_APRILTAG_36h11,
    "34085369442_304b6bafd9_c.jpg": cv2.aruco.DICT_APRILTAG_36h11,
    "visp_36h11.png": cv2.aruco.DICT_APRILTAG_36h11,
    "aprilcube_on_printer.png": cv2.aruco.DICT_4X4_100,
}


def desk_objects(data: Path) -> Iterator[tuple[Path, Body, np.ndarray]]:
    """The folder, an object, and its reference T_camera_object in every frame."""
    folder = data / "perception" / "rgbd_desk"
    poses = json.loads((folder / "poses.json").read_text())
    for name, start in poses["T_cam0_object"].items():
        body = Body(name=name, mesh=folder / f"{name}.obj")
        yield folder, body, np.array(poses["derived_T_cam_cam0"]) @ start


def desk_score(poses: list, true: np.ndarray) -> dict:
    """As ViSP does: one constant offset, taken from the first ten frames, is removed.

    A frame with no pose counts as the worst, so that withholding one gains nothing.
    """
    measured = [T is not None for T in poses]
    found, true = np.array([T for T in poses if T is not None]), true[measured]
    offset = pose_to_matrix(pose_from_matrix(np.linalg.solve(true, found)[:10].mean(0)))
    errors = np.pad(gap(found, true @ offset), ((0, 0), (0, measured.count(False))), "maximum")
    return {
        "measured": np.mean(measured),
        "p90_mm_deg": _mm_deg(np.percentile(errors, 90, axis=1)),
        "offset_mm_deg": _mm_deg(gap(offset, np.eye(4))),
    }


def desk(data: Path) -> dict:
    results = {}
    for folder, body, true in desk_objects(data):
        poses = [frame["T_camera_object"] for frame in track_folder(folder, body, true[0])]
        frozen = _mm_deg(np.percentile(gap(true[:1], true), 90, axis=1))
        results[body.name] = desk_score(poses, true) | {"frozen_p90_mm_deg": frozen}
    return results


def _mm_deg(errors) -> list[float]:
    return [1000 * errors[0], np.degrees(errors[1])]


def tag_poses(data: Path) -> dict:
    """The cube tracker on single real tags, against the poses that ViSP publishes."""
    folder = data / "perception" / "tags"
    frame = Frame(0, cv2.imread(str(folder / "visp_36h11.png"))[..., ::-1])
    lens = Intrinsics(width=640, height=480, fx=615.1675, fy=615.1675, cx=312.189, cy=243.437)
    dictionary = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_APRILTAG_36h11)
    square_m = 0.0265 * np.array([[[-1.0, 1, 0], [1, 1, 0], [1, -1, 0], [-1, -1, 0]]])
    rows, errors = np.reshape((folder / "visp_36h11_poses.txt").read_text().split(), (-1, 7)), []
    for name, *numbers in rows:
        layout = Layout(
            dictionary, (int(name.split("_")[-1]),), square_m, np.array([0.06, 0.06, 0.002])
        )
        estimator = PoseEstimator(None, layout, (), [Camera("camera", lens, np.eye(4))])
        if sample := estimator.update([frame], None).sample:
            T, published = pose_to_matrix(sample.pose), from_vector(np.array(numbers, float))
            errors.append((gap(T, published)[0], np.arccos(abs(T[:3, 2] @ published[:3, 2]))))
    return {"tags": len(rows), "measured": len(errors), "worst_mm_deg": _mm_deg(np.max(errors, 0))}


def tags(data: Path) -> dict:
    results = {}
    for name, family in PHOTOS.items():
        gray = cv2.imread(str(data / "perception" / "tags" / name), cv2.IMREAD_GRAYSCALE)
        dictionary = cv2.aruco.getPredefinedDictionary(family)
        plain = cv2.aruco.ArucoDetector(dictionary).detectMarkers(gray)[0]
        results[name] = {"ours": len(detect_tags(gray, dictionary)), "opencv": len(plain)}
    return results
