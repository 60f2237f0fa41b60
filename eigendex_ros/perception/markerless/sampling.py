"""Picks points of the surface and of the outline from a drawing of the model."""

import numpy as np

from eigendex_ros.compiled import kernel
from eigendex_ros.perception.fitting import dot, from_pixel, row, to_camera, to_object
from eigendex_ros.perception.raster import index

_FREE_PX = 16


@kernel("f8[:, ::1](f8[:, ::1], f8[::1], f4[:, ::1], i4[:, ::1], f8[:, ::1], i8)")
def sample_surface(
    T: np.ndarray,
    lens: np.ndarray,
    depth_m: np.ndarray,
    face_at: np.ndarray,
    normals: np.ndarray,
    count: int,
) -> np.ndarray:
    height, width = face_at.shape
    area = 0
    for v in range(height):
        for u in range(width):
            area += face_at[v, u] >= 0
    stride, samples, n = max(int(np.sqrt(area / count) + 0.5), 1), np.empty((3 * count, 6)), 0
    # Staggered, so that a thin, straight part cannot fall between the rows.
    for u in range(0, width, stride):
        for v in range(u // stride * 3 % stride, height, stride):
            if face_at[v, u] >= 0 and n < len(samples):
                point = from_pixel(lens, u * 1.0, v * 1.0, depth_m[v, u] * 1.0)
                p, normal = to_object(T, point, 1.0), row(normals, face_at[v, u], 0)
                sign = -np.sign(dot(to_camera(T, normal, 0.0), point))
                for k in range(3):
                    samples[n, k], samples[n, 3 + k] = p[k], sign * normal[k]
                n += 1
    return samples[:n]


@kernel("f8[:, ::1](f8[:, ::1], f8[::1], f4[:, ::1], i8)")
def sample_outline(T: np.ndarray, lens: np.ndarray, depth_m: np.ndarray, count: int) -> np.ndarray:
    height, width = depth_m.shape
    rim, found = np.empty((20 * (height + width), 2), np.int64), 0
    for v in range(3, height - 3):
        above, here, below = depth_m[v - 1], depth_m[v], depth_m[v + 1]
        for u in range(index(3), index(max(width - 3, 0))):
            if here[u] == np.inf or found == len(rim):
                continue
            if above[u] + below[u] + here[index(u - 1)] + here[index(u + 1)] == np.inf:
                rim[found, 0], rim[found, 1], found = u, v, found + 1
    samples, n = np.empty((count, 7)), 0
    for i in range(min(count, found)):
        pick = int((i * 0.618034 % 1 if found > count else (i + 0.5) / found) * found)
        u, v, su, sv = rim[pick, 0], rim[pick, 1], 0, 0
        for b in range(-3, 4):
            for a in range(-3, 4):
                off = (a * a + b * b <= 10) & (depth_m[index(v + b), index(u + a)] == np.inf)
                su, sv = su + a * off, sv + b * off
        length = np.sqrt(su * su + sv * sv)
        if length < 8:  # A speck or a hair.
            continue
        du, dv = su / length, sv / length
        half = 0.5 * max(abs(du), abs(dv))  # The true edge lies beyond the last pixel's centre.
        p = to_object(T, from_pixel(lens, u + half * du, v + half * dv, depth_m[v, u] * 1.0), 1.0)
        for k, value in enumerate((p[0], p[1], p[2], du, dv)):
            samples[n, k] = value
        for side in range(2):
            free, sign = 1, 2 * side - 1
            while free < _FREE_PX:
                a = min(max(int(u + sign * (free + 1) * du + 0.5), 0), width - 1)
                b = min(max(int(v + sign * (free + 1) * dv + 0.5), 0), height - 1)
                if (depth_m[index(b), index(a)] == np.inf) != side:
                    break
                free += 1
            samples[n, 5 + side] = free
        n += 1
    return samples[:n]
