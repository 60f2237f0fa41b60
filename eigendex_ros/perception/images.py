"""sensor_msgs images to arrays and back, without importing ROS."""

from array import array
from typing import Any

import cv2
import numpy as np

from eigendex_ros.config import validate
from eigendex_ros.errors import InputError, unknown
from eigendex_ros.perception.camera import Intrinsics

# Channels, and the conversion to RGB.
_COLOR = {
    "rgb8": (3, None),
    "bgr8": (3, cv2.COLOR_BGR2RGB),
    "rgba8": (4, cv2.COLOR_RGBA2RGB),
    "bgra8": (4, cv2.COLOR_BGRA2RGB),
    "mono8": (1, cv2.COLOR_GRAY2RGB),
    "yuv422": (2, cv2.COLOR_YUV2RGB_UYVY),
    "yuv422_yuy2": (2, cv2.COLOR_YUV2RGB_YUY2),
}
# Sample type, and metres for each unit, as in REP 118.
_DEPTH = {"16UC1": ("u2", 0.001), "mono16": ("u2", 0.001), "32FC1": ("f4", 1.0)}
_OPENCV_MODELS = ("plumb_bob", "rational_polynomial")


def decode_color(image: Any) -> np.ndarray:
    """(height, width, 3) RGB from a sensor_msgs/Image. Raises InputError."""
    if image.encoding not in _COLOR:
        raise unknown("colour encoding", image.encoding, _COLOR)
    channels, conversion = _COLOR[image.encoding]
    pixels = _pixels(image, "u1", channels)
    return pixels.copy() if conversion is None else cv2.cvtColor(pixels, conversion)


def decode_depth(image: Any) -> np.ndarray:
    """float32 metres from a sensor_msgs/Image; 0 for NaN, infinity and no reading."""
    if image.encoding not in _DEPTH:
        raise unknown("depth encoding", image.encoding, _DEPTH)
    kind, unit_m = _DEPTH[image.encoding]
    depth_m = _pixels(image, kind, 1)[..., 0] * np.float32(unit_m)
    return np.where((depth_m > 0) & (depth_m < np.inf), depth_m, np.float32(0))


def _pixels(image: Any, kind: str, channels: int) -> np.ndarray:
    dtype = np.dtype((">" if image.is_bigendian else "<") + kind)
    data, row_bytes = np.frombuffer(image.data, np.uint8), image.width * channels * dtype.itemsize
    if not 0 < row_bytes <= image.step or not 0 < len(data) == image.height * image.step:
        raise InputError(
            f"a {image.width}x{image.height} {image.encoding} image cannot be "
            f"{len(data)} bytes in rows of {image.step}"
        )
    rows = data.reshape(image.height, image.step)[:, :row_bytes]
    return rows.view(dtype).reshape(image.height, image.width, channels)


def encode(image: np.ndarray) -> dict[str, Any]:
    """The fields of a sensor_msgs/Image, but for its header, for a frame's `rgb` or `depth_m`."""
    is_color = image.ndim == 3
    data = image.astype("u1" if is_color else "<f4", copy=False).tobytes()
    return {
        "height": image.shape[0],
        "width": image.shape[1],
        "encoding": "rgb8" if is_color else "32FC1",
        "is_bigendian": 0,
        "step": len(data) // len(image),
        "data": array("B", data),  # rclpy checks any other type byte by byte.
    }


def intrinsics_from_info(info: Any, rectified: bool = False) -> Intrinsics:
    """From a sensor_msgs/CameraInfo. Rectified images follow its P, and raw ones its K and D."""
    matrix = np.reshape(info.p if rectified else info.k, (3, -1))
    distortion = () if rectified or not np.any(info.d) else tuple(info.d)
    if not matrix[0, 0]:
        raise InputError("camera_info has no focal length; run `eigendex calibrate intrinsics`")
    if not rectified and info.distortion_model not in (*_OPENCV_MODELS, ""):
        raise unknown("distortion model", info.distortion_model, _OPENCV_MODELS)
    fields = dict(zip(("fx", "fy", "cx", "cy"), matrix[[0, 1, 0, 1], [0, 1, 2, 2]], strict=True))
    size = {"width": info.width, "height": info.height}
    return validate(Intrinsics, {**size, **fields, "distortion": distortion}, "camera_info")
