"""Draws the robot, the object and the furniture as cameras would see them."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from eigendex_ros.errors import InputError
from eigendex_ros.geometry import pose_to_matrix
from eigendex_ros.perception.camera import Camera, Frame
from eigendex_ros.perception.markers.layout import layout_for
from eigendex_ros.perception.raster import apply, draw
from eigendex_ros.perception.robot_surface import RobotSurface
from eigendex_ros.samples import JointSample
from eigendex_ros.shapes import Body, Box, Mesh
from eigendex_ros.sim.camera import shading

_WALL_M = 2.5


class SimCameras:
    """The same seed and calls give the same frames. Depth is left out for the marker cube.

    `surface` replaces the body's own look, for example with a coloured scan.
    """

    def __init__(
        self,
        robot: str,
        body: Body,
        furniture: Sequence[Box],
        cameras: Sequence[Camera],
        seed: int,
        markers: Path | None = None,
        surface: Mesh | None = None,
    ) -> None:
        if bent := [camera.name for camera in cameras if any(camera.intrinsics.distortion)]:
            raise InputError(f"{bent[0]} has lens distortion, which simulated cameras lack")
        self.cameras = tuple(cameras)
        self._robot = RobotSurface(robot)
        self._object = surface or body.surface()
        self._moving = Mesh.join([self._object, self._robot.mesh])
        self._furniture = Mesh.join([box.surface() for box in furniture]) if furniture else None
        self._layout = layout_for(body, markers)
        self._atlas = shading.tag_atlas(self._layout) if self._layout else None
        self._backgrounds: dict[str, tuple[np.ndarray, np.ndarray]] = {}
        self._rng = np.random.default_rng(seed)

    def render(self, joints: JointSample, object_pose: np.ndarray) -> list[Frame]:
        """One frame for each camera, with the joints' stamp. Give it true values, not readings."""
        links, T_robot_object = self._robot.link_transforms(joints), pose_to_matrix(object_pose)
        frames = []
        for camera in self.cameras:
            mount = links[self._robot.robot.link_index(camera.link) if camera.link else 0]
            T_camera_robot = np.linalg.inv(mount @ camera.T_mount_camera)
            if camera.link or camera.name not in self._backgrounds:
                self._backgrounds[camera.name] = self._background(camera, T_camera_robot)
            rgb, depth_m = (image.copy() for image in self._backgrounds[camera.name])
            T_camera_object, lens = T_camera_robot @ T_robot_object, camera.intrinsics.lens
            on_object = apply(T_camera_object, self._object.vertices_m)
            vertices = np.concatenate([on_object, self._robot.vertices_m(T_camera_robot @ links)])
            face_at = _draw(self._moving, vertices, lens, rgb, depth_m)
            if self._layout:
                size_m = self._layout.size_m
                shading.print_tags(face_at, T_camera_object, lens, size_m, self._atlas, rgb)
            images = shading.spoil(rgb, None if self._layout else depth_m, lens[0], self._rng)
            frames.append(Frame(joints.stamp_ns, *images, camera.name))
        return frames

    def _background(
        self, camera: Camera, T_camera_robot: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        rgb = _wallpaper(camera.intrinsics.height, camera.intrinsics.width).copy()
        depth_m = np.full(rgb.shape[:2], _WALL_M, np.float32)
        if self._furniture:
            vertices = apply(T_camera_robot, self._furniture.vertices_m)
            _draw(self._furniture, vertices, camera.intrinsics.lens, rgb, depth_m)
        return rgb, depth_m


def _draw(
    mesh: Mesh, vertices_camera: np.ndarray, lens: np.ndarray, rgb: np.ndarray, depth_m: np.ndarray
) -> np.ndarray:
    face_at = np.full(depth_m.shape, -1, np.int32)
    draw(vertices_camera, mesh.faces, lens, True, depth_m, face_at)
    shading.paint(face_at, shading.light(vertices_camera, mesh.faces, mesh.rgb), rgb)
    return face_at


@cache
def _wallpaper(height: int, width: int) -> np.ndarray:
    """Patches of all colours, so that no tracker can count on a plain background."""
    rng = np.random.default_rng(0)
    patches = rng.uniform(40, 160, (9, 12, 1)) + rng.uniform(-35, 60, (9, 12, 3))
    tiles = cv2.resize(patches, (width, height), interpolation=cv2.INTER_NEAREST)
    stains = cv2.resize(rng.uniform(0.8, 1.1, (30, 40)), (width, height))
    return (tiles * stains[..., None]).astype(np.uint8)
