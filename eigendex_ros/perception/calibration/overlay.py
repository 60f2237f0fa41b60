"""A contact sheet to check a calibration by eye."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations

import cv2
import mujoco
import numpy as np

from eigendex_ros.geometry import XYZW_FROM_WXYZ, transform_points
from eigendex_ros.perception.calibration.links import known_link_poses
from eigendex_ros.perception.calibration.projection import error_px, project
from eigendex_ros.perception.calibration.sample_set import Shot
from eigendex_ros.perception.camera import Intrinsics
from eigendex_ros.perception.image_files import read_image
from eigendex_ros.robot import Robot
from eigendex_ros.shapes import Box

MAX_PANELS = 16
_PANEL_WIDTH_PX = 640
_NEAR_M = 0.03
_SHIFT = 4  # OpenCV draws at sixteenths of a pixel.
_RED, _GREEN, _BLUE, _AMBER = (0, 0, 255), (0, 220, 0), (255, 90, 0), (0, 190, 255)
_BOX_EDGES = [(a, b) for a, b in combinations(range(8), 2) if (a ^ b).bit_count() == 1]


@dataclass(frozen=True, eq=False)
class Panel:
    shot: Shot
    T_camera_target: np.ndarray  # Where the calibration says that the target is.
    used: bool = True
    T_camera_axes: Sequence[np.ndarray] = ()  # More frames to draw.
    lines_m: np.ndarray = field(default_factory=lambda: np.empty((0, 2, 3)))  # Camera frame.


def robot_lines(robot: Robot, q_rad: Mapping[str, float], T_camera_base: np.ndarray) -> np.ndarray:
    """(n, 2, 3): bones and box edges of the links whose pose these joints fix."""
    model, lines = robot.model, []
    poses = {i: T_camera_base @ T for i, T in known_link_poses(robot, q_rad).items()}
    for link in range(1, model.nbody):
        if (T := poses.get(model.body_parentid[link])) is not None:
            lines.append([T[:3, 3], T[:3, :3] @ model.body_pos[link] + T[:3, 3]])
    for geom in np.flatnonzero(model.geom_type == mujoco.mjtGeom.mjGEOM_BOX.value):
        if (T := poses.get(model.geom_bodyid[geom])) is not None:
            pose = np.append(model.geom_pos[geom], model.geom_quat[geom][XYZW_FROM_WXYZ])
            corners_m = transform_points(pose, Box(size_m=2 * model.geom_size[geom]).corners_m())
            lines += list((corners_m @ T[:3, :3].T + T[:3, 3])[_BOX_EDGES])
    return np.array(lines)


def draw_sheet(lens: Intrinsics, panels: Sequence[Panel]) -> np.ndarray:
    """BGR. Of a large set it shows the samples that fit worst."""
    errors_px = [error_px(lens, panel.T_camera_target, panel.shot.corners) for panel in panels]
    worst = sorted(np.argsort(errors_px)[-MAX_PANELS:])
    tiles = [_draw(lens, panels[i], errors_px[i]) for i in worst]
    columns = math.ceil(math.sqrt(len(tiles)))
    tiles += [np.zeros_like(tiles[0])] * (-len(tiles) % columns)
    return np.vstack([np.hstack(tiles[i : i + columns]) for i in range(0, len(tiles), columns)])


def _draw(lens: Intrinsics, panel: Panel, miss_px: float) -> np.ndarray:
    scale = _PANEL_WIDTH_PX / lens.width
    gray = read_image(panel.shot.path, cv2.IMREAD_GRAYSCALE)
    gray = cv2.resize(gray, None, None, scale, scale, cv2.INTER_AREA)
    image = cv2.cvtColor(gray, cv2.COLOR_GRAY2BGR)
    widest = 1.2 * math.hypot(lens.width / lens.fx, lens.height / lens.fy) / 2

    def fixed_point(pixels: np.ndarray) -> np.ndarray:
        return np.rint(((pixels + 0.5) * scale - 0.5).clip(-1e5, 1e5) * (1 << _SHIFT)).astype("i4")

    def line(start_m: np.ndarray, end_m: np.ndarray, colour: tuple[int, ...], width: int) -> None:
        points_m = np.linspace(start_m, end_m, 32)
        # Outside the field of view, the distortion polynomial folds points back into the image.
        depth_m, radius_m = points_m[:, 2], np.linalg.norm(points_m[:, :2], axis=1)
        if len(points_m := points_m[(depth_m > _NEAR_M) & (radius_m < widest * depth_m)]):
            pixels = fixed_point(project(lens, np.eye(4), points_m))
            cv2.polylines(image, [pixels], False, colour, width, cv2.LINE_AA, _SHIFT)

    for start_m, end_m in panel.lines_m:
        line(start_m, end_m, _AMBER, 1)
    for T in (panel.T_camera_target, *panel.T_camera_axes):
        for axis, colour in zip(T[:3, :3].T, (_RED, _GREEN, _BLUE), strict=True):
            line(T[:3, 3], T[:3, 3] + 0.06 * T[2, 3] * axis, colour, 2)
    corners = panel.shot.corners
    for pixel in fixed_point(corners.pixels).tolist():
        cv2.circle(image, pixel, 5 << _SHIFT, _GREEN, 1, cv2.LINE_AA, _SHIFT)
    for pixel in fixed_point(project(lens, panel.T_camera_target, corners.points_m)).tolist():
        cv2.circle(image, pixel, 2 << _SHIFT, _RED, -1, cv2.LINE_AA, _SHIFT)
    caption = f"sample {panel.shot.index + 1}: {miss_px:.2f} px{'' if panel.used else ', left out'}"
    image[:26] = image[:26] // 3
    colour = (255, 255, 255) if panel.used else _RED
    cv2.putText(image, caption, (6, 19), cv2.FONT_HERSHEY_SIMPLEX, 0.6, colour, 1, cv2.LINE_AA)
    return image
