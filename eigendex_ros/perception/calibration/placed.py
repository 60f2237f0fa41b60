"""Calibrations from a target that is placed, not moved: on a hand's palm, or on the table."""

import numpy as np

from eigendex_ros.config import Settings
from eigendex_ros.errors import InputError
from eigendex_ros.perception.calibration.extrinsics import describe_pose, flange_poses
from eigendex_ros.perception.calibration.files import Extrinsics, PoseQuality
from eigendex_ros.perception.calibration.handeye import MAX_STD
from eigendex_ros.perception.calibration.links import link_pose
from eigendex_ros.perception.calibration.overlay import Panel, robot_lines
from eigendex_ros.perception.calibration.projection import Sighting, locate
from eigendex_ros.perception.calibration.result import Result, left_out
from eigendex_ros.perception.calibration.sample_set import SampleSet, Shot, find_shots
from eigendex_ros.perception.calibration.targets import check_oriented
from eigendex_ros.perception.calibration.transforms import average, gap, mm_deg, rms
from eigendex_ros.robot import find_robot, load_robot

MAX_MOVEMENT = (0.003, np.radians(2))
MAX_TILT_RAD = np.radians(3)
MAX_UNEVENNESS_M = 0.005
_MAX_MISS_SHARE = 0.003  # Of the image's width.


class Table(Settings):
    """The table's top, in the robot frame."""

    format_version: int = 1
    table_top_m: float
    std_m: float | None  # Over the samples; None for a single one.
    tilt_rad: float
    samples: int


def _sightings(samples: SampleSet) -> tuple[list[Shot], list[Sighting]]:
    lens = samples.lens
    found = [(shot, locate(lens, shot.corners)) for shot in find_shots(samples)]
    if (miss_px := np.median([seen.rms_px for _, seen in found])) > _MAX_MISS_SHARE * lens.width:
        raise InputError(
            f"the corners miss by {miss_px:.1f} px, expected at most "
            f"{_MAX_MISS_SHARE * lens.width:.1f}: the lens is another, or the target is bent"
        )
    if not (clear := [pair for pair in found if not pair[1].ambiguous]):
        raise InputError("the target fits two different tilts; use a larger one, or move closer")
    return [shot for shot, _ in clear], [seen for _, seen in clear]


def calibrate_palm(
    samples: SampleSet, link: str | None, T_link_target: np.ndarray
) -> Result[Extrinsics]:
    """A fixed camera's pose from a target on a link that no joint moves; None: the robot frame."""
    if samples.robot is None:
        raise InputError("the samples do not say which hand this is; give --robot")
    robot = load_robot(find_robot(samples.robot))
    T_base_target = link_pose(robot, link or robot.link_names[0], {}) @ T_link_target
    check_oriented(samples.pattern)
    shots, sightings = _sightings(samples)
    seen = np.array([sighting.T_camera_target for sighting in sightings])
    T_camera_target = average(seen)
    residual = tuple(map(rms, gap(seen, T_camera_target)))
    if np.greater(residual, MAX_MOVEMENT).any():
        raise InputError(
            f"the target moved by {mm_deg(*residual)} between samples, expected at most "
            f"{mm_deg(*MAX_MOVEMENT)}: fix it to the palm, and the camera to its stand"
        )
    # Images of a still scene share most of their error, so more of them do not divide it.
    std_rad = max(residual[1], rms([sighting.std_rad for sighting in sightings]))
    std_m = float(np.hypot(residual[0], std_rad * np.linalg.norm(T_camera_target[:3, 3])))
    if np.greater((std_m, std_rad), MAX_STD).any():
        raise InputError(
            f"the camera's pose is uncertain by {mm_deg(std_m, std_rad)}, expected at most "
            f"{mm_deg(*MAX_STD)}: use a larger target, and do not face it squarely to the camera"
        )
    T_camera_base = T_camera_target @ np.linalg.inv(T_base_target)
    quality = PoseQuality(
        samples=len(shots),
        residual_m=residual[0],
        residual_rad=residual[1],
        std_m=std_m,
        std_rad=std_rad,
        rms_px=rms([sighting.rms_px for sighting in sightings]),
    )
    file = Extrinsics(
        serial=samples.serial,
        intrinsics=samples.lens,
        robot=robot.name,
        T_base_camera=np.linalg.inv(T_camera_base),
        quality=quality,
    )
    lines_m = robot_lines(robot, {}, T_camera_base)
    panels = [Panel(shot, T_camera_target, True, [T_camera_base], lines_m) for shot in shots]
    summary = f"{describe_pose(file)}\nAn error in --target-pose adds to this: see the overlay."
    unused = left_out(len(samples.samples), [shot.index for shot in shots])
    return Result(file, summary, unused, samples.lens, panels)


def measure_table(samples: SampleSet, mount: Extrinsics, thickness_m: float) -> Result[Table]:
    """The height of a level table from a target that lies on it. This also tests `mount`."""
    if samples.camera is None:
        samples = samples.model_copy(update={"camera": mount.intrinsics})
    mount.check_stream(samples.lens, samples.serial)
    shots, sightings = _sightings(samples)
    T_base_target = mount.T_mount_camera @ np.array([seen.T_camera_target for seen in sightings])
    if mount.link:
        robot = samples.robot or mount.robot
        riding = samples.model_copy(update={"link": mount.link, "robot": robot})
        T_base_target = flange_poses(riding)[[shot.index for shot in shots]] @ T_base_target
    up = T_base_target[:, :3, 2].mean(axis=0)
    if (tilt_rad := float(np.arctan2(np.hypot(*up[:2]), up[2]))) > MAX_TILT_RAD:
        raise InputError(
            f"the target is tilted by {np.degrees(tilt_rad):.1f} degrees in the robot frame, "
            f"expected at most {np.degrees(MAX_TILT_RAD):.0f}: it does not lie flat, or the "
            "camera has moved since its calibration"
        )
    tops_m = T_base_target[:, 2, 3] - thickness_m
    std_m = float(tops_m.std(ddof=1)) if len(shots) > 1 else None
    if std_m is not None and std_m > MAX_UNEVENNESS_M:
        raise InputError(
            f"the heights run from {tops_m.min():.3f} to {tops_m.max():.3f} m, expected one: the "
            "target was not on the table in every sample, or the camera has moved"
        )
    file = Table(table_top_m=tops_m.mean(), std_m=std_m, tilt_rad=tilt_rad, samples=len(shots))
    spread = "" if std_m is None else f" +- {std_m:.4f}"
    summary = (
        f"The table's top is at z = {file.table_top_m:.4f}{spread} m, and tilted by "
        f"{np.degrees(tilt_rad):.2f} degrees."
    )
    panels = [Panel(s, seen.T_camera_target) for s, seen in zip(shots, sightings, strict=True)]
    unused = left_out(len(samples.samples), [shot.index for shot in shots])
    return Result(file, summary, unused, samples.lens, panels)
