"""Calibrates a lens from views of a board.

A low residual proves little, since a few similar views fit a wrong focal length just as well. So
the views must differ, and the parameters' own deviations must be small.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from eigendex_ros.config import validate
from eigendex_ros.errors import InputError
from eigendex_ros.perception.calibration.files import Lens, LensQuality
from eigendex_ros.perception.calibration.overlay import Panel
from eigendex_ros.perception.calibration.projection import locate
from eigendex_ros.perception.calibration.result import Result, left_out
from eigendex_ros.perception.calibration.sample_set import SampleSet, Shot, find_shots
from eigendex_ros.perception.calibration.targets import Tag, Target
from eigendex_ros.perception.camera import Intrinsics

MIN_VIEWS = 8
MIN_TILT_RAD = np.radians(7)  # The standard deviation of the board's tilt, on its lesser axis.
MIN_COVERAGE = 0.35
MAX_FOCAL_STD = 0.005
MAX_RMS_SHARE = 0.0015  # Of the image's width: about 1 px at 640.
_NAMES = ("fx", "fy", "cx", "cy")


def check_board(target: Target) -> None:
    if isinstance(target, Tag):
        raise InputError("a tag's four corners cannot calibrate a lens; expected a board")


def coverage(pixels: Sequence[np.ndarray], size_px: tuple[int, int]) -> float:
    """The share of the image inside the outline of all these corners."""
    hull = cv2.convexHull(np.concatenate(pixels).astype(np.float32))
    return cv2.contourArea(hull) / (size_px[0] * size_px[1])


def calibrate_lens(samples: SampleSet) -> Result[Lens]:
    """Raises InputError unless the views fix the lens."""
    check_board(samples.pattern)
    shots = find_shots(samples)
    _check_count(shots)
    errors_px = _fit(shots)[3]
    limit_px = max(3 * np.median(errors_px), 0.5)  # Beyond it, a view is blurred or misread.
    used = [shot for shot, error in zip(shots, errors_px, strict=True) if error < limit_px]
    _check_count(used)
    values, quality, normals, _ = _fit(used)

    if (tilt_rad := np.linalg.svd(normals - normals.mean(axis=0))[1][1] / len(used) ** 0.5) < (
        MIN_TILT_RAD
    ):
        raise InputError(
            f"the views are degenerate: the board's tilt varies by {np.degrees(tilt_rad):.1f} "
            f"degrees, expected {np.degrees(MIN_TILT_RAD):.0f}; tilt it by 30 degrees up, down, "
            "left and right"
        )
    if (share := coverage([s.corners.pixels for s in used], used[0].size_px)) < MIN_COVERAGE:
        raise InputError(
            f"the board covered {share:.0%} of the image, expected {MIN_COVERAGE:.0%}; show it "
            "near every edge and corner"
        )
    if quality.rms_px > (limit_px := MAX_RMS_SHARE * used[0].size_px[0]):
        raise InputError(
            f"the corners miss by {quality.rms_px:.1f} px, expected at most {limit_px:.1f}: is "
            "the board flat, the image sharp, and the lens no fisheye?"
        )
    lens = validate(Intrinsics, values, "the fitted lens")
    if (focal_std := quality.std_px["fx"] / lens.fx) > MAX_FOCAL_STD:
        raise InputError(
            f"the focal length is uncertain by {focal_std:.1%}, expected at most "
            f"{MAX_FOCAL_STD:.1%}; add views that are closer and tilted more"
        )
    figures = (f"{n} {getattr(lens, n):.1f} +- {quality.std_px[n]:.1f}" for n in _NAMES)
    summary = (
        f"{lens.width}x{lens.height}: {', '.join(figures)} px\n"
        f"Distortion: {' '.join(f'{k:.4f}' for k in lens.distortion)}\n"
        f"{len(used)} views cover {share:.0%} of the image, and miss by {quality.rms_px:.2f} px."
    )
    panels = [Panel(s, locate(lens, s.corners).T_camera_target, s in used) for s in shots]
    file = Lens(serial=samples.serial, intrinsics=lens, quality=quality)
    return Result(
        file, summary, left_out(len(samples.samples), [s.index for s in used]), lens, panels
    )


def _check_count(shots: Sequence[Shot]) -> None:
    if len(shots) < MIN_VIEWS:
        raise InputError(f"{len(shots)} usable views of the board, expected at least {MIN_VIEWS}")


def _fit(shots: Sequence[Shot]) -> tuple[dict[str, object], LensQuality, np.ndarray, np.ndarray]:
    """The lens's values, their quality, and each view's board normal and error."""
    width, height = shots[0].size_px
    # With k3 free, the polynomial runs wild beyond the outermost corner that was seen.
    rms_px, K, distortion, turns, _, std, _, errors_px = cv2.calibrateCameraExtended(
        [shot.corners.points_m.astype(np.float32) for shot in shots],
        [shot.corners.pixels.astype(np.float32) for shot in shots],
        (width, height),
        np.array([[width, 0, width / 2], [0, width, height / 2], [0, 0, 1]], dtype=float),
        np.zeros(5),
        flags=cv2.CALIB_FIX_K3 | cv2.CALIB_USE_INTRINSIC_GUESS,
    )
    values = dict(zip(_NAMES, K[[0, 1, 0, 1], [0, 1, 2, 2]].tolist(), strict=True))
    values |= {"width": width, "height": height, "distortion": distortion.ravel().tolist()}
    std_px = dict(zip(_NAMES, np.nan_to_num(std.ravel(), nan=width).tolist(), strict=False))
    quality = LensQuality(views=len(shots), rms_px=rms_px, std_px=std_px)
    normals = np.array([cv2.Rodrigues(turn)[0][:, 2] for turn in turns])
    return values, quality, normals, errors_px.ravel()
