"""What depth says about a pose: it pulls the surface along its normals, and confirms it."""

import numpy as np

from eigendex_ros.compiled import kernel
from eigendex_ros.perception.fitting import dot, from_pixel, pull, row, to_camera, to_pixel, tukey
from eigendex_ros.perception.markerless.colors import color_odds

# RGB, measured z, the robot's z, and the log odds of each colour.
IMAGES = "u1[:, :, ::1], f4[:, ::1], f4[:, ::1], f4[:, :, ::1]"
VIEW = f"f8[:, ::1], f8[::1], {IMAGES}"  # First T_camera_object and the lens.
ROBOT_GAP_M = 0.008  # Anything closer than this to the robot's surface may be the robot.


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
    """Pairs each sample with its pixel's point or, if that is far off, the nearest in reach."""
    height, width = depth_m.shape
    for i in range(len(surface)):
        p, n = row(surface, i, 0), row(surface, i, 3)
        point = to_camera(T, p, 1.0)
        centre = to_pixel(lens, point)
        u0, v0, z0 = int(centre[0] + 0.5), int(centre[1] + 0.5), point[2]
        if not (0 <= u0 < width and 0 <= v0 < height and 0.01 < z0 < robot_m[v0, u0]):
            continue
        z = depth_m[v0, u0] * 1.0
        if 0 < z < z0 - noise_m(z0) and color_odds(rgb, log_odds, u0, v0) < -1:
            continue
        limit_m = reach_m + 1.5 * noise_m(z0) if reach_m else noise_m(z0)
        least, offset = (2 * limit_m) ** 2, (np.inf, 0.0, 0.0)
        side = 3 if reach_m and abs(z - z0) > noise_m(z0) else 0
        stride = max(int(reach_m * lens[0] / z0 / 3 + 0.5), 1) if side else 1
        for k in range((2 * side + 1) ** 2):
            u, v = (u0 + (k % 7 - side) * stride, v0 + (k // 7 - side) * stride)
            if not (0 <= u < width and 0 <= v < height):
                continue
            z = depth_m[v, u] * 1.0
            if z > 0 and (z - z0) ** 2 < least and z < robot_m[v, u] - ROBOT_GAP_M:
                q = from_pixel(lens, u * 1.0, v * 1.0, z)
                apart = (q[0] - point[0], q[1] - point[1], z - z0)
                # Far from the answer, only colour tells the object from what it touches.
                if dot(apart, apart) < least and (
                    reach_m == 0 or color_odds(rgb, log_odds, u, v) > -1
                ):
                    least, offset = dot(apart, apart), apart
        if offset[0] < np.inf:
            distance_m = dot(offset, to_camera(T, n, 0.0))
            pull(equations, p, n, distance_m, tukey(distance_m, limit_m))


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
