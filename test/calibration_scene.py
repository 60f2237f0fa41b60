"""Photographs of printed targets, rendered from the SVG that a user would print."""

import re
from functools import cache

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from eigendex_ros.perception.calibration.links import link_pose
from eigendex_ros.perception.calibration.printing import target_svg
from eigendex_ros.perception.calibration.sample_set import Sample, SampleSet
from eigendex_ros.perception.calibration.targets import Charuco
from eigendex_ros.perception.camera import Intrinsics
from eigendex_ros.robot import load_robot

LENS = Intrinsics(
    width=640, height=480, fx=610, fy=608, cx=324, cy=236, distortion=(-0.12, 0.05, 0.001, 0, 0)
)
BOARD = Charuco()
ARM, FLANGE = "iiwa14-sharpa", "iiwa14_link_7"
_TEXELS_PER_MM = 4


def transform(position_m=(0, 0, 0), rotvec_deg=(0, 0, 0)) -> np.ndarray:
    T = np.eye(4)
    T[:3, :3], T[:3, 3] = Rotation.from_rotvec(rotvec_deg, degrees=True).as_matrix(), position_m
    return T


def facing(position_m, tilt_deg=(0, 0, 0)) -> np.ndarray:
    """T_camera_target of an upright target that faces the camera, and is then tilted."""
    return transform(position_m, tilt_deg) @ transform(rotvec_deg=(180, 0, 0))


@cache
def _page(target) -> tuple[np.ndarray, np.ndarray]:
    """The page, and the texel at the centre of its pattern."""
    squares = re.findall(r"M([\d.]+) ([\d.]+)h([\d.]+)v\S+z", target_svg(target))
    squares = np.rint(np.array(squares, dtype=float) * _TEXELS_PER_MM).astype(int)
    low, high = squares[:, :2].min(axis=0), (squares[:, :2] + squares[:, 2:]).max(axis=0)
    page = np.full((low + high)[::-1], 225, np.uint8)
    for x, y, side in squares:
        page[y : y + side, x : x + side] = 30
    return cv2.GaussianBlur(page, (0, 0), 1.5), (low + high - 1) / 2


@cache
def _rays(lens: Intrinsics) -> np.ndarray:
    pixels = np.indices((lens.width, lens.height), np.float32).T.reshape(-1, 1, 2)
    rays = cv2.undistortPoints(pixels, lens.matrix, lens.coefficients)
    return rays.reshape(lens.height, lens.width, 2)


def photograph(T_camera_target: np.ndarray, target=BOARD, lens=LENS, seed=0) -> np.ndarray:
    page, (x, y) = _page(target)
    scale = 1000 * _TEXELS_PER_MM
    texel_from_plane = np.array([[scale, 0, x], [0, -scale, y], [0, 0, 1]])
    homography = texel_from_plane @ np.linalg.inv(T_camera_target[:3, [0, 1, 3]])
    texels = cv2.perspectiveTransform(_rays(lens), homography)
    image = cv2.remap(page, texels, None, cv2.INTER_LINEAR, borderValue=150)
    noise = np.random.default_rng(seed).integers(0, 5, image.shape, np.uint8)
    return cv2.GaussianBlur(image, (0, 0), 0.7) + noise


def photo_set(folder, poses, target=BOARD, extras=None, **header) -> SampleSet:
    """Photographs at these T_camera_target. `extras` holds more keys for each sample."""
    samples = []
    for index, T in enumerate(poses):
        path = folder / f"{index:02}.bmp"
        cv2.imwrite(str(path), photograph(T, target, seed=index))
        samples.append(Sample(image=path, **(extras[index] if extras else {})))
    return SampleSet(**{"camera": LENS, "target": target, "samples": samples} | header)


def lens_poses(tilt_deg=28.0, reach=1.0) -> list[np.ndarray]:
    """Ten views that go round the image."""
    turns = np.linspace(0, 2 * np.pi, 10, endpoint=False)
    return [
        facing(
            (0.12 * reach * np.cos(a), 0.085 * reach * np.sin(a), 0.46),
            (tilt_deg * np.sin(3 * a), tilt_deg * np.cos(3 * a), 10 * np.cos(2 * a)),
        )
        for a in turns
    ]


def arm_scene(setup: str, count: int = 10, seed: int = 0):
    """The true T_mount_camera, and each sample's joint angles and T_camera_target."""
    robot, rng = load_robot(ARM), np.random.default_rng(seed)
    middle_rad = np.array([-1.57, 0.4, 0, -1.3, 0, 1.2, 0])
    range_rad = np.array([0.08, 0.08, 0.08, 0.1, 0.35, 0.35, 0.6])
    angles = [middle_rad, *(middle_rad + range_rad * rng.uniform(-1, 1, (count, 7)))]
    postures = [dict(zip(robot.joint_names, q.tolist(), strict=False)) for q in angles]
    holders = np.array([link_pose(robot, FLANGE, q_rad) for q_rad in postures])
    if setup == "eye_to_hand":
        T_holder_target = transform((-0.06, 0.01, 0.2), (0, -105, 0)) @ transform(
            rotvec_deg=(0, 0, 90)
        )
        T_mount_camera = holders[0] @ T_holder_target @ np.linalg.inv(facing((0, 0, 0.6)))
    else:
        holders, T_mount_camera = np.linalg.inv(holders), transform((0.06, 0, 0.03), (3, -5, 90))
        T_holder_target = np.linalg.inv(holders[0]) @ T_mount_camera @ facing((0, 0, 0.55))
    seen = np.linalg.inv(T_mount_camera) @ holders @ T_holder_target
    return T_mount_camera, postures[1:], seen[1:]
