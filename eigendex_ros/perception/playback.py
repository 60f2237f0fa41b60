"""Tracks an object through a recorded folder, in the camera's frame."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cv2
import numpy as np

from eigendex_ros.config import lookup, read_document
from eigendex_ros.errors import Fault, InputError
from eigendex_ros.files import check_free
from eigendex_ros.geometry import pose_to_matrix
from eigendex_ros.perception.calibration.transforms import rigid
from eigendex_ros.perception.camera import Camera
from eigendex_ros.perception.estimator import PoseEstimator
from eigendex_ros.perception.markers.layout import Layout, layout_for
from eigendex_ros.perception.overlay import Overlay
from eigendex_ros.perception.recording import RecordedCamera, Recording
from eigendex_ros.shapes import Body


def read_start(path: Path) -> np.ndarray:
    """T_camera_object from a file that holds its four rows, bare or under that key."""
    document = read_document(path)
    try:
        T = rigid(lookup(document, "t_camera_object", document))
        if T[2, 3] <= 0:
            raise InputError("it puts the object behind the camera; is it inverted?")
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return T


def track_folder(
    folder: Path,
    target: Body | Layout,
    start: np.ndarray | None = None,
    video: Path | None = None,
    overwrite: bool = False,
) -> list[dict[str, Any]]:
    """For each frame its state and `T_camera_object`, which is None unless it was measured."""
    recording = Recording(folder, with_depth=isinstance(target, Body) and not layout_for(target))
    estimator = PoseEstimator(None, target, (), [Camera("camera", recording.camera, np.eye(4))])
    estimator.reset(start=start)
    overlay, results = Overlay(recording.camera, target.surface()), []
    with _video(video, recording.camera, overwrite) if video else nullcontext() as writer:
        for name, frame in zip(recording.names, recording, strict=True):
            estimate = estimator.update([frame], None)
            T = pose_to_matrix(estimate.sample.pose) if estimate.sample else None
            measured = T.tolist() if T is not None and estimate.state == "tracking" else None
            stamp_ns = (estimate.sample or frame).stamp_ns
            result = {"image": name, "stamp_ns": stamp_ns, "state": estimate.state}
            results.append(result | {"T_camera_object": measured, "reason": estimate.reason})
            if writer:
                writer.write(cv2.cvtColor(overlay(frame, estimate.state, T), cv2.COLOR_RGB2BGR))
    return results


@contextmanager
def _video(path: Path, camera: RecordedCamera, overwrite: bool) -> Iterator[cv2.VideoWriter]:
    """Written elsewhere first: OpenCV crashes on a name that is not UTF-8, and a run may fail."""
    if path.suffix.lower() not in (".mp4", ".avi"):
        raise InputError(f"{path}: expected a name that ends in .mp4 or .avi")
    check_free(path, overwrite)
    path.parent.mkdir(parents=True, exist_ok=True)
    codec, size = cv2.VideoWriter.fourcc(*"mp4v"), (camera.width, camera.height)
    with TemporaryDirectory() as folder:
        draft = f"{folder}/video{path.suffix.lower()}"
        if not (writer := cv2.VideoWriter(draft, codec, camera.rate_hz, size)).isOpened():
            raise Fault(f"{path}: OpenCV cannot encode this video")
        try:
            yield writer
        finally:
            writer.release()
        shutil.move(draft, path)
