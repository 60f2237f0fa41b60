"""Human postures: 21 keypoints each, brought into one palm frame."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from eigendex_ros.arrays import read_arrays
from eigendex_ros.errors import InputError

MAX_POSTURE_BYTES = 2 << 30  # Unpacked: 8 million postures in float32.
_WRIST, _INDEX, _MIDDLE, _PINKY = 0, 5, 9, 17
_CHECKED = 20_000  # Postures that the plausibility checks look at.


@dataclass(frozen=True)
class Postures:
    """Axes: out of the palm, towards the index finger, along the fingers. Left hands are mirrored.

    The unit is the distance from the wrist to the middle knuckle, so the file's unit is irrelevant.
    """

    keypoints: np.ndarray  # (n, 21, 3)
    sequence: np.ndarray  # (n,) the recording that each comes from.
    skipped: int  # Rows of the file with NaN, or with keypoints that coincide.


def load_postures(path: Path, side: str | None = None) -> Postures:
    """Reads a .npy array, or a .npz with `keypoints` and optionally `is_right` and `sequence`.

    `side` is left or right, for a file without `is_right`. Raises InputError.
    """
    arrays = read_arrays(path, ["keypoints"], ["is_right", "sequence"], MAX_POSTURE_BYTES)
    points = arrays["keypoints"]
    if points.shape[1:] not in ((21, 3), (63,)) or points.dtype.kind not in "fiu":
        raise InputError(
            f"{path}: keypoints are {points.dtype} of shape {points.shape}, expected numbers of "
            "shape (postures, 21, 3) or (postures, 63)"
        )
    count = len(points)
    if ("is_right" in arrays) == (side is not None):
        has = "has" if side else "has no"
        raise InputError(f"{path} {has} is_right array: {'omit' if side else 'give'} --side")
    is_right = arrays.get("is_right", np.full(count, side == "right"))
    sequence = arrays.get("sequence", np.zeros(count, dtype=int))
    if is_right.shape != (count,) or not np.isin(is_right, (0, 1)).all():
        raise InputError(f"{path}: expected is_right to hold {count} values, true or false")
    if sequence.shape != (count,):
        raise InputError(f"{path}: sequence has shape {sequence.shape}, expected ({count},)")

    with np.errstate(all="ignore"):
        points = to_palm_frame(points.reshape(count, 21, 3).astype(np.float32), is_right == 1)
        lengths = np.linalg.norm(np.diff(points[:, 1:].reshape(count, 5, 4, 3), axis=2), axis=3)
    usable = np.isfinite(points).all(axis=(1, 2)) & (lengths > 1e-4).all(axis=(1, 2))
    if not usable.any():
        raise InputError(f"{path}: none of its {count} postures has 21 finite, distinct keypoints")
    for label, rows in (("right", is_right == 1), ("left", is_right == 0)):
        if (rows := rows & usable).any():
            _check_anatomy(path, points[rows][:: rows.sum() // _CHECKED + 1], label)
    return Postures(points[usable], sequence[usable], int(count - usable.sum()))


def to_palm_frame(points: np.ndarray, is_right: np.ndarray) -> np.ndarray:
    points = points - points[:, _WRIST, None]
    along = points[:, _MIDDLE]
    out = np.cross(points[:, _INDEX] - points[:, _PINKY], along)
    axes = np.stack([out, np.cross(along, out), along], axis=2)
    axes /= np.linalg.norm(axes, axis=1, keepdims=True)
    axes[~is_right, :, 0] *= -1
    return points @ axes / np.linalg.norm(along, axis=1)[:, None, None]


def _check_anatomy(path: Path, points: np.ndarray, side: str) -> None:
    fingers = points[:, 5:].reshape(-1, 4, 4, 3)
    knuckles = np.median(fingers[:, :, 0], axis=0)
    bones = np.median(np.linalg.norm(np.diff(fingers, axis=2), axis=3), axis=0)
    in_a_row = (np.diff(knuckles[:, 1]) < 0).all() and (knuckles[:, 2] > 0.6).all()
    if not in_a_row or bones.max() > 0.8 or (bones[:, 0] < bones[:, 2]).any():
        raise InputError(
            f"{path}: the keypoints do not form a hand; expected MediaPipe's order: the wrist, "
            "then four each for thumb, index, middle, ring and pinky, from knuckle to tip"
        )
    if np.median(fingers[:, :, 3, 0] - fingers[:, :, 0, 0]) < 0:
        raise InputError(f"{path}: the fingers of its {side} hands bend backwards; wrong side?")
