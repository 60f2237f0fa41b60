"""What every camera shares: its lens, its place on the rig, its frames and its settings.

Camera frames are optical (z forward, x right, y down), and a pixel's centre is at whole numbers.
"""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import Field, PositiveFloat, field_validator, model_validator

from eigendex_ros.config import Settings, UserPath, Vector3

MAX_SIDE_PX = 8192
_OPENCV_COEFFICIENT_COUNTS = (4, 5, 8, 12, 14)


class Intrinsics(Settings):
    """A pinhole in pixels, with OpenCV's distortion coefficients: k1 k2 p1 p2 k3 and so on."""

    width: int = Field(gt=0, le=MAX_SIDE_PX)
    height: int = Field(gt=0, le=MAX_SIDE_PX)
    fx: PositiveFloat
    fy: PositiveFloat
    cx: float
    cy: float
    distortion: tuple[float, ...] = (0.0,) * 5

    @field_validator("distortion")
    @classmethod
    def _check_count(cls, value: tuple[float, ...]) -> tuple[float, ...]:
        if value and len(value) not in _OPENCV_COEFFICIENT_COUNTS:
            raise ValueError(f"has {len(value)} coefficients, expected 4, 5, 8, 12 or 14")
        return value or (0.0,) * 5

    @model_validator(mode="after")
    def _check_centre(self) -> "Intrinsics":
        if not (0 < self.cx < self.width and 0 < self.cy < self.height):
            raise ValueError(
                f"the principal point ({self.cx:g}, {self.cy:g}) is outside the "
                f"{self.width}x{self.height} image; are these intrinsics for another resolution?"
            )
        return self

    @property
    def matrix(self) -> np.ndarray:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]])

    @property
    def lens(self) -> np.ndarray:
        return np.array([self.fx, self.fy, self.cx, self.cy])

    @property
    def coefficients(self) -> np.ndarray:
        return np.array(self.distortion)


@dataclass(frozen=True, eq=False)
class Frame:
    """One exposure. It owns its arrays, so keeping it never holds up a driver."""

    stamp_ns: int  # When it was captured.
    rgb: np.ndarray  # (height, width, 3) uint8.
    depth_m: np.ndarray | None = None  # float32 z for each colour pixel; 0 where there is none.
    camera: str = "camera"


@dataclass(frozen=True, eq=False)
class Camera:
    """A calibrated camera, fixed in the robot frame or riding on `link`."""

    name: str
    intrinsics: Intrinsics
    T_mount_camera: np.ndarray
    link: str | None = None


class CameraSettings(Settings):
    """One entry of a rig file's `cameras`."""

    name: str = Field(default="camera", pattern=r"^[A-Za-z][A-Za-z0-9_]*$")
    driver: Literal["realsense", "ros"] = "realsense"
    extrinsics: UserPath | None = None  # Where the camera is; only calibrating works without it.
    intrinsics: UserPath | None = None  # None: what the camera reports.
    depth: bool = True  # The marker cube needs none.
    # For `realsense`.
    serial: str | None = Field(default=None, coerce_numbers_to_str=True)  # None: the only one.
    width: int = Field(default=640, gt=0, le=MAX_SIDE_PX)
    height: int = Field(default=480, gt=0, le=MAX_SIDE_PX)
    rate_hz: int = Field(default=30, gt=0, le=300)
    exposure_s: float | None = Field(default=None, gt=0, le=0.1)  # None: automatic.
    # For `ros`. The defaults are those of realsense-ros.
    color_topic: str = "/camera/camera/color/image_raw"
    depth_topic: str = "/camera/camera/aligned_depth_to_color/image_raw"
    info_topic: str = "/camera/camera/color/camera_info"
    rectified: bool | None = None  # None: if the colour topic's name holds "rect".

    @property
    def is_rectified(self) -> bool:
        named_so = self.driver == "ros" and re.search(r"[/_]rect", self.color_topic) is not None
        return named_so if self.rectified is None else self.rectified


class ExternalPoseSettings(Settings):
    """A rig file's `external_pose`: another tracker's topic, and what that tracker leaves out."""

    topic: str = "/object_pose"
    message: Literal["pose_stamped", "detection3d_array"] = "pose_stamped"
    frame: Literal["robot", "camera"]  # No default: a wrong guess would send the arm astray.
    extrinsics: UserPath | None = None  # For `frame: camera`.
    latency_s: float = Field(default=0.0, ge=0, le=1)  # From capture to the message's stamp.
    # The object's frame, in the frame of the mesh that the tracker was given.
    object_origin_m: Vector3 = (0.0, 0.0, 0.0)
    object_quat_xyzw: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 1.0)

    @model_validator(mode="after")
    def _check(self) -> "ExternalPoseSettings":
        if (self.frame == "camera") != (self.extrinsics is not None):
            raise ValueError("`extrinsics` must be given for `frame: camera`, and only for it")
        if abs((norm := float(np.linalg.norm(self.object_quat_xyzw))) - 1) > 0.01:
            raise ValueError(f"object_quat_xyzw has length {norm:.3f}, expected 1")
        return self
