"""Draws an estimate on its frame, to check by eye."""

import cv2
import numpy as np

from eigendex_ros.perception.camera import Frame, Intrinsics
from eigendex_ros.perception.raster import apply, blank, draw, project
from eigendex_ros.perception.view import Rectifier
from eigendex_ros.shapes import Mesh

_STATE_RGB = {"tracking": (0, 255, 0), "coasting": (255, 200, 0), "lost": (255, 0, 0)}
_AXIS_M = 0.04


class Overlay:
    def __init__(self, intrinsics: Intrinsics, mesh: Mesh) -> None:
        self._rectify, self._mesh = Rectifier(intrinsics), mesh

    def __call__(self, frame: Frame, state: str, T_camera_object: np.ndarray | None) -> np.ndarray:
        """The undistorted RGB image, with the state and the object's outline and axes."""
        rgb, lens = self._rectify(frame)[0].copy(), self._rectify.lens
        if T_camera_object is not None:
            depth_m, face_at = blank(rgb.shape)
            vertices = apply(T_camera_object, self._mesh.vertices_m)
            draw(vertices, self._mesh.faces, lens, True, depth_m, face_at)
            inside = (face_at >= 0).view(np.uint8)
            rgb[cv2.dilate(inside, np.ones((3, 3))) > inside] = _STATE_RGB[state]
            ends = project(lens, apply(T_camera_object, _AXIS_M * np.eye(4, 3, -1)))
            origin, *tips = ends.round().astype(int).tolist()
            for tip, color in zip(tips, (255 * np.eye(3)).tolist(), strict=True):
                cv2.line(rgb, origin, tip, color, 2, cv2.LINE_AA)
        cv2.putText(rgb, state, (8, 24), cv2.FONT_HERSHEY_SIMPLEX, 0.7, _STATE_RGB[state], 2)
        return rgb
