"""Rotations and poses, batched over leading axes.

A quaternion is x, y, z, w. A pose is x, y, z in metres, then a quaternion. SciPy's `Rotation`
is too slow to import and to call for the control loop.
"""

import numpy as np
from numpy.typing import ArrayLike

XYZW_FROM_WXYZ = [1, 2, 3, 0]
WXYZ_FROM_XYZW = [3, 0, 1, 2]
KEYPOINT_SIGNS = np.array([[1.0, 1, 1], [1, 1, -1], [-1, -1, 1], [-1, -1, -1]])
KEYPOINT_REACH = 0.75  # Of the box's full size, so the keypoints lie outside it.

_KEYPOINTS = KEYPOINT_SIGNS * KEYPOINT_REACH
_CONJUGATE, _VECTOR_PART = np.array([[-1.0, -1, -1, 1], [1, 1, 1, 0]])
# The Hamilton product and the rotation matrix are both linear in an outer product of quaternions.
_PRODUCT = np.zeros((4, 4, 4))
for _i in range(4):
    _PRODUCT[3, _i, _i] = _PRODUCT[_i, 3, _i] = 1
for _i, _j, _k in ((0, 1, 2), (1, 2, 0), (2, 0, 1)):
    _PRODUCT[_i, _i, 3], _PRODUCT[_i, _j, _k], _PRODUCT[_j, _i, _k] = -1, 1, -1
_MATRIX = np.einsum("ajm,mbi,b->abij", _PRODUCT, _PRODUCT, _CONJUGATE)[..., :3, :3].reshape(16, 9)
_ROWS, _COLUMNS = np.divmod(np.arange(16), 4)


def _outer(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a.take(_ROWS, -1) * b.take(_COLUMNS, -1)


def quat_multiply(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The rotation b, then a."""
    return _outer(a, b) @ _PRODUCT.reshape(16, 4)


def quat_conjugate(quat: np.ndarray) -> np.ndarray:
    return quat * _CONJUGATE


def quat_difference(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The rotation, in world axes, that turns b into a."""
    return quat_multiply(a, quat_conjugate(b))


def quat_to_matrix(quat: np.ndarray) -> np.ndarray:
    """(..., 3, 3) from unit quaternions."""
    return _outer(quat, quat).reshape(-1, 16).dot(_MATRIX).reshape(*quat.shape[:-1], 3, 3)


def quat_from_matrix(rotation: np.ndarray) -> np.ndarray:
    """The nearest unit quaternion, with its largest component positive."""
    fit = (rotation.reshape(*rotation.shape[:-2], 9) @ _MATRIX.T).reshape(
        *rotation.shape[:-2], 4, 4
    )
    return largest_positive(np.linalg.eigh(fit + np.swapaxes(fit, -1, -2))[1][..., -1])


def quat_from_rotvec(rotvec_rad: ArrayLike) -> np.ndarray:
    rotvec_rad = np.asarray(rotvec_rad, dtype=float)
    half_rad = np.linalg.norm(rotvec_rad, axis=-1, keepdims=True) / 2
    return np.concatenate([rotvec_rad / 2 * np.sinc(half_rad / np.pi), np.cos(half_rad)], axis=-1)


def quat_to_rotvec(quat: np.ndarray) -> np.ndarray:
    """The rotation vector of the shorter way round, in radians."""
    sine, cosine = np.maximum(_half_sine(quat), 1e-100)[..., None], quat[..., 3:]
    return np.copysign(2 * np.arctan2(sine, np.abs(cosine)) / sine, cosine) * quat[..., :3]


def quat_angle(quat: np.ndarray) -> np.ndarray:
    """The size of the rotation, from 0 to pi."""
    return 2 * np.arctan2(_half_sine(quat), np.abs(quat[..., 3]))


def _half_sine(quat: np.ndarray) -> np.ndarray:
    return np.sqrt((quat * quat) @ _VECTOR_PART)


def largest_positive(quat: np.ndarray) -> np.ndarray:
    """The same rotation, signed so that the component of largest magnitude is positive."""
    extremes = np.maximum.reduce(quat, -1) + np.minimum.reduce(quat, -1)
    return quat * np.copysign(1, extremes)[..., None]


def transform_points(pose: np.ndarray, points_m: np.ndarray) -> np.ndarray:
    """(..., n, 3) points of the pose's own frame, in its parent frame."""
    return pose[..., None, :3] + points_m @ quat_to_matrix(pose[..., 3:]).swapaxes(-1, -2)


def compose(pose_a_b: np.ndarray, pose_b_c: np.ndarray) -> np.ndarray:
    """The pose of c in a."""
    position_m = transform_points(pose_a_b, pose_b_c[..., None, :3])[..., 0, :]
    return np.concatenate(
        [position_m, quat_multiply(pose_a_b[..., 3:], pose_b_c[..., 3:])], axis=-1
    )


def keypoints(pose: np.ndarray, box_m: np.ndarray) -> np.ndarray:
    """SimToolReal's four keypoints (..., 4, 3) of a pose, for a box of full sizes (..., 3)."""
    return transform_points(pose, _KEYPOINTS * box_m[..., None, :])


def perturb_pose(pose: np.ndarray, shift_m: ArrayLike, turn_rad: ArrayLike) -> np.ndarray:
    """The pose moved, and turned about its own origin, both in its parent's axes."""
    quat = quat_multiply(quat_from_rotvec(turn_rad), pose[..., 3:])
    return np.concatenate([pose[..., :3] + np.asarray(shift_m), quat], axis=-1)


def pose_to_matrix(pose: np.ndarray) -> np.ndarray:
    """(..., 4, 4) homogeneous transforms."""
    T = np.zeros((*pose.shape[:-1], 4, 4))
    T[..., :3, :3], T[..., :3, 3], T[..., 3, 3] = quat_to_matrix(pose[..., 3:]), pose[..., :3], 1
    return T


def pose_from_matrix(T: np.ndarray) -> np.ndarray:
    return np.concatenate([T[..., :3, 3], quat_from_matrix(T[..., :3, :3])], axis=-1)
