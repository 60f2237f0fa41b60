"""Compares an image with the cube's black and white cells, whether or not a whole tag shows.

A row of `edges` or `cells` is a point and its face's normal. An edge's goes on with the step of one
cell from black to white; a cell's with 1 if it is white, and 1 if it is part of a tag's code.
"""

import numpy as np

from eigendex_ros.compiled import kernel
from eigendex_ros.perception.fitting import (
    Triple,
    dot,
    pull_in_image,
    row,
    to_camera,
    to_pixel,
    tukey,
)
from eigendex_ros.perception.markers.layout import Layout
from eigendex_ros.perception.raster import index

_MIN_FACING = 0.2  # The cosine beyond which a face is too oblique to read.
_MIN_CONTRAST = 16.0  # Grey levels.
_MAX_REACH_PX = 12
_OUTLINE_ALLOWANCE = 4
_VIEW = "f8[:, ::1], f8[::1], u1[:, ::1], f4[:, ::1]"  # T_camera_object, lens, grey, robot's z.


def tabulate(layout: Layout) -> tuple[np.ndarray, np.ndarray]:
    """The `edges` and `cells` of a layout."""
    white, normals, edges = layout.cells(), layout.normals, []
    for down, across in ((1, 0), (0, 1)):
        rise = np.diff(white.astype(int), axis=1 + across)
        tag, r, c = np.nonzero(rise)
        before, after = layout.points_m(tag, r, c), layout.points_m(tag, r + down, c + across)
        step = (after - before) * rise[tag, r, c, None]
        edges.append(np.hstack([(before + after) / 2, normals[tag], step]))
    tag, r, c = np.indices(white.shape).reshape(3, -1)
    is_bit = (np.minimum(r, c) >= 2) & (np.maximum(r, c) < white.shape[1] - 2)
    cells = np.column_stack([layout.points_m(tag, r, c), normals[tag], white.ravel(), is_bit])
    return np.concatenate(edges), cells


@kernel()
def _grey(gray: np.ndarray, u: float, v: float) -> float:
    top, left, bottom, right = index(v), index(u), index(int(v) + 1), index(int(u) + 1)
    a, b = v - int(v), u - int(u)
    upper = (1 - b) * gray[top, left] + b * gray[top, right]
    return (1 - a) * upper + a * ((1 - b) * gray[bottom, left] + b * gray[bottom, right])


@kernel()
def _shows(
    T: np.ndarray, lens: np.ndarray, robot_m: np.ndarray, p: Triple, normal: Triple, rim_px: float
) -> tuple[bool, float, float]:
    """Whether the point faces the camera, clear of the robot and the image's rim; and its pixel."""
    point = to_camera(T, p, 1.0)
    u, v = to_pixel(lens, point)
    height, width = robot_m.shape
    shows = (
        -dot(to_camera(T, normal, 0.0), point) > _MIN_FACING * np.sqrt(dot(point, point))
        and rim_px <= u < width - 1 - rim_px
        and rim_px <= v < height - 1 - rim_px
        and robot_m[index(v + 0.5), index(u + 0.5)] > point[2] > 0.01
    )
    return shows, u, v


