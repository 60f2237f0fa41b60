"""Finds a camera's pose from samples in which the robot holds the target, or the camera."""

from collections.abc import Sequence

import numpy as np

from eigendex_ros.errors import InputError
from eigendex_ros.perception.calibration.files import Extrinsics
from eigendex_ros.perception.calibration.handeye import mount_holder, solve_hand_eye
from eigendex_ros.perception.calibration.links import joints_above, link_pose
from eigendex_ros.perception.calibration.overlay import Panel, robot_lines
from eigendex_ros.perception.calibration.projection import error_px, locate
from eigendex_ros.perception.calibration.result import Result, left_out
from eigendex_ros.perception.calibration.sample_set import SampleSet, find_shots
from eigendex_ros.perception.calibration.targets import check_oriented
from eigendex_ros.perception.calibration.transforms import mm_deg, rms
from eigendex_ros.robot import Robot, load_robot

UNNAMED_FLANGE = "flange"  # No robot has this link, so a rig refuses it until it is named.


def flange_link(robot: Robot, link: str | None, arm_joints: Sequence[str]) -> str:
    """`link` if enough joints move it, and for None the arm's last link."""
    if link is None and arm_joints:
        return robot.link_names[robot.model.joint(arm_joints[-1]).bodyid[0]]
    if link is None or len(joints_above(robot, link)) < 2:
        raise InputError(
            "expected --link, a link that two or more joints move, such as a finger's last; for "
            "a target on a fixed palm, use `eigendex calibrate palm`"
        )
    return link


def flange_poses(samples: SampleSet) -> np.ndarray:
    """(n, 4, 4): as the samples give them, or else from their joint angles."""
    if samples.robot and samples.link and all(s.T_base_flange is None for s in samples.samples):
        robot = load_robot(samples.robot)
        return np.array([link_pose(robot, samples.link, q) for q in samples.column("q_rad")])
    return np.array(samples.column("T_base_flange"))


def describe_pose(file: Extrinsics) -> str:
    name = f"T_flange_camera, on {file.link}" if file.link else "T_base_camera"
    rows = ("  " + " ".join(f"{value:9.5f}" for value in row) for row in file.T_mount_camera)
    lines = [f"{name}:", *rows]
    if quality := file.quality:
        residual = mm_deg(quality.residual_m, quality.residual_rad)
        lines.append(f"Uncertainty (one deviation): {mm_deg(quality.std_m, quality.std_rad)}.")
        lines.append(f"{quality.samples} samples agree within {residual} (RMS).")
    return "\n".join(lines)


def calibrate_extrinsics(samples: SampleSet) -> Result[Extrinsics]:
    """Raises InputError for a set that is degenerate, inverted or inconsistent."""
    if samples.setup is None:
        raise InputError(
            "the samples do not say where the camera is; give --setup eye_to_hand (fixed) or "
            "eye_in_hand (on the flange)"
        )
    T_base_flange = flange_poses(samples)
    if any(sample.T_cam_target is not None for sample in samples.samples):
        shots, indices = [], np.arange(len(T_base_flange))
        T_camera_target = np.array(samples.column("T_cam_target"))
    else:
        check_oriented(samples.pattern)
        lens, shots = samples.lens, find_shots(samples)
        indices = np.array([shot.index for shot in shots])
        T_camera_target = np.array([locate(lens, shot.corners).T_camera_target for shot in shots])
    fit = solve_hand_eye(T_base_flange[indices], T_camera_target, samples.setup)

    fixed, panels = samples.setup == "eye_to_hand", []
    T_camera_mount = np.linalg.inv(fit.T_mount_camera)
    for shot, used in zip(shots, fit.used, strict=False):
        T_camera_holder = T_camera_mount @ mount_holder(T_base_flange[shot.index], samples.setup)
        lines_m = np.empty((0, 2, 3))
        if samples.robot and (q_rad := samples.samples[shot.index].q_rad):
            T_camera_base = T_camera_mount if fixed else T_camera_holder
            lines_m = robot_lines(load_robot(samples.robot), q_rad, T_camera_base)
        predicted = T_camera_holder @ fit.T_holder_target
        panels.append(Panel(shot, predicted, used, [T_camera_holder], lines_m))
    misses = [error_px(samples.lens, p.T_camera_target, p.shot.corners) for p in panels if p.used]

    file = Extrinsics(
        serial=samples.serial,
        intrinsics=samples.camera,
        robot=samples.robot,
        T_base_camera=fit.T_mount_camera if fixed else None,
        T_flange_camera=None if fixed else fit.T_mount_camera,
        link=None if fixed else samples.link or UNNAMED_FLANGE,
        quality=fit.quality.model_copy(update={"rms_px": rms(misses) if misses else None}),
    )
    unused = left_out(len(samples.samples), indices[fit.used].tolist())
    return Result(file, describe_pose(file), unused, samples.camera, panels)
