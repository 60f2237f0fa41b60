"""What colour and depth say about a pose, after Stoiber et al.'s ICG (arXiv 2203.05334).

Depth pulls the surface along its normals. Lines across the outline pull it to where the image
changes from the object to its surroundings.
"""

import numpy as np

from eigendex_ros.perception.fitting import (
    dot,
    from_pixel,
    pull,
    pull_in_image,
    row,
    to_camera,
    to_pixel,
    tukey,
)
from eigendex_ros.perception.raster import kernel

# RGB, measured z, the robot's z, and the log odds of each colour.
IMAGES = "u1[:, :, ::1], f4[:, ::1], f4[:, ::1], f4[:, :, ::1]"
VIEW = f"f8[:, ::1], f8[::1], {IMAGES}"  # First T_camera_object and the lens.
ROBOT_GAP_M = 0.008  # Anything closer than this to the robot's surface may be the robot.
OCCLUDER_GAP_M = 0.03  # Depth this far in front of the model is something else.
_LINE_WEIGHT = 3.0  # Against 1 for a point of the surface.
_REACH, _FLANK = 6, 3  # In samples: how far a line looks, and what it compares on each side.


@kernel()
def color_odds(rgb: np.ndarray, log_odds: np.ndarray, u: int, v: int) -> float:
    return log_odds[rgb[v, u, 0] >> 4, rgb[v, u, 1] >> 4, rgb[v, u, 2] >> 4]


@kernel()
def noise_m(z: float) -> float:
    """The depth error that is still normal for a stereo camera at this distance."""
    return 0.005 + 0.008 * z * z


@kernel(f"void({VIEW}, f8[:, :], f8, f8[:, ::1])")
def pull_surface(
    T: np.ndarray,
    lens: np.ndarray,
    rgb: np.ndarray,
    depth_m: np.ndarray,
    robot_m: np.ndarray,
    log_odds: np.ndarray,
    surface: np.ndarray,
    reach_m: float,
    equations: np.ndarray,
) -> None:
    """Pairs each sample with the nearest measured point in reach; with no reach, its pixel's."""
    height, width = depth_m.shape
    side = 3 if reach_m else 0
    for i in range(len(surface)):
        p, n = row(surface, i, 0), row(surface, i, 3)
        point = to_camera(T, p, 1.0)
        centre = to_pixel(lens, point)
        u0, v0, z0 = int(centre[0] + 0.5), int(centre[1] + 0.5), point[2]
        if not (0 <= u0 < width and 0 <= v0 < height and 0.01 < z0 < robot_m[v0, u0]):
            continue
        if 0 < depth_m[v0, u0] < z0 - noise_m(z0) and color_odds(rgb, log_odds, u0, v0) < -1:
            continue
        stride = max(int(reach_m * lens[0] / z0 / 3 + 0.5), 1)
        limit_m = reach_m + 1.5 * noise_m(z0)
        least, offset = (2 * limit_m) ** 2, (np.inf, 0.0, 0.0)
        for v in range(v0 - side * stride, v0 + side * stride + 1, stride):
            for u in range(u0 - side * stride, u0 + side * stride + 1, stride):
                if not (0 <= u < width and 0 <= v < height):
                    continue
                z = depth_m[v, u] * 1.0
                if z > 0 and (z - z0) ** 2 < least and z < robot_m[v, u] - ROBOT_GAP_M:
                    q = from_pixel(lens, u * 1.0, v * 1.0, z)
                    apart = (q[0] - point[0], q[1] - point[1], z - z0)
                    if dot(apart, apart) < least and color_odds(rgb, log_odds, u, v) > -1:
                        least, offset = dot(apart, apart), apart
        if offset[0] < np.inf:
            distance_m = dot(offset, to_camera(T, n, 0.0))
            pull(equations, p, n, distance_m, tukey(distance_m, limit_m))


