"""What colour says about a pose, after Stoiber et al.'s ICG (arXiv 2203.05334).

Lines across the outline pull it to where the image changes from the object to its surroundings.
"""

import numpy as np

from eigendex_ros.compiled import kernel
from eigendex_ros.perception.fitting import (
    pull_in_image,
    row,
    to_camera,
    to_object,
    to_pixel,
    tukey,
)
from eigendex_ros.perception.markerless.colors import color_odds
from eigendex_ros.perception.markerless.depth import ROBOT_GAP_M, VIEW, noise_m
from eigendex_ros.perception.raster import index

_OCCLUDER_GAP_M = 0.03  # Depth this far in front of the model is something else.
_REACH, _FLANK = 6, 3  # In samples: how far a line looks, and what it compares on each side.
# Against 1 for a point of the surface: a line, and the belief that colour and depth are aligned.
_LINE_WEIGHT, _SLIP_WEIGHT = 3.0, 10.0
_NEAR_PX = 2.0  # Four times the error of a line on a crisp edge.
_USUAL_PX, _MAX_TRUST = 0.9, 3.0  # An outline that scatters less than usual counts for more.


@kernel(f"f8[:, ::1]({VIEW}, f8[:, :], f8)")
def find_edges(
    T: np.ndarray,
    lens: np.ndarray,
    rgb: np.ndarray,
    depth_m: np.ndarray,
    robot_m: np.ndarray,
    log_odds: np.ndarray,
    outline: np.ndarray,
    step_px: float,
) -> np.ndarray:
    """For each line that shows: its point, its direction in the image, the pixels from there to
    the edge, and a weight, which is 0 if it finds none."""
    height, width = depth_m.shape
    half = _REACH + _FLANK
    # Running sums along a line, so that any stretch of it is one subtraction.
    odds, hidden, scores = np.zeros(2 * half + 1), np.zeros(2 * half + 1), np.empty(2 * _REACH + 1)
    lines, n = np.zeros((len(outline), 7)), 0
    for i in range(len(outline)):
        if outline[i, 5] < 2 or outline[i, 6] < max(3, 2 * step_px):
            continue
        p, du, dv = row(outline, i, 0), outline[i, 3], outline[i, 4]
        point = to_camera(T, p, 1.0)
        u0, v0 = to_pixel(lens, point)
        for k in range(2 * half):
            along = (k - half + 0.5) * step_px
            u, v = int(u0 + along * du + 0.5), int(v0 + along * dv + 0.5)
            odds[k + 1], hidden[k + 1] = odds[k], hidden[k] + 1
            if not (0 <= u < width and 0 <= v < height):
                continue
            u, v = index(u), index(v)
            if robot_m[v, u] > point[2] + ROBOT_GAP_M:
                behind_m = depth_m[v, u] - point[2]
                color = color_odds(rgb, log_odds, u, v)
                # Something unknown is in front: well so outside, or inside and of another colour.
                gap_m = (
                    _OCCLUDER_GAP_M if along > 0 else noise_m(point[2]) if color < -1 else np.inf
                )
                hidden[k + 1] = hidden[k] + ((depth_m[v, u] > 0) & (behind_m < -gap_m))
                # Stereo depth spills over edges and has holes there, so it counts less than colour.
                near = -0.5 if depth_m[v, u] == 0 else 0.5 if behind_m < _OCCLUDER_GAP_M else -1.5
                odds[k + 1] += color + near
        if hidden[half + 2] > hidden[half - 2]:
            continue
        for k in range(5):
            lines[n, k] = outline[i, k]
        n += 1
        inner, best = min(max(int(outline[i, 5] / step_px), 1), _FLANK), 0
        for s in range(len(scores)):
            first, edge, last = index(s + _FLANK - inner), s + _FLANK, s + 2 * _FLANK
            score = (odds[edge] - odds[first]) / inner - (odds[last] - odds[edge]) / _FLANK
            covered = hidden[last] > hidden[first]
            # Of two edges that are as good, the nearer one is the likelier.
            scores[s] = (0.0 if covered else score) - 0.02 * (s - _REACH) ** 2
            if scores[s] > scores[best]:
                best = s
        if scores[best] < 0.7:
            continue
        total = mean = square = 0.0
        for s in range(len(scores)):
            share = np.exp(np.float32(2 * (scores[s] - scores[best])))
            at_px = (s - _REACH) * step_px
            total, mean, square = total + share, mean + share * at_px, square + share * at_px**2
        variance = square / total - (mean / total) ** 2 + 0.25 * (step_px**2 - 1)
        lines[n - 1, 5], lines[n - 1, 6] = mean / total, _LINE_WEIGHT / (1 + variance)
    return lines[:n]


