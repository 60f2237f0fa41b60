"""Splits a depth image into the things that might be the object."""

from collections.abc import Sequence

import cv2
import numpy as np

from eigendex_ros.perception.markerless.terms import ROBOT_GAP_M
from eigendex_ros.perception.raster import apply, blank, draw
from eigendex_ros.perception.view import View
from eigendex_ros.shapes import Box

_MAX_RANGE_M = 2.0
_MIN_PIXELS = 100
_MAX_PLANES, _PLANE_TRIALS, _PLANE_SAMPLES = 3, 120, 1500


def back_project(view: View, depth_m: np.ndarray) -> np.ndarray:
    """(height, width, 3) points in the camera frame."""
    fx, fy, cx, cy = view.lens.astype(np.float32)
    v, u = np.ogrid[: depth_m.shape[0], : depth_m.shape[1]]
    return np.dstack(
        [(u.astype("f4") - cx) / fx * depth_m, (v.astype("f4") - cy) / fy * depth_m, depth_m]
    )


def find_segments(
    view: View, furniture: Sequence[Box], diameter_m: float
) -> list[tuple[np.ndarray, np.ndarray]]:
    """The mask and the points (camera frame) of whatever is neither the robot, the furniture, a
    wide plane, nor larger than the object. Pieces that the robot's image joins also come as one."""
    depth_m = cv2.medianBlur(view.depth_m, 5)
    points = back_project(view, depth_m)
    robot = depth_m > view.robot_depth_m - ROBOT_GAP_M
    robot &= depth_m < view.robot_depth_m + 0.05
    free = (depth_m > 0) & (view.depth_m > 0) & (depth_m < _MAX_RANGE_M) & ~robot
    tolerance_m = 0.003 + 0.003 * depth_m**2
    for plane in _wide_planes(points[free], diameter_m):
        free &= np.abs(points @ plane[:3] + plane[3]) > tolerance_m
    for box in furniture:
        free &= ~_matching_box(view, box, depth_m, 2 * tolerance_m)
    kernel = np.ones((3, 3), np.uint8)
    nearest_m = cv2.erode(np.where(free, depth_m, np.float32(np.inf)), kernel)
    free &= depth_m - nearest_m < 0.025  # Cuts along steps in depth.
    free = cv2.morphologyEx(free.view(np.uint8), cv2.MORPH_OPEN, kernel)
    count, labels, stats, _ = cv2.connectedComponentsWithStats(free, connectivity=4)

    def fits(mask: np.ndarray) -> bool:
        return extent_m(points[mask]) < 1.15 * diameter_m

    large = [i for i in range(1, count) if stats[i, cv2.CC_STAT_AREA] >= _MIN_PIXELS]
    large.sort(key=lambda i: -stats[i, cv2.CC_STAT_AREA])
    masks = [mask for i in large[:30] if fits(mask := labels == i)]
    near_robot = cv2.dilate(robot.view(np.uint8), kernel, iterations=4).view(bool)
    touching = [mask for mask in masks if (mask & near_robot).any()]
    if len(touching) > 1:
        joined = touching[0]
        for mask in touching[1:]:
            joined = joined | mask if fits(joined | mask) else joined
        masks = [joined, *(mask for mask in masks if not (mask & joined).any())]
    return [(mask, points[mask].astype(float)) for mask in masks]


def principal_axes(points_m: np.ndarray) -> np.ndarray:
    """A rotation whose columns are the directions of most, middling and least spread."""
    axes = np.linalg.eigh(np.cov(points_m.T))[1][:, ::-1]
    return axes * [1, 1, np.linalg.det(axes)]


def extent_m(points_m: np.ndarray) -> float:
    return float(np.ptp(points_m @ principal_axes(points_m)[:, 0]))


def _wide_planes(points_m: np.ndarray, diameter_m: float) -> list[np.ndarray]:
    """Tables and walls, found in the data, because a task's table is only roughly where it says."""
    rng = np.random.default_rng(0)
    planes: list[np.ndarray] = []
    points_m = points_m[:: max(len(points_m) // _PLANE_SAMPLES, 1)].astype(float)
    least = max(0.1 * len(points_m), 30)
    while len(planes) < _MAX_PLANES and len(points_m) > least:
        a, b, c = points_m[rng.integers(len(points_m), size=(3, _PLANE_TRIALS))]
        normals = np.cross(b - a, c - a)
        normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-12)
        within = np.abs(points_m @ normals.T - (a * normals).sum(1)) < 0.004
        on = within[:, (within.sum(0) * normals.any(1)).argmax()]
        if on.sum() < least:
            break
        for _ in range(2):
            normal = principal_axes(points_m[on])[:, 2]
            plane = np.append(normal, -normal @ points_m[on].mean(0))
            on = np.abs(points_m @ normal + plane[3]) < 0.005
        if extent_m(points_m[on]) > 1.2 * diameter_m:
            planes.append(plane.astype(np.float32))
        points_m = points_m[~on]
    return planes


def _matching_box(view: View, box: Box, depth_m: np.ndarray, tolerance_m: np.ndarray) -> np.ndarray:
    """The pixels that show the box; none unless it really stands where the task says."""
    mesh, (box_m, face_at) = box.surface(), blank(depth_m.shape)
    draw(apply(view.T_camera_robot, mesh.vertices_m), mesh.faces, view.lens, False, box_m, face_at)
    matching = np.abs(depth_m - box_m) < tolerance_m
    return matching & (matching.sum() > 0.5 * (face_at >= 0).sum())
