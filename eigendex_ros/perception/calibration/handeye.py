"""Hand-eye calibration: the camera's pose from pairs of flange and target poses.

The camera is on its *mount* and the target on its *holder*; one is the base, the other the flange.
Each sample says T_mount_camera @ T_camera_target = T_mount_holder @ T_holder_target.
OpenCV's solver is missing from some releases, and answers degenerate sets without complaint.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.optimize import least_squares

from eigendex_ros.errors import InputError
from eigendex_ros.perception.calibration.files import PoseQuality
from eigendex_ros.perception.calibration.transforms import (
    average,
    difference,
    from_vector,
    gap,
    mm_deg,
    rms,
)

Setup = Literal["eye_to_hand", "eye_in_hand"]

MIN_SAMPLES = 5
MIN_SPREAD = 0.1  # About 6 degrees, as a standard deviation.
MAX_RESIDUAL = (0.015, np.radians(4))
MAX_STD = (0.015, np.radians(2.5))
MAX_SCALE_ERROR = 0.01
_MAX_OFF_AXIS_RAD = np.radians(80)
_LEVER_M = 0.2  # Weighs an angle against a distance, to rank misfits.
_OUTLIER_FACTOR, _OUTLIER_FLOOR_M, _MAX_OUTLIER_SHARE = 5, 0.01, 0.25
_NOISE_FLOOR = 1e-5


@dataclass(frozen=True, eq=False)
class HandEye:
    T_mount_camera: np.ndarray
    T_holder_target: np.ndarray
    used: np.ndarray  # One flag for each sample: False for an outlier.
    quality: PoseQuality


def mount_holder(T_base_flange: np.ndarray, setup: Setup) -> np.ndarray:
    return T_base_flange if setup == "eye_to_hand" else np.linalg.inv(T_base_flange)


def rotation_spread(T: np.ndarray) -> float:
    """How far the least-moved axis of these poses moves: 0 if all turn about one axis."""
    centred = (T[:, :3, :3] - T[:, :3, :3].mean(axis=0)).reshape(-1, 3)
    return float(np.linalg.svd(centred, compute_uv=False)[-1] / np.sqrt(len(T)))


def solve_hand_eye(T_base_flange: np.ndarray, T_camera_target: np.ndarray, setup: Setup) -> HandEye:
    """Both arrays are (n, 4, 4). Raises InputError unless they fix one consistent answer."""
    M, C = mount_holder(T_base_flange, setup), T_camera_target
    _check_observable(M)
    if np.median(C[:, 2, 3] / np.linalg.norm(C[:, :3, 3], axis=1)) < np.cos(_MAX_OFF_AXIS_RAD):
        raise InputError(
            "the target is beside or behind the camera, expected it in front (z forward): the "
            "target poses are inverted, or not in the optical frame"
        )
    misfit_m = _consensus(M, C)
    if (other_m := np.median(_consensus(np.linalg.inv(M), C))) < np.median(misfit_m) / 3:
        other = "eye_in_hand" if setup == "eye_to_hand" else "eye_to_hand"
        raise InputError(
            f"the samples miss by {np.median(misfit_m) * 1000:.0f} mm as {setup}, but by "
            f"{other_m * 1000:.1f} mm as {other}: the setup is wrong, or the flange poses or the "
            "target poses are inverted"
        )
    used = misfit_m < max(_OUTLIER_FACTOR * np.median(misfit_m), _OUTLIER_FLOOR_M)
    if (~used).mean() > _MAX_OUTLIER_SHARE:
        raise InputError(
            f"{(~used).sum()} of {len(used)} samples disagree with the rest, expected at most a "
            "quarter: did the camera or the target slip?"
        )
    M, C = M[used], C[used]
    _check_observable(M)
    X, Y = _closed_form(M, C)
    _check_scale(M, C, X)
    X, Y, std = _refine(M, C, X, Y)
    residual = tuple(map(rms, gap(X @ C, M @ Y)))
    if np.greater(residual, MAX_RESIDUAL).any():
        raise InputError(
            f"the samples disagree by {mm_deg(*residual)}, expected at most "
            f"{mm_deg(*MAX_RESIDUAL)}: is each image paired with its pose, and the target rigid?"
        )
    if np.greater(std, MAX_STD).any():
        raise InputError(
            f"the camera's pose is uncertain by {mm_deg(*std)}, expected at most "
            f"{mm_deg(*MAX_STD)}: add samples that are further apart and turned more"
        )
    quality = PoseQuality(
        samples=len(M),
        residual_m=residual[0],
        residual_rad=residual[1],
        std_m=std[0],
        std_rad=std[1],
    )
    return HandEye(X, Y, used, quality)


def _check_observable(M: np.ndarray) -> None:
    if len(M) < MIN_SAMPLES:
        raise InputError(f"{len(M)} usable samples, expected at least {MIN_SAMPLES}")
    if (spread := rotation_spread(M)) < MIN_SPREAD:
        raise InputError(
            f"the samples are degenerate: their rotation spread is {spread:.3f}, expected at least "
            f"{MIN_SPREAD}; turn the flange by 20 degrees or more about two different axes"
        )


def _closed_form(M: np.ndarray, C: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """X and Y of X C = M Y, rotations first."""
    # R_X = R_M R_Y R_C^T is linear in R_Y, so the two are leading singular vectors.
    left, _, right = np.linalg.svd(
        np.einsum("nik,njl->ijkl", M[:, :3, :3], C[:, :3, :3]).reshape(9, 9)
    )
    pair = np.zeros((2, 1, 4, 4))
    pair[:, 0, :3, :3] = left[:, 0].reshape(3, 3), right[0].reshape(3, 3)
    X, Y = (average(T * np.sign(np.linalg.det(T[0, :3, :3]))) for T in pair)
    wanted = M[:, :3, 3] - C[:, :3, 3] @ X[:3, :3].T
    X[:3, 3], Y[:3, 3] = np.linalg.lstsq(_shifts(M), wanted.ravel(), rcond=None)[0].reshape(2, 3)
    return X, Y


def _shifts(M: np.ndarray) -> np.ndarray:
    """(3n, 6): how the translations of X and Y enter those of X C - M Y."""
    return np.hstack([np.tile(np.eye(3), (len(M), 1)), -M[:, :3, :3].reshape(-1, 3)])


def _misfit_m(M: np.ndarray, C: np.ndarray, X: np.ndarray, Y: np.ndarray) -> np.ndarray:
    distance_m, angle_rad = gap(X @ C, M @ Y)
    return np.hypot(distance_m, _LEVER_M * angle_rad)


def _consensus(M: np.ndarray, C: np.ndarray) -> np.ndarray:
    """Each sample's misfit under the subset's answer with the least median misfit."""
    rng, size = np.random.default_rng(0), MIN_SAMPLES
    subsets = [np.arange(len(M)), *(rng.choice(len(M), size, replace=False) for _ in range(40))]
    return min((_misfit_m(M, C, *_closed_form(M[i], C[i])) for i in subsets), key=np.median)


def _check_scale(M: np.ndarray, C: np.ndarray, X: np.ndarray) -> None:
    """A target printed too small leaves small residuals, but moves the camera by centimetres."""
    seen = C[:, :3, 3] @ X[:3, :3].T
    turns = np.cross(np.eye(3), seen[:, None]).swapaxes(1, 2).reshape(-1, 3)
    design, wanted = np.column_stack([seen.ravel(), turns, _shifts(M)]), M[:, :3, 3].ravel()
    inverse = np.linalg.pinv(design)
    fit = inverse @ wanted
    noise_m = np.linalg.norm(design @ fit - wanted) / np.sqrt(len(wanted) - len(fit))
    limit = max(MAX_SCALE_ERROR, 4 * noise_m * np.linalg.norm(inverse[0]))
    if abs(fit[0] - 1) > limit and noise_m < MAX_RESIDUAL[0]:  # Otherwise scale is not the cause.
        raise InputError(
            f"the robot moved {fit[0]:.3f} times as far as the camera saw, expected 1: check the "
            "target's size with a ruler, the focal length, and that lengths are in metres"
        )


def _refine(
    M: np.ndarray, C: np.ndarray, X: np.ndarray, Y: np.ndarray
) -> tuple[np.ndarray, np.ndarray, tuple[float, float]]:
    """Least squares, weighing shifts and turns by their own scatter; and X's uncertainty."""

    def errors(step: np.ndarray, noise: np.ndarray) -> np.ndarray:
        moved_X, moved_Y = np.array([X, Y]) @ from_vector(step.reshape(2, 6))
        return (difference(moved_X @ C, M @ moved_Y) / noise).ravel()

    step, n = np.zeros(12), len(M)
    for _ in range(3):
        shifts, turns = errors(step, np.ones(6)).reshape(n, 2, 3).swapaxes(0, 1)
        noise = np.repeat([rms(shifts), rms(turns)], 3) + _NOISE_FLOOR
        fit = least_squares(errors, step, args=(noise,), method="lm")
        step = fit.x
    # The jackknife: how far the answer moves when each sample in turn is left out.
    J = fit.jac.reshape(n, 6, 12)
    own = J.swapaxes(1, 2) @ J
    moves = np.linalg.pinv(own.sum(axis=0) - own) @ J.swapaxes(1, 2) @ fit.fun.reshape(n, 6, 1)
    variance = (n - 1) * moves[..., 0].var(axis=0)
    X, Y = np.array([X, Y]) @ from_vector(step.reshape(2, 6))
    return X, Y, (float(np.sqrt(variance[:3].sum())), float(np.sqrt(variance[3:6].sum())))
