"""The student's inputs: a fixed linear map of the observation, later folded into its first layer.

With all 140 values merely normalised, a small network misses the grasp. It does not see joint
speeds or the fingers' measured positions, so it also does not depend on how a driver gets them.
"""

import numpy as np

from eigendex_ros.learning.tool.arm import ARM, HAND
from eigendex_ros.learning.tool.grasp import GraspBatch, Grasps
from eigendex_ros.policy.contract import Contract
from eigendex_ros.policy.pipeline import Pipeline

# From four keypoints: their centre, the box's diagonal in its x-y plane, and its z axis.
_CENTER, _DIAGONAL, _THICKNESS = (
    np.kron(np.divide(signs, 4), np.eye(3))
    for signs in ((1, 1, 1, 1), (1, 1, -1, -1), (1, -1, 1, -1))
)


def feature_map(contract: Contract, grasps: Grasps) -> np.ndarray:
    """(features, observation size). Each row is divided by a difference that matters."""
    observer = Pipeline(contract).observer
    terms = {name: np.eye(observer.size)[where] for name, where in observer.slices}
    half_rad = (contract.upper_rad - contract.lower_rad)[ARM, None] / 2
    both = GraspBatch.of(contract, [grasps.low, grasps.raised])
    postures = np.linalg.qr(np.vstack([both.stroke_rad, np.diff(both.open_rad, axis=0)]).T)[0].T
    q_rad = half_rad * terms["joint_position_normalized"][ARM]
    target_rad = terms["previous_targets"]
    tool_m, error_m = terms["keypoints_from_palm"], terms["keypoints_from_goal"]
    rows = [
        q_rad / 0.5,
        (target_rad[ARM] - q_rad) / 0.025,
        postures @ target_rad[HAND] / 0.5,
        terms["palm_position"] / 0.1,
        terms["palm_orientation"] / 0.25,
        _CENTER @ tool_m / 0.03,
        _DIAGONAL @ tool_m / 0.04,
        _THICKNESS @ tool_m / 0.03,
        _CENTER @ error_m / 0.04,
        _DIAGONAL @ error_m / 0.03,
        _THICKNESS @ error_m / 0.012,
        terms["grasp_box"] / np.array([[1.5], [0.4], [0.3]]),
    ]
    return np.vstack(rows)
