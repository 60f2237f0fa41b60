"""The commands that measure nothing: they write a file from another, or from a description."""

from pathlib import Path
from typing import Annotated

import typer

from eigendex_ros.cli.commands.calibrate.options import POSE, Output, Pattern, Pose, Serial
from eigendex_ros.cli.output import ForceFlag, JsonFlag, print_json
from eigendex_ros.errors import InputError
from eigendex_ros.files import write_whole


def import_(
    file: Annotated[Path, typer.Argument(help="Another tool's lens or camera pose.")],
    output: Output,
    serial: Serial = None,
    size: Annotated[
        tuple[int, int] | None, typer.Option(metavar="W H", help="Lens: its images' size.")
    ] = None,
    rectified: Annotated[
        bool, typer.Option("--rectified", help="Lens: it is for rectified images.")
    ] = False,
    robot: Annotated[str, typer.Option(help="Pose: the robot, or a hand file.")] = "iiwa14-sharpa",
    link: Annotated[
        str | None, typer.Option(help="Pose: the link that its parent frame is, or is fixed to.")
    ] = None,
    parent_pose: Annotated[
        Pose | None, typer.Option(metavar=POSE, help="Pose: its parent frame, in that link.")
    ] = None,
    optical_pose: Annotated[
        Pose | None, typer.Option(metavar=POSE, help="Pose: the optical frame, in its child.")
    ] = None,
    direction: Annotated[
        str | None, typer.Option(help="Matrix: it maps points camera_to_robot or robot_to_camera.")
    ] = None,
    unit: Annotated[str | None, typer.Option(help="Matrix: m, cm or mm.")] = None,
    intrinsics: Annotated[
        Path | None, typer.Option(help="Pose: its camera's lens file, to check streams against.")
    ] = None,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Convert a file of ROS, OpenCV, AprilCube, easy_handeye2 or MoveIt, or a 4x4 matrix."""
    from eigendex_ros.perception.calibration import importing
    from eigendex_ros.perception.calibration.files import CameraFile, load_intrinsics
    from eigendex_ros.perception.calibration.storage import save
    from eigendex_ros.robot import find_robot, load_robot

    converted: CameraFile
    if importing.is_lens(file):
        converted = load_intrinsics(file, size, rectified)
    else:
        model = load_robot(find_robot(robot))
        found = importing.read_pose(file, model, direction, unit)
        converted = importing.convert_pose(found, model, link, parent_pose, optical_pose)
        if intrinsics:
            lens = load_intrinsics(intrinsics, size, rectified)
            converted = converted.model_copy(update={"intrinsics": lens.intrinsics})
            serial = serial or lens.serial
    converted = converted.model_copy(update={"serial": serial or converted.serial})
    save(converted, output, force)
    if as_json:
        print_json(converted.model_dump(mode="json", exclude_none=True) | {"output": output})
    else:
        print(f"Wrote {output}")


def board(output: Output, target: Pattern = None, force: ForceFlag = False) -> None:
    """Draw a target to print, as an SVG file."""
    from eigendex_ros.perception.calibration.printing import target_svg
    from eigendex_ros.perception.calibration.targets import parse_target

    if output.suffix.lower() != ".svg":
        raise InputError(f"{output}: expected a name that ends in .svg")
    write_whole(output, target_svg(parse_target(target or "charuco")).encode(), force)
    print(f"Wrote {output}. Print it at 100%, measure its ruler, and glue it to a flat plate.")
