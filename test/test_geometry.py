import numpy as np
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from eigendex_ros import geometry

RNG = np.random.default_rng(0)
A, B = (Rotation.from_quat(RNG.normal(size=(50, 4))) for _ in range(2))


def test_rotations_agree_with_scipy():
    a, b = A.as_quat(), B.as_quat()
    assert_allclose(geometry.quat_to_matrix(a), A.as_matrix(), atol=1e-12)
    assert_allclose(geometry.quat_multiply(a, b), (A * B).as_quat(), atol=1e-12)
    assert_allclose(geometry.quat_difference(a, b), (A * B.inv()).as_quat(), atol=1e-12)
    assert_allclose(geometry.quat_angle(a), A.magnitude(), atol=1e-12)
    assert_allclose(geometry.quat_to_rotvec(a), A.as_rotvec(), atol=1e-12)
    assert_allclose(geometry.quat_from_rotvec(A.as_rotvec()), A.as_quat(True), atol=1e-12)


def test_a_pose_survives_the_matrix_round_trip():
    half_turns = np.eye(4)
    quats = geometry.largest_positive(np.vstack([A.as_quat(), half_turns]))
    poses = np.hstack([RNG.normal(size=(len(quats), 3)), quats])
    assert_allclose(geometry.pose_from_matrix(geometry.pose_to_matrix(poses)), poses, atol=1e-12)


def test_the_sign_follows_the_largest_component_and_not_w():
    signed = geometry.largest_positive(np.array([-0.8, 0, 0, 0.6]))
    assert signed.tolist() == [0.8, 0, 0, -0.6]


def test_no_rotation_has_a_zero_rotation_vector():
    assert geometry.quat_to_rotvec(geometry.quat_from_rotvec([0, 0, 0])).tolist() == [0, 0, 0]
