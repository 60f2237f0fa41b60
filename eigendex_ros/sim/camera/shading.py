"""Colours the drawn faces, and spoils the images as a stereo RGB-D camera does."""

from functools import cache

import cv2
import numpy as np

from eigendex_ros.compiled import kernel
from eigendex_ros.perception.fitting import dot, from_pixel, row, to_object
from eigendex_ros.perception.markers.layout import Layout

BLUR_PX = 0.7
GREY_NOISE = 3.0
DEPTH_NOISE_AT_1M_M = 0.003  # Grows with the square of the distance, in patches of a few pixels.
BASELINE_M = 0.03  # Between the colour camera and the further stereo one, which casts the shadows.
MAX_RANGE_M = 4.0
_LIGHT = (-0.3, -0.7, -0.648)  # Towards the lamp, in the camera frame.
_TEXELS = 256
_INK, _PAPER = 0.1, 1.0


@kernel("f8[:, ::1](f8[:, ::1], i8[:, ::1], f8[:, ::1])")
def light(vertices_camera: np.ndarray, faces: np.ndarray, rgb: np.ndarray) -> np.ndarray:
    """Each face's colour under the lamp, from 0 to 255."""
    lit = np.empty((len(faces), 3))
    for i in range(len(faces)):
        a = row(vertices_camera, faces[i, 0], 0)
        b = row(vertices_camera, faces[i, 1], 0)
        c = row(vertices_camera, faces[i, 2], 0)
        p, q = (b[0] - a[0], b[1] - a[1], b[2] - a[2]), (c[0] - a[0], c[1] - a[1], c[2] - a[2])
        n = (p[1] * q[2] - p[2] * q[1], p[2] * q[0] - p[0] * q[2], p[0] * q[1] - p[1] * q[0])
        facing = -np.sign(dot(n, a)) * dot(n, _LIGHT) / max(np.sqrt(dot(n, n)), 1e-18)
        for channel in range(3):
            lit[i, channel] = 240 * min(max(rgb[i, channel], 0), 1) * (0.45 + 0.55 * max(facing, 0))
    return lit


@kernel("void(i4[:, ::1], f8[:, ::1], u1[:, :, ::1])")
def paint(face_at: np.ndarray, colors: np.ndarray, rgb: np.ndarray) -> None:
    for v in range(face_at.shape[0]):
        for u in range(face_at.shape[1]):
            if face_at[v, u] >= 0:
                for channel in range(3):
                    rgb[v, u, channel] = colors[face_at[v, u], channel]


def tag_atlas(layout: Layout) -> np.ndarray:
    """(6, n, n) reflectances of the faces -x, +x, -y, +y, -z, +z, indexed by the next two axes."""
    atlas = np.full((6, _TEXELS, _TEXELS), _PAPER, np.float32)
    for corners, normal, white in zip(
        layout.corners_m, layout.normals, layout.cells(), strict=True
    ):
        axis = int(np.abs(normal).argmax())
        texels = (corners / layout.size_m + 0.5)[:3, [(axis + 2) % 3, (axis + 1) % 3]] * _TEXELS
        tag = np.kron(np.where(white, _PAPER, _INK), np.ones((16, 16))).astype(np.float32)
        square = np.array([[0, 0], [1, 0], [1, 1]]) * (len(tag) - 32) + 16
        warp = cv2.getAffineTransform((square - 0.5).astype("f4"), (texels - 0.5).astype("f4"))
        face = atlas[2 * axis + (normal[axis] > 0)]
        np.minimum(face, cv2.warpAffine(tag, warp, face.shape, borderValue=(_PAPER,)), out=face)
    return atlas


@kernel("void(i4[:, ::1], f8[:, ::1], f8[::1], f8[::1], f4[:, :, ::1], u1[:, :, ::1])")
def print_tags(
    face_at: np.ndarray,
    T_camera_cube: np.ndarray,
    lens: np.ndarray,
    size_m: np.ndarray,
    atlas: np.ndarray,
    rgb: np.ndarray,
) -> None:
    """Darkens the cube, whose triangles are the first twelve, with 3x3 samples a pixel."""
    eye = to_object(T_camera_cube, (0.0, 0.0, 0.0), 1.0)
    for v in range(face_at.shape[0]):
        for u in range(face_at.shape[1]):
            if not 0 <= face_at[v, u] < 12:
                continue
            side, total = face_at[v, u] // 2, 0.0
            axis, a, b = side // 2, (side // 2 + 1) % 3, (side // 2 + 2) % 3
            for k in range(9):
                ray = from_pixel(lens, u + (k % 3 - 1) / 3, v + (k // 3 - 1) / 3, 1.0)
                ray = to_object(T_camera_cube, ray, 0.0)
                reach = ((side % 2 - 0.5) * size_m[axis] - eye[axis]) / ray[axis]
                i = min(max((eye[a] + reach * ray[a]) / size_m[a] + 0.5, 0.0), 0.999)
                j = min(max((eye[b] + reach * ray[b]) / size_m[b] + 0.5, 0.0), 0.999)
                total += atlas[side, int(i * _TEXELS), int(j * _TEXELS)]
            for channel in range(3):
                rgb[v, u, channel] = rgb[v, u, channel] * total / 9


@kernel("void(f4[:, ::1], f4[:, :], f8)")
def _spoil_depth(depth_m: np.ndarray, noise: np.ndarray, disparity_at_1m_px: float) -> None:
    height, width = depth_m.shape
    for v in range(height):
        shadow_from, right = np.inf, depth_m[v, width - 1]
        for u in range(width - 1, -1, -1):
            z, jitter = depth_m[v, u], noise[v, u]
            in_other_eye = u - disparity_at_1m_px / z
            shadowed, shadow_from = in_other_eye > shadow_from, min(shadow_from, in_other_eye)
            below = depth_m[min(v + 1, height - 1), u]
            at_edge, right = max(abs(z - right), abs(z - below)) > 0.02 * z, z
            if shadowed or z > MAX_RANGE_M or (at_edge and jitter > -0.3):
                depth_m[v, u] = 0
            else:
                if at_edge:  # Flying pixels, between the two surfaces.
                    z = (z + min(below, MAX_RANGE_M)) / 2
                depth_m[v, u] = (
                    np.floor(1000 * (z + DEPTH_NOISE_AT_1M_M * z * z * jitter) + 0.5) / 1000
                )


@cache
def _noise_fields(height: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    """Drawing fresh noise would cost more than the rest of a frame, so frames cut it from these."""
    rng, shape = np.random.default_rng(0), (height + 256, width + 256)
    grain = (GREY_NOISE * rng.standard_normal((*shape, 3), np.float32)).round() + 128
    patches = cv2.GaussianBlur(rng.standard_normal(shape, np.float32), (0, 0), 2)
    return grain.astype(np.uint8), patches / patches.std()


def spoil(
    rgb: np.ndarray, depth_m: np.ndarray | None, fx: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray | None]:
    """Adds blur and grain, and to depth (in place) noise, shadows, ragged edges and 1 mm steps."""
    height, width = rgb.shape[:2]
    top, left = rng.integers(256, size=2)
    grain, patches = (
        f[top : top + height, left : left + width] for f in _noise_fields(height, width)
    )
    if depth_m is not None:
        _spoil_depth(depth_m, patches, fx * BASELINE_M)
    return cv2.addWeighted(cv2.GaussianBlur(rgb, (3, 3), BLUR_PX), 1, grain, 1, -128), depth_m