@kernel(f"UniTuple(f8, 2)({VIEW}, f8[:, :], f8, f8[:, ::1])")
def pull_outline(
    T: np.ndarray,
    lens: np.ndarray,
    rgb: np.ndarray,
    depth_m: np.ndarray,
    robot_m: np.ndarray,
    log_odds: np.ndarray,
    outline: np.ndarray,
    step_px: float,
    equations: np.ndarray,
) -> tuple[float, float]:
    """Returns how many lines find the outline (less, the further off), and how many show."""
    height, width = depth_m.shape
    half = _REACH + _FLANK
    odds, hidden, scores = np.empty(2 * half), np.empty(2 * half), np.empty(2 * _REACH + 1)
    agreeing = showing = 0.0
    for i in range(len(outline)):
        p, du, dv = row(outline, i, 0), outline[i, 3], outline[i, 4]
        point = to_camera(T, p, 1.0)
        u0, v0 = to_pixel(lens, point)
        for k in range(2 * half):
            along = (k - half + 0.5) * step_px
            u, v = int(u0 + along * du + 0.5), int(v0 + along * dv + 0.5)
            odds[k], hidden[k] = 0.0, 1.0
            if 0 <= u < width and 0 <= v < height and robot_m[v, u] > point[2] + ROBOT_GAP_M:
                behind_m = depth_m[v, u] - point[2]
                color = color_odds(rgb, log_odds, u, v)
                # Something unknown is in front: well so outside, or inside and of another colour.
                gap_m = OCCLUDER_GAP_M if along > 0 else noise_m(point[2]) if color < -1 else np.inf
                hidden[k] = depth_m[v, u] > 0 and behind_m < -gap_m
                # Stereo depth spills over edges and has holes there, so it counts less than colour.
                near = -0.5 if depth_m[v, u] == 0 else 0.5 if behind_m < OCCLUDER_GAP_M else -1.5
                odds[k] = color + near
        if hidden[half - 2] + hidden[half - 1] + hidden[half] + hidden[half + 1]:
            continue
        if outline[i, 5] < 2 or outline[i, 6] < max(3, 2 * step_px):
            continue
        showing += 1
        inner, best = min(max(int(outline[i, 5] / step_px), 1), _FLANK), 0
        for s in range(len(scores)):
            score = covered = 0.0
            for k in range(s + _FLANK - inner, s + 2 * _FLANK):
                score += odds[k] / inner if k < s + _FLANK else -odds[k] / _FLANK
                covered += hidden[k]
            # Of two edges that are as good, the nearer one is the likelier.
            scores[s] = (0.0 if covered else score) - 0.02 * (s - _REACH) ** 2
            if scores[s] > scores[best]:
                best = s
        if scores[best] < 0.7:
            continue
        total = mean = square = 0.0
        for s in range(len(scores)):
            share, at_px = np.exp(2 * (scores[s] - scores[best])), (s - _REACH) * step_px
            total, mean, square = total + share, mean + share * at_px, square + share * at_px**2
        shift_px = mean / total
        weight = _LINE_WEIGHT / (1 + square / total - shift_px**2 + 0.25 * (step_px**2 - 1))
        weight *= tukey(shift_px, (_REACH + 2) * step_px)
        pull_in_image(equations, T, lens, p, (du, dv, shift_px), weight)
        agreeing += tukey(shift_px, _REACH * step_px)
    return agreeing, showing


@kernel(f"UniTuple(i8, 5)({IMAGES}, f4[:, ::1], b1[:, ::1])")
def compare_depth(
    rgb: np.ndarray,
    depth_m: np.ndarray,
    robot_m: np.ndarray,
    log_odds: np.ndarray,
    model_m: np.ndarray,
    matches: np.ndarray,
) -> tuple[int, int, int, int, int]:
    """Counts the model's pixels: all, those behind the robot, those behind something else, those
    that the depth matches (also marked in `matches`), and those that the camera sees through."""
    total = covered = screened = matching = through = 0
    for v in range(model_m.shape[0]):
        for u in range(model_m.shape[1]):
            z, measured = model_m[v, u], depth_m[v, u]
            if z == np.inf:
                continue
            total += 1
            if measured > z + 2 * noise_m(z) and robot_m[v, u] > z:
                # In fast motion real depth lags behind colour, so clear colour overrules it.
                through += color_odds(rgb, log_odds, u, v) < 1
            elif robot_m[v, u] < z + ROBOT_GAP_M:
                covered += 1
            elif abs(measured - z) < noise_m(z):
                matching, matches[v, u] = matching + 1, True
            elif 0 < measured < z:
                screened += color_odds(rgb, log_odds, u, v) < 0
    return total, covered, screened, matching, through
