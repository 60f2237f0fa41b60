"""Splits a depth image into the things that might be the object."""

from collections.abc import Sequence

import cv2
import numpy as np

from eigendex_ros.perception.markerless.depth import ROBOT_GAP_M
from eigendex_ros.perception.raster import apply, blank, draw
from eigendex_ros.perception.view import View
from eigendex_ros.shapes import Box

_MAX_RANGE_M = 2.0
_MIN_PIXELS, _MAX_PIECES = 60, 24
_STEP_M = 0.025
_MAX_SIZE = 1.15  # Of the object's diameter.
_NEIGHBOURS = np.ones((3, 3), np.uint8)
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
    wide plane, nor larger than the object."""
    depth_m = cv2.medianBlur(view.depth_m, 5)
    points = back_project(view, depth_m)
    robot = depth_m > view.robot_depth_m - ROBOT_GAP_M
    free = (depth_m > 0) & (view.depth_m > 0) & (depth_m < _MAX_RANGE_M) & ~robot
    tolerance_m = 0.003 + 0.003 * depth_m**2
    for plane in _wide_planes(points[free], diameter_m):
        free &= np.abs(points @ plane[:3] + plane[3]) > tolerance_m
    for box in furniture:
        free &= ~_matching_box(view, box, depth_m, 2 * tolerance_m)
    nearest_m = cv2.erode(np.where(free, depth_m, np.float32(np.inf)), _NEIGHBOURS)
    smooth = free & (depth_m - nearest_m < _STEP_M)
    pieces = _pieces(cv2.morphologyEx(smooth.view(np.uint8), cv2.MORPH_OPEN, _NEIGHBOURS))
    pieces = [mask for mask in pieces if spans_m(points[mask][::4])[0] < _MAX_SIZE * diameter_m]

    # Bristles, holes in the depth and fingers all cut an object up, so pieces are joined as well.
    near_robot = _grow(robot)
    joined = []
    rest = list(pieces)
    while rest:
        group = first = rest.pop(0)
        for _ in range(2):
            reach = _grow(group)
            reach |= near_robot & (group & near_robot).any()
            for mask in [mask for mask in rest if (mask & reach).any()]:
                if spans_m(points[group | mask])[0] < _MAX_SIZE * diameter_m:
                    group, rest = group | mask, [other for other in rest if other is not mask]
        if group is not first:
            joined.append(group)
    return [(mask, points[mask].astype(float)) for mask in (*joined, *pieces)]


def _pieces(image: np.ndarray) -> list[np.ndarray]:
    """The masks of the largest connected parts, largest first."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(image, connectivity=4)
    areas = stats[:, cv2.CC_STAT_AREA]
    order = 1 + np.argsort(-areas[1:], kind="stable")[:_MAX_PIECES]
    return [labels == label for label in order if areas[label] >= _MIN_PIXELS]


def _grow(mask: np.ndarray) -> np.ndarray:
    return cv2.dilate(mask.view(np.uint8), _NEIGHBOURS, iterations=6).view(bool)


def principal_axes(points_m: np.ndarray) -> np.ndarray:
    """A rotation whose columns are the directions of most, middling and least spread."""
    axes = np.linalg.eigh(np.cov(points_m.T))[1][:, ::-1]
    return axes * [1, 1, np.linalg.det(axes)]


def spans_m(points_m: np.ndarray) -> np.ndarray:
    """The extents along the principal axes."""
    return np.ptp(points_m @ principal_axes(points_m), axis=0)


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
        if spans_m(points_m[on])[0] > 1.2 * diameter_m:
            planes.append(plane.astype(np.float32))
        points_m = points_m[~on]
    return planes


def _matching_box(view: View, box: Box, depth_m: np.ndarray, tolerance_m: np.ndarray) -> np.ndarray:
    """The pixels that show the box; none unless it really stands where the task says."""
    mesh, (box_m, face_at) = box.surface(), blank(depth_m.shape)
    draw(apply(view.T_camera_robot, mesh.vertices_m), mesh.faces, view.lens, False, box_m, face_at)
    matching = np.abs(depth_m - box_m) < tolerance_m
    return matching & (matching.sum() > 0.5 * (face_at >= 0).sum())
