"""From a target's pose to pixels, and back."""

from dataclasses import dataclass

import cv2
import numpy as np

from eigendex_ros.perception.calibration.targets import Corners
from eigendex_ros.perception.calibration.transforms import from_vector, gap, rms
from eigendex_ros.perception.camera import Intrinsics

_MIN_NOISE_PX = 0.1  # Four corners fit almost any pose, so their residual understates the noise.
_STEP = 1e-6


@dataclass(frozen=True, eq=False)
class Sighting:
    T_camera_target: np.ndarray
    rms_px: float
    std_rad: float  # Of its rotation, from the noise of the corners.
    ambiguous: bool  # A flat target that is small or far also fits with the opposite tilt.


def project(lens: Intrinsics, T_camera_frame: np.ndarray, points_m: np.ndarray) -> np.ndarray:
    """(n, 2) pixels of (n, 3) points in that frame."""
    seen_m = points_m @ T_camera_frame[:3, :3].T + T_camera_frame[:3, 3]
    pixels, _ = cv2.projectPoints(seen_m, np.zeros(3), np.zeros(3), lens.matrix, lens.coefficients)
    return pixels.reshape(-1, 2)


def error_px(lens: Intrinsics, T_camera_target: np.ndarray, corners: Corners) -> float:
    """The RMS distance between the corners and where that pose puts them."""
    misses = project(lens, T_camera_target, corners.points_m) - corners.pixels
    return rms(np.linalg.norm(misses, axis=1))


def locate(lens: Intrinsics, corners: Corners) -> Sighting:
    problem = corners.points_m, corners.pixels, lens.matrix, lens.coefficients
    starts = [
        start
        # IPPE gives both tilts, but breaks down when the target squarely faces the camera.
        for method in (cv2.SOLVEPNP_IPPE, cv2.SOLVEPNP_SQPNP)
        for start in zip(*cv2.solvePnPGeneric(*problem, flags=method)[1:3], strict=True)
        if np.isfinite(start).all()
    ]
    fits = [cv2.solvePnPRefineLM(*problem, *start) for start in starts]
    poses = from_vector(np.array([np.append(shift, turn) for turn, shift in fits]))
    errors_px = np.array([error_px(lens, T, corners) for T in poses])
    best, noise_px = poses[errors_px.argmin()], max(errors_px.min(), _MIN_NOISE_PX)
    rivals = (errors_px < 2 * noise_px) & (gap(poses, best)[1] > np.radians(5))

    nudged = best @ from_vector(_STEP * np.eye(7, 6))
    pixels = np.array([project(lens, T, corners.points_m).ravel() for T in nudged])
    gains = np.linalg.pinv((pixels[:6] - pixels[6]).T / _STEP)
    std_rad = float(noise_px * np.linalg.norm(gains[3:]))
    return Sighting(best, float(errors_px.min()), std_rad, bool(rivals.any()))