@kernel("void(f8[:, ::1], f8[::1], f8[:, ::1], f8, f8[:, ::1])")
def pull_from_afar(
    T: np.ndarray, lens: np.ndarray, lines: np.ndarray, step_px: float, equations: np.ndarray
) -> None:
    """Pulls the outline towards its edges, from afar."""
    for i in range(len(lines)):
        weight = lines[i, 6] * tukey(lines[i, 5], (_REACH + 2) * step_px)
        pull_in_image(equations, T, lens, row(lines, i, 0), row(lines, i, 3), weight)


@kernel()
def _miss_px(lines: np.ndarray, i: int, slip_px: tuple[float, float]) -> float:
    return lines[i, 5] - lines[i, 3] * slip_px[0] - lines[i, 4] * slip_px[1]


@kernel("UniTuple(f8, 2)(f8[:, ::1])")
def common_slip(lines: np.ndarray) -> tuple[float, float]:
    """The shift across the image that most lines share."""
    slip_px = (0.0, 0.0)
    for limit_px in (_REACH + 2.0, 4.0, 3.0, _NEAR_PX):
        uu, uv, vv, u, v = _SLIP_WEIGHT, 0.0, _SLIP_WEIGHT, 0.0, 0.0
        for i in range(len(lines)):
            du, dv, shift_px = row(lines, i, 3)
            w = lines[i, 6] * tukey(_miss_px(lines, i, slip_px), limit_px)
            uu, uv, vv = uu + w * du * du, uv + w * du * dv, vv + w * dv * dv
            u, v = u + w * du * shift_px, v + w * dv * shift_px
        slip_px = (vv * u - uv * v) / (uu * vv - uv**2), (uu * v - uv * u) / (uu * vv - uv**2)
    return slip_px


@kernel("f8(f8[:, ::1], f8[::1], f8[:, ::1], UniTuple(f8, 2), f8[:, ::1])")
def settle(
    T: np.ndarray,
    lens: np.ndarray,
    lines: np.ndarray,
    slip_px: tuple[float, float],
    equations: np.ndarray,
) -> float:
    """The pull near the answer. Returns how many lines agree (less, the further off).

    Colour and depth are neither taken at one instant nor perfectly aligned, so the whole outline
    may have slipped across the image. All lines share that error: their number must not outvote
    the depth, or twist the pose to please both. So the slip is solved for, and taken out.
    """
    own, agreeing, square = np.zeros((6, 7)), 0.0, 1e-9
    for i in range(len(lines)):
        miss_px = _miss_px(lines, i, slip_px)
        weight = lines[i, 6] * tukey(miss_px, _NEAR_PX)
        pull_in_image(own, T, lens, row(lines, i, 0), row(lines, i, 3), weight)
        share = tukey(miss_px, _REACH) if lines[i, 6] else 0.0
        agreeing, square = agreeing + share, square + share * lines[i, 5] ** 2
    trust = min(max(_USUAL_PX**2 * agreeing / square, 1.0), _MAX_TRUST)
    shared = np.empty(7)
    for axis in ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0)):  # The Schur complement, an axis at a time.
        x, y, z = to_object(T, axis, 0.0)
        for j in range(7):
            shared[j] = own[3, j] * x + own[4, j] * y + own[5, j] * z
        total = _SLIP_WEIGHT * trust**2 + shared[3] * x + shared[4] * y + shared[5] * z
        for i, j in np.ndindex(6, 7):
            own[i, j] -= shared[i] * shared[j] / total
    for i, j in np.ndindex(6, 7):
        equations[i, j] += trust * own[i, j]
    return agreeing