@kernel(f"f8({_VIEW}, f8[:, ::1], f8, f8[:, ::1])")
def pull_edges(
    T: np.ndarray,
    lens: np.ndarray,
    gray: np.ndarray,
    robot_m: np.ndarray,
    edges: np.ndarray,
    reach_cells: float,
    equations: np.ndarray,
) -> float:
    """Pulls each edge to the steepest rise within reach. Returns the weight of those found."""
    slopes, found = np.empty(2 * _MAX_REACH_PX + 3), 0.0
    for i in range(len(edges)):
        p, n, s = row(edges, i, 0), row(edges, i, 3), row(edges, i, 6)
        shows, u, v = _shows(T, lens, robot_m, p, n, 0.0)
        if not shows:
            continue
        along = (n[1] * s[2] - n[2] * s[1], n[2] * s[0] - n[0] * s[2], n[0] * s[1] - n[1] * s[0])
        end = to_pixel(lens, to_camera(T, (p[0] + along[0], p[1] + along[1], p[2] + along[2]), 1.0))
        white = to_pixel(lens, to_camera(T, (p[0] + s[0], p[1] + s[1], p[2] + s[2]), 1.0))
        length = np.sqrt((end[0] - u) ** 2 + (end[1] - v) ** 2)
        du, dv = (v - end[1]) / length, (end[0] - u) / length
        cell_px = du * (white[0] - u) + dv * (white[1] - v)
        if cell_px < 0:
            du, dv, cell_px = -du, -dv, -cell_px
        reach = min(max(int(reach_cells * cell_px + 0.5), 1), _MAX_REACH_PX)
        if not (cell_px > 2 and _shows(T, lens, robot_m, p, n, reach + 2.0)[0]):
            continue
        best, before = 1, _grey(gray, u - (reach + 1.5) * du, v - (reach + 1.5) * dv)
        for k in range(2 * reach + 3):
            after = _grey(gray, u + (k - reach - 0.5) * du, v + (k - reach - 0.5) * dv)
            slopes[k], before = after - before, after
            if 0 < k < 2 * reach + 2 and (k == 1 or slopes[k] > slopes[best]):
                best = k
        low, peak, high = slopes[best - 1], slopes[best], slopes[best + 1]
        if peak <= max(low, high) or low + peak + high < _MIN_CONTRAST / 2:
            continue
        shift_px = best - reach - 1 + 0.5 * (high - low) / (2 * peak - low - high)
        weight = tukey(shift_px, max(1.5 * reach_cells * cell_px, 0.8))
        pull_in_image(equations, T, lens, p, (du, dv, shift_px), weight)
        found += weight
    return found


@kernel(f"UniTuple(i8, 3)({_VIEW}, f8[:, ::1], i8)")
def read_code(
    T: np.ndarray,
    lens: np.ndarray,
    gray: np.ndarray,
    robot_m: np.ndarray,
    cells: np.ndarray,
    side: int,
) -> tuple[int, int, int]:
    """The evidence for a pose, against it, and the most that what the robot leaves could give.

    A step between neighbouring cells of a tag's code counts 1 if it is as printed, and -2 if not.
    So a finger, which has steps only along its outline, tells little either way.
    """
    evidence = against = most = 0
    greys = np.empty(side * side)
    for first in range(0, len(cells), side * side):
        darkest, lightest = 255.0, 0.0
        for k in range(side * side):
            p, normal = row(cells, first + k, 0), row(cells, first + k, 3)
            shows, u, v = _shows(T, lens, robot_m, p, normal, 0.0)
            greys[k] = _grey(gray, u, v) if shows else -1.0
            if shows:
                darkest, lightest = min(darkest, greys[k]), max(lightest, greys[k])
        least_step, score = max(0.4 * (lightest - darkest), _MIN_CONTRAST), 0
        for k in range(side * (side - 1)):
            for j in (k + 1, k + side):
                if min(greys[k], greys[j]) < 0 or not cells[first + k, 7] + cells[first + j, 7]:
                    continue
                printed, step = cells[first + j, 6] - cells[first + k, 6], greys[j] - greys[k]
                most += printed != 0
                if abs(step) > least_step:
                    score += 1 if step * printed > 0 else -2
        evidence += max(score - 1, 0)
        against += max(-score - _OUTLINE_ALLOWANCE, 0)
    return evidence, against, most


@kernel(f"void(f8[:, :, ::1], {_VIEW}, f8[:, ::1], f8[::1])")
def score_nudges(
    nudges: np.ndarray,
    T: np.ndarray,
    lens: np.ndarray,
    gray: np.ndarray,
    robot_m: np.ndarray,
    edges: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Adds to each pose `T @ nudge` the contrast that it finds across the edges that show at T."""
    height, width = gray.shape
    for i in range(len(edges)):
        p, s = row(edges, i, 0), row(edges, i, 6)
        if not _shows(T, lens, robot_m, p, row(edges, i, 3), 0.0)[0]:
            continue
        step = to_camera(T, s, 0.0)
        for k in range(len(nudges)):
            x, y, z = to_camera(T, to_camera(nudges[k], p, 1.0), 1.0)
            u, v = to_pixel(lens, (x, y, z))
            du = 0.5 * lens[0] * (step[0] - step[2] * x / z) / z
            dv = 0.5 * lens[1] * (step[1] - step[2] * y / z) / z
            if abs(du) <= u < width - 1 - abs(du) and abs(dv) <= v < height - 1 - abs(dv):
                scores[k] += gray[int(v + dv + 0.5), int(u + du + 0.5)]
                scores[k] -= gray[int(v - dv + 0.5), int(u - du + 0.5)]
