"""A frame as the trackers use it: through an ideal lens, placed, and with the robot drawn in."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from eigendex_ros.compiled import kernel
from eigendex_ros.errors import InputError
from eigendex_ros.perception.camera import Frame, Intrinsics
from eigendex_ros.perception.fitting import row, to_pixel
from eigendex_ros.perception.raster import apply, blank, draw

_ROBOT_MARGIN_RAD = 0.006  # Covers errors of calibration and shape: 4 pixels of 640.


@dataclass(frozen=True, eq=False)
class View:
    camera: str
    rgb: np.ndarray
    depth_m: np.ndarray
    lens: np.ndarray  # fx, fy, cx, cy
    T_camera_robot: np.ndarray
    robot: tuple[np.ndarray, np.ndarray] | None  # Vertices in the camera frame, and faces.

    @cached_property
    def gray(self) -> np.ndarray:
        return cv2.cvtColor(self.rgb, cv2.COLOR_RGB2GRAY)

    @cached_property
    def robot_depth_m(self) -> np.ndarray:
        """The robot's z, grown by a margin; infinity elsewhere."""
        depth_m, face_at = blank(self.rgb.shape)
        if self.robot is None:
            return depth_m
        draw(*self.robot, self.lens, False, depth_m, face_at)
        side = 2 * round(_ROBOT_MARGIN_RAD * self.lens[0]) + 1
        return cv2.erode(depth_m, np.ones((side, side), np.uint8))

    def window(self, points_robot: np.ndarray, margin_m: float) -> tuple[slice, slice] | None:
        """The rows and columns around the points, or None if they are out of sight."""
        points = apply(self.T_camera_robot, points_robot)
        left, top, right, bottom = _bounds(points, self.lens, margin_m, *self.depth_m.shape)
        return np.s_[top:bottom, left:right] if min(right - left, bottom - top) > 8 else None

    def around(self, points_robot: np.ndarray, margin_m: float) -> "View | None":
        """The part of the view around the points, or None if they are out of sight."""
        if (window := self.window(points_robot, margin_m)) is None:
            return None
        return replace(
            self,
            rgb=self.rgb[window].copy(),
            depth_m=self.depth_m[window].copy(),
            lens=self.lens - [0, 0, window[1].start, window[0].start],
        )

    def with_color_from(self, shift_px: np.ndarray) -> "View":
        """Each pixel takes the colour of the one that is this far to its right, and below it."""
        if not shift_px.any():
            return self
        height, width = self.depth_m.shape
        centre = shift_px[0] + (width - 1) / 2, shift_px[1] + (height - 1) / 2
        return replace(self, rgb=cv2.getRectSubPix(self.rgb, (width, height), centre))

    def halved(self) -> "View":
        """Every second pixel of every second row."""
        rgb, depth_m = self.rgb[::2, ::2].copy(), self.depth_m[::2, ::2].copy()
        return replace(self, rgb=rgb, depth_m=depth_m, lens=self.lens / 2)


@kernel("UniTuple(i8, 4)(f8[:, ::1], f8[::1], f8, i8, i8)")
def _bounds(
    points: np.ndarray, lens: np.ndarray, margin_m: float, height: int, width: int
) -> tuple[int, int, int, int]:
    """Left, top, right and bottom in the image; all 0 for points behind the camera."""
    left, top, right, bottom, furthest_m, mean_m = np.inf, np.inf, -np.inf, -np.inf, 0.0, 0.0
    for i in range(len(points)):
        u, v = to_pixel(lens, row(points, i, 0))
        left, top, right, bottom = min(left, u), min(top, v), max(right, u), max(bottom, v)
        furthest_m, mean_m = max(furthest_m, points[i, 2]), mean_m + points[i, 2] / len(points)
    if furthest_m == 0:
        return 0, 0, 0, 0
    margin = margin_m * lens[0] / max(mean_m, 0.05) + 2
    left, top = max(left - margin, 0), max(top - margin, 0)
    return int(left), int(top), int(min(right + margin, width)), int(min(bottom + margin, height))


class Rectifier:
    """Checks a camera's frames against its intrinsics, and takes out the lens's distortion."""

    def __init__(self, intrinsics: Intrinsics) -> None:
        self.lens = intrinsics.lens
        self._shape = (intrinsics.height, intrinsics.width)
        self._no_depth = np.zeros(self._shape, np.float32)
        self._maps = None
        if any(intrinsics.distortion):
            K = intrinsics.matrix
            self._maps = cv2.initUndistortRectifyMap(
                K, intrinsics.coefficients, np.eye(3), K, self._shape[::-1], cv2.CV_32FC1
            )

    def __call__(self, frame: Frame) -> tuple[np.ndarray, np.ndarray]:
        rgb, depth_m = frame.rgb, self._no_depth if frame.depth_m is None else frame.depth_m
        for kind, image in (("colour", rgb), ("depth", depth_m)):
            if image.shape[:2] != self._shape:
                raise InputError(
                    f"{frame.camera}: the {kind} image is {image.shape[1]}x{image.shape[0]}, "
                    f"but the calibration is for {self._shape[1]}x{self._shape[0]}"
                )
        if self._maps is not None:
            rgb = cv2.remap(rgb, *self._maps, cv2.INTER_LINEAR)
            if frame.depth_m is not None:
                depth_m = cv2.remap(depth_m, *self._maps, cv2.INTER_NEAREST)
        return np.require(rgb, np.uint8, ["C", "W"]), np.require(depth_m, np.float32, ["C", "W"])
