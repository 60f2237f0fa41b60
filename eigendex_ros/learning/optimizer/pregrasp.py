"""An open pinch around a box, for any hand. It stands in for a retargeted human demonstration."""

from collections.abc import Callable
from typing import NamedTuple

import mujoco
import numpy as np
from scipy.optimize import least_squares

from eigendex_ros.learning.prior.hand import Hand

_CLEARANCE_M = 0.03  # Two fingertips' radii, and a few millimetres of air on each side.
_PULL_M_PER_RAD = 0.005
_PADS_PER_M = 3.0
_AIR_M = 0.006


class Pregrasp(NamedTuple):
    q_rad: np.ndarray
    origin_m: np.ndarray  # Midway between the tips, in the hand model's world frame.
    axes: np.ndarray  # Rows: from the thumb's tip to the fingers', along the knuckles, and up.


def find_pregrasp(hand: Hand, near_rad: np.ndarray, width_m: float) -> Pregrasp:
    """The posture nearest `near_rad` whose thumb faces the first two fingers across the box."""
    across = hand.palm_axes()[1]

    def residuals(q_rad: np.ndarray) -> np.ndarray:
        points_m = np.array([finger[-2:] for finger in hand.finger_points_m(q_rad)])
        tips_m, last_bones_m = points_m[:, 1], points_m[:, 1] - points_m[:, 0]
        gap_m = tips_m[1:3].mean(axis=0) - tips_m[0]
        return np.hstack(
            [
                np.linalg.norm(gap_m) - width_m - _CLEARANCE_M,
                gap_m @ across,
                np.cross(tips_m[2:] - tips_m[1], across).ravel(),  # The fingertips in a row.
                _PADS_PER_M * last_bones_m @ gap_m,  # The pads face the box, not the tips.
                _PULL_M_PER_RAD * (q_rad - near_rad),
            ]
        )

    lower_rad, upper_rad = hand.limits_rad.T
    guess_rad = near_rad.clip(lower_rad, upper_rad)
    q_rad = least_squares(residuals, guess_rad, bounds=(lower_rad, upper_rad), max_nfev=30).x
    thumb, index, middle = hand.finger_points_m(q_rad)[:3]
    thumb_m, tips_m, palm_m = thumb[-1], (index[-1] + middle[-1]) / 2, (thumb[0] + index[0]) / 2
    origin_m, up = (thumb_m + tips_m) / 2, np.cross(tips_m - thumb_m, across)
    up *= np.sign(up @ (palm_m - origin_m))
    axes = np.array([tips_m - thumb_m, np.cross(up, tips_m - thumb_m), up])
    return Pregrasp(q_rad, origin_m, axes / np.linalg.norm(axes, axis=1, keepdims=True))


def fit_around_box(
    scene: mujoco.MjModel,
    joints_at: Callable[[np.ndarray], np.ndarray],
    q_rad: np.ndarray,
    limits_rad: np.ndarray,
) -> np.ndarray:
    """The posture nearest `q_rad` that leaves the same air on both sides of the box.

    `find_pregrasp` places only the tips, and a thick or slanted finger meets the box above its tip.
    `joints_at` gives the scene's joints, wrist included, for a posture.
    """
    data, box = mujoco.MjData(scene), scene.ngeom - 1

    def residuals(open_rad: np.ndarray) -> np.ndarray:
        data.qpos[:-7] = joints_at(open_rad)
        mujoco.mj_kinematics(scene, data)
        air_m = np.array(
            [mujoco.mj_geomDistance(scene, data, g, box, 1, None) for g in range(1, box)]
        )
        thumb_side = data.geom_xpos[1:box, 0] < 0
        nearest_m = [air_m[side].min(initial=1) for side in (thumb_side, ~thumb_side)]
        gaps_m = np.hstack([nearest_m, air_m.clip(max=_AIR_M)])
        return np.hstack([gaps_m - _AIR_M, _PULL_M_PER_RAD * (open_rad - q_rad)])

    return least_squares(residuals, q_rad, bounds=limits_rad.T, max_nfev=30).x
