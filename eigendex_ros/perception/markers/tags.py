"""The poses that whole tags suggest."""

from collections.abc import Iterator

import cv2
import numpy as np

from eigendex_ros.perception.fitting import inverted, moved
from eigendex_ros.perception.markers.layout import Layout
from eigendex_ros.perception.raster import apply
from eigendex_ros.perception.tag_families import detect_tags
from eigendex_ros.perception.view import View

_MAX_TAGS_TRIED = 3


def poses_from_tags(
    view: View, layout: Layout, window_px: int | None = None
) -> Iterator[list[np.ndarray]]:
    """Groups of T_robot_object to try in turn: from all tags together, then from single ones,
    in case a tag is a stray. Tags in one plane allow two poses, and a group holds both."""
    tags = [
        (layout.ids.index(i), quad)
        for i, quad in detect_tags(view.gray, layout.dictionary, window_px)
        if i in layout.ids
    ]
    tags.sort(key=lambda tag: -cv2.contourArea(tag[1]))
    singles = [[tag] for tag in tags[:_MAX_TAGS_TRIED]]
    return (_solve(view, layout, group) for group in ([tags] if len(tags) > 1 else []) + singles)


def _solve(view: View, layout: Layout, tags: list[tuple[int, np.ndarray]]) -> list[np.ndarray]:
    indices = [index for index, _ in tags]
    points_m = layout.corners_m[indices].reshape(-1, 3)
    rays = (np.concatenate([quad for _, quad in tags]) - view.lens[2:]) / view.lens[:2]
    # IPPE is unreliable for planes other than z = 0, so solve in the first tag's frame.
    normal, right = layout.normals[indices[0]], points_m[1] - points_m[0]
    right /= np.linalg.norm(right)
    T_tag_object = np.eye(4)
    T_tag_object[:3, :3] = right, np.cross(right, normal), -normal
    T_tag_object[:3, 3] = -T_tag_object[:3, :3] @ points_m.mean(0)
    points_m = apply(T_tag_object, points_m)
    method = cv2.SOLVEPNP_IPPE if np.ptp(points_m[:, 2]) < 1e-6 else cv2.SOLVEPNP_SQPNP
    _, turns, shifts, _ = cv2.solvePnPGeneric(points_m, rays, np.eye(3), np.zeros(4), flags=method)
    poses = []
    for turn, shift in zip(turns, shifts, strict=True):
        if np.isfinite(step := np.append(turn, shift)).all():
            poses.append(moved(inverted(view.T_camera_robot), step) @ T_tag_object)
    return poses
