"""The trackers on other people's real images."""

import json
from pathlib import Path

import cv2
import numpy as np

from eigendex_ros.geometry import pose_from_matrix, pose_to_matrix
from eigendex_ros.perception.calibration.transforms import gap
from eigendex_ros.perception.markers.tags import detect_tags
from eigendex_ros.perception.playback import track_folder
from eigendex_ros.shapes import Body

PHOTOS = {
    "33369213973_9d9bb4cc96_c.jpg": cv2.aruco.DICT_APRILTAG_36h11,
    "34085369442_304b6bafd9_c.jpg": cv2.aruco.DICT_APRILTAG_36h11,
    "visp_36h11.png": cv2.aruco.DICT_APRILTAG_36h11,
    "aprilcube_on_printer.png": cv2.aruco.DICT_4X4_100,
}


def desk(data: Path) -> dict:
    """Scored as ViSP does: one constant offset, taken from the first ten frames, is removed."""
    folder = data / "perception" / "rgbd_desk"
    poses, results = json.loads((folder / "poses.json").read_text()), {}
    for name, start in poses["T_cam0_object"].items():
        frames = track_folder(folder, Body(name=name, mesh=folder / f"{name}.obj"), np.array(start))
        measured = [frame["state"] == "tracking" for frame in frames]
        true = np.array(poses["derived_T_cam_cam0"])[measured] @ start
        found = np.array([frame["T_camera_object"] for frame in frames if frame["T_camera_object"]])
        offset = pose_to_matrix(pose_from_matrix(np.linalg.solve(true, found)[:10].mean(0)))
        results[name] = {
            "measured": np.mean(measured),
            "p90_mm_deg": _mm_deg(np.percentile(gap(found, true @ offset), 90, axis=1)),
            "offset_mm_deg": _mm_deg(gap(offset, np.eye(4))),
            "frozen_p90_mm_deg": _mm_deg(np.percentile(gap(true[:1], true), 90, axis=1)),
        }
    return results


def _mm_deg(errors) -> list[float]:
    return [1000 * errors[0], np.degrees(errors[1])]


def tags(data: Path) -> dict:
    results = {}
    for name, family in PHOTOS.items():
        gray = cv2.imread(str(data / "perception" / "tags" / name), cv2.IMREAD_GRAYSCALE)
        dictionary = cv2.aruco.getPredefinedDictionary(family)
        plain = cv2.aruco.ArucoDetector(dictionary).detectMarkers(gray)[0]
        results[name] = {"ours": len(detect_tags(gray, dictionary)), "opencv": len(plain)}
    return results
