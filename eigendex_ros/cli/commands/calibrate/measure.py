"""The calibrations that are solved from samples, guided on a rig or read from files."""

from enum import Enum
from functools import partial
from math import radians
from pathlib import Path
from typing import Annotated

import typer

from eigendex_ros.cli.commands.calibrate.job import Job, PoseJob, ViewJob
from eigendex_ros.cli.commands.calibrate.options import POSE, Device, Pose
from eigendex_ros.errors import InputError


class Setup(Enum):
    eye_to_hand = "eye_to_hand"
    eye_in_hand = "eye_in_hand"


def intrinsics(job: ViewJob) -> None:
    """Measure a lens from views of a board."""
    from eigendex_ros.perception.calibration.intrinsics import calibrate_lens, check_board

    check_board(job.pattern)
    job.run(
        calibrate_lens,
        "Show the board about 15 times: near every edge and corner of the image, near and far, "
        "and tilted by 30 degrees in every direction.",
    )


def extrinsics(
    job: PoseJob,
    setup: Annotated[
        Setup | None,
        typer.Option(
            case_sensitive=False,
            help="The camera is fixed (on a rig, the default), or on the flange.",
        ),
    ] = None,
    link: Annotated[
        str | None, typer.Option(help="The link that is the flange. On a rig: the arm's last.")
    ] = None,
) -> None:
    """Find a camera's pose while the robot holds a target, or the camera."""
    from eigendex_ros.hardware.setups import arm_joints
    from eigendex_ros.perception.calibration.extrinsics import calibrate_extrinsics, flange_link
    from eigendex_ros.perception.calibration.links import joints_above
    from eigendex_ros.perception.calibration.targets import check_oriented
    from eigendex_ros.robot import load_robot

    check_oriented(job.pattern)
    joints: tuple[str, ...] = ()
    if job.rig:
        robot, setup = load_robot(job.rig.robot), setup or Setup.eye_to_hand
        link = flange_link(robot, link, arm_joints(robot.name))
        joints = joints_above(robot, link)
    instruction = (
        f"Fix the {'camera' if setup is Setup.eye_in_hand else 'target'} to {link}. Guide the "
        "robot by hand to about 15 poses across the workspace, turned by 20 degrees or more about "
        "different axes, and let it rest in each."
    )
    job.run(calibrate_extrinsics, instruction, joints, setup=setup and setup.value, link=link)


def palm(
    job: PoseJob,
    target_pose: Annotated[
        Pose, typer.Option(metavar=POSE, help="The target's centre and axes, in --link's frame.")
    ],
    robot: Annotated[
        str | None, typer.Option(help="For images: allegro, leap, or a hand file.")
    ] = None,
    link: Annotated[
        str | None, typer.Option(help="A link that no joint moves. Default: the robot frame.")
    ] = None,
) -> None:
    """Find a camera's pose from a target at a known place on a hand's palm."""
    from eigendex_ros.perception.calibration.links import link_pose
    from eigendex_ros.perception.calibration.placed import calibrate_palm
    from eigendex_ros.perception.calibration.targets import check_oriented
    from eigendex_ros.perception.calibration.transforms import from_pose
    from eigendex_ros.robot import find_robot, load_robot

    check_oriented(job.pattern)
    if job.rig and link:
        link_pose(load_robot(job.rig.robot), link, {})  # Or no solve could ever succeed.
    solve = partial(calibrate_palm, link=link, T_link_target=from_pose(target_pose))
    instruction = "Fix the target to the palm, open the fingers, and take about 3 samples."
    job.run(solve, instruction, distinct=False, robot=robot and find_robot(robot))


def table(
    job: PoseJob,
    extrinsics: Annotated[
        Path | None, typer.Option(help="The camera's pose. On a rig: the file that it names.")
    ] = None,
    thickness_m: Annotated[
        float, typer.Option(min=0, max=0.2, help="Of the plate under the printed pattern.")
    ] = 0.0,
) -> None:
    """Measure the table's height from a target that lies on it."""
    from eigendex_ros.perception.calibration.files import load_extrinsics
    from eigendex_ros.perception.calibration.links import joints_above
    from eigendex_ros.perception.calibration.placed import measure_table
    from eigendex_ros.robot import load_robot

    robot = None
    if job.rig:
        from eigendex_ros.nodes.commissioning.listen import camera_settings

        robot = load_robot(job.rig.robot)
        extrinsics = extrinsics or camera_settings(job.rig, job.camera).extrinsics
    if extrinsics is None:
        raise InputError("the camera's pose is needed; give its file with --extrinsics")
    mount = load_extrinsics(extrinsics, robot)
    joints = joints_above(robot, mount.link) if robot and mount.link else ()
    solve = partial(measure_table, mount=mount, thickness_m=thickness_m)
    job.run(solve, "Lay the target flat on the table, in about 4 places.", joints)


def joints(
    job: Job,
    device: Device = None,
    postures: Annotated[
        Path | None, typer.Option(help="A file of postures to hold. Default: the flat hand.")
    ] = None,
    least_deg: Annotated[
        float, typer.Option(min=0, max=45, help="Smaller offsets are stored as 0.")
    ] = 3.0,
) -> None:
    """Measure a hand's joint offsets while it is held in known postures."""
    from eigendex_ros.perception.calibration.joints import calibrate_joints, load_postures

    solve = partial(calibrate_joints, least_rad=radians(least_deg))
    if job.rig is None:
        job.finish(solve(job.stored()))
        return
    from eigendex_ros.nodes.commissioning.listen import Listener, hand_device
    from eigendex_ros.perception.calibration.guided import Feeds
    from eigendex_ros.robot import load_robot

    names = job.rig.joint_names(device or hand_device(job.rig))
    held = load_postures(postures, load_robot(job.rig.robot), names)
    with Listener(job.rig) as listener:
        session = job.session(Feeds(joints=listener.joints(names, raw=True)))
        result = session.collect_postures(solve, held)
    job.finish(result)
