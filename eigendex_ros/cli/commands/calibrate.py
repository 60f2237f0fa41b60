import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import partial
from math import radians
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from eigendex_ros.cli.output import ForceFlag, JsonFlag, print_json
from eigendex_ros.cli.response import response
from eigendex_ros.errors import InputError
from eigendex_ros.files import check_free, write_whole

if TYPE_CHECKING:
    from eigendex_ros.hardware.rig import Rig
    from eigendex_ros.perception.calibration.guided import Solve
    from eigendex_ros.perception.calibration.result import Result

app = typer.Typer(
    name="calibrate", help="Calibrate cameras, the table and joints.", no_args_is_help=True
)


class Setup(Enum):
    eye_to_hand = "eye_to_hand"
    eye_in_hand = "eye_in_hand"


Pose = tuple[float, float, float, float, float, float, float]
_POSE = "X Y Z QX QY QZ QW"

Samples = Annotated[Path | None, typer.Option(help="A set file, or a folder of samples or images.")]
RigFile = Annotated[str | None, typer.Option(help="A rig file: take the samples now, guided.")]
CameraName = Annotated[str | None, typer.Option(help="Which of the rig's cameras.")]
Pattern = Annotated[
    str | None,
    typer.Option(
        help="charuco (the shipped board, and the default), chessboard:9x6:0.025 (inner corners, "
        "metres), tag:36h11:10:0.048, charuco:7x5:0.035:0.0245:5x5_100, or a file."
    ),
]
LensFile = Annotated[Path | None, typer.Option(help="A lens file, for images that have none.")]
Serial = Annotated[str | None, typer.Option(help="The device's serial number, to store.")]
Output = Annotated[Path | None, typer.Option("--output", "-o", help="The file to write.")]
Overlay = Annotated[Path | None, typer.Option(help="The picture to write. Default: beside -o.")]
Keep = Annotated[Path | None, typer.Option(help="A new folder for the guided samples.")]


class _Terminal:
    """Talks on standard error, which leaves standard output to the result."""

    def say(self, text: str) -> None:
        print(text, file=sys.stderr)

    def ask(self, prompt: str) -> str | None:
        print(prompt, end="", file=sys.stderr, flush=True)
        return sys.stdin.readline() or None


@dataclass
class _Job:
    """What the commands share: where the samples come from, and where the results go."""

    name: str
    samples: Path | None
    rig_file: str | None
    keep: Path | None
    output: Path | None
    overlay: Path | None
    force: bool
    as_json: bool

    def __post_init__(self) -> None:
        from eigendex_ros.hardware.rig import load_rig
        from eigendex_ros.perception.calibration.sample_set import OVERLAY_SUFFIX
        from eigendex_ros.perception.calibration.storage import check_image_name

        if (self.samples is None) == (self.rig_file is None):
            raise InputError("expected either --samples, to solve from files, or --rig")
        self.rig: Rig | None = None if self.rig_file is None else load_rig(self.rig_file)
        self.folder = self.keep or Path(time.strftime(f"{self.name}-%Y%m%d-%H%M%S"))
        if self.rig and self.output is None:
            self.output = self.folder / f"{self.name}.yaml"
        self.picture = self.overlay or (self.output and self.output.with_suffix(OVERLAY_SUFFIX))
        if self.overlay:
            check_image_name(self.overlay)
        for path in filter(None, (self.output, self.picture)):
            check_free(path, self.force)

    def solve_views(
        self,
        solve: "Solve",
        instruction: str,
        camera: str | None,
        target: str | None,
        lens_file: Path | None = None,
        joints: Sequence[str] = (),
        *,
        check_target: Callable[[Any], object] | None = None,
        needs_lens: bool = True,
        distinct: bool = True,
        **given: Any,
    ) -> "Result":
        """The named options shape guided sampling; `given` are set keys from the command line."""
        from eigendex_ros.nodes.listen import Listener, camera_settings
        from eigendex_ros.perception.calibration import guided, sample_set, targets
        from eigendex_ros.perception.calibration.files import load_intrinsics

        given["target"] = targets.parse_target(target) if target else None
        if self.samples:
            found = sample_set.load_samples(self.samples, given)
            return solve(found.with_lens(load_intrinsics(lens_file)) if lens_file else found)
        assert self.rig
        if lens_file:
            raise InputError("--intrinsics is for --samples; a rig names its lens file itself")
        pattern = given["target"] or targets.Charuco()
        if check_target:
            check_target(pattern)
        with Listener(self.rig) as listener:
            read_joints = listener.joints(joints) if joints else None
            live = listener.camera(camera_settings(self.rig, camera), needs_lens)
            given |= {"target": pattern, "camera": live.intrinsics, "robot": self.rig.robot}
            given["serial"] = live.serial or given.get("serial")
            header = sample_set.SampleSet(samples=(), **given)
            feeds = guided.Feeds(live.read, read_joints)
            session = guided.Session(feeds, _Terminal(), header, self.folder)
            return session.collect_views(solve, instruction, distinct=distinct)

    def finish(self, result: "Result") -> None:
        from eigendex_ros.perception.calibration.overlay import draw_sheet
        from eigendex_ros.perception.calibration.storage import save, save_image

        written, lines = {}, [result.summary]
        if result.left_out:
            numbers = ", ".join(map(str, result.left_out))
            lines.append(f"Left out, as outliers or without the target: samples {numbers}.")
        if self.overlay and not result.panels:
            raise InputError("--overlay needs samples with images")
        if self.output:
            save(result.file, self.output, self.force)
            written["output"] = self.output
        if self.picture and result.lens and result.panels:
            save_image(draw_sheet(result.lens, result.panels), self.picture, self.force)
            written["overlay"] = self.picture
        if self.as_json:
            values = result.file.model_dump(mode="json", exclude_none=True)
            print_json(values | {"left_out": list(result.left_out)} | written)
            return
        lines += [f"Wrote {path}" for path in written.values()]
        print(*lines, *([] if self.output else ["Pass -o FILE to save it."]), sep="\n")


@app.command()
def intrinsics(
    samples: Samples = None,
    rig: RigFile = None,
    camera: CameraName = None,
    target: Pattern = None,
    serial: Serial = None,
    keep: Keep = None,
    output: Output = None,
    overlay: Overlay = None,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Measure a lens from views of a board."""
    from eigendex_ros.perception.calibration.intrinsics import calibrate_lens, check_board

    job = _Job("intrinsics", samples, rig, keep, output, overlay, force, as_json)
    instruction = (
        "Show the board about 15 times: near every edge and corner of the image, near and far, "
        "and tilted by 30 degrees in every direction."
    )
    views = partial(job.solve_views, check_target=check_board, needs_lens=False)
    job.finish(views(calibrate_lens, instruction, camera, target, serial=serial))


@app.command()
def extrinsics(
    samples: Samples = None,
    rig: RigFile = None,
    camera: CameraName = None,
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
    target: Pattern = None,
    intrinsics: LensFile = None,
    serial: Serial = None,
    keep: Keep = None,
    output: Output = None,
    overlay: Overlay = None,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Find a camera's pose while the robot holds a target, or the camera."""
    from eigendex_ros.hardware.setups import arm_joints
    from eigendex_ros.perception.calibration.extrinsics import calibrate_extrinsics, flange_link
    from eigendex_ros.perception.calibration.links import joints_above
    from eigendex_ros.perception.calibration.targets import check_oriented
    from eigendex_ros.robot import load_robot

    job = _Job("extrinsics", samples, rig, keep, output, overlay, force, as_json)
    given: dict[str, Any] = {"setup": setup and setup.value, "link": link, "serial": serial}
    if job.rig:
        robot = load_robot(job.rig.robot)
        link = flange_link(robot, link, arm_joints(robot.name))
        given |= {"link": link, "joints": joints_above(robot, link)}
        given["setup"] = given["setup"] or "eye_to_hand"
    held = "camera" if given["setup"] == "eye_in_hand" else "target"
    instruction = (
        f"Fix the {held} to {link}. Guide the robot by hand to about 15 poses across the "
        "workspace, turned by 20 degrees or more about different axes, and let it rest in each."
    )
    views = partial(job.solve_views, check_target=check_oriented)
    job.finish(views(calibrate_extrinsics, instruction, camera, target, intrinsics, **given))


@app.command()
def palm(
    target_pose: Annotated[
        Pose, typer.Option(metavar=_POSE, help="The target's centre and axes, in --link's frame.")
    ],
    samples: Samples = None,
    rig: RigFile = None,
    camera: CameraName = None,
    robot: Annotated[str | None, typer.Option(help="For images: allegro or leap.")] = None,
    link: Annotated[
        str | None, typer.Option(help="A link that no joint moves. Default: the robot frame.")
    ] = None,
    target: Pattern = None,
    intrinsics: LensFile = None,
    serial: Serial = None,
    keep: Keep = None,
    output: Output = None,
    overlay: Overlay = None,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Find a camera's pose from a target at a known place on a hand's palm."""
    from eigendex_ros.perception.calibration.placed import calibrate_palm
    from eigendex_ros.perception.calibration.targets import check_oriented
    from eigendex_ros.perception.calibration.transforms import from_pose

    job = _Job("palm", samples, rig, keep, output, overlay, force, as_json)
    solve = partial(calibrate_palm, link=link, T_link_target=from_pose(target_pose))
    instruction = "Fix the target to the palm, open the fingers, and take about 3 samples."
    views = partial(job.solve_views, check_target=check_oriented, distinct=False)
    job.finish(views(solve, instruction, camera, target, intrinsics, robot=robot, serial=serial))


@app.command()
def table(
    samples: Samples = None,
    rig: RigFile = None,
    camera: CameraName = None,
    extrinsics: Annotated[
        Path | None, typer.Option(help="The camera's pose. On a rig: the file that it names.")
    ] = None,
    thickness_m: Annotated[
        float, typer.Option(min=0, max=0.2, help="Of the plate under the printed pattern.")
    ] = 0.0,
    target: Pattern = None,
    intrinsics: LensFile = None,
    keep: Keep = None,
    output: Output = None,
    overlay: Overlay = None,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Measure the table's height from a target that lies on it."""
    from eigendex_ros.nodes.listen import camera_settings
    from eigendex_ros.perception.calibration.files import load_extrinsics
    from eigendex_ros.perception.calibration.links import joints_above
    from eigendex_ros.perception.calibration.placed import measure_table
    from eigendex_ros.robot import load_robot

    job = _Job("table", samples, rig, keep, output, overlay, force, as_json)
    robot = load_robot(job.rig.robot) if job.rig else None
    if job.rig and extrinsics is None:
        extrinsics = camera_settings(job.rig, camera).extrinsics
    if extrinsics is None:
        raise InputError("the camera's pose is needed; give its file with --extrinsics")
    mount = load_extrinsics(extrinsics, robot)
    joints = joints_above(robot, mount.link) if robot and mount.link else ()
    solve = partial(measure_table, mount=mount, thickness_m=thickness_m)
    instruction = "Lay the target flat on the table, in about 4 places."
    job.finish(job.solve_views(solve, instruction, camera, target, intrinsics, joints))


@app.command()
def joints(
    samples: Samples = None,
    rig: RigFile = None,
    device: Annotated[str | None, typer.Option(help="Which device. Default: the hand.")] = None,
    postures: Annotated[
        Path | None, typer.Option(help="A file of postures to hold. Default: the flat hand.")
    ] = None,
    least_deg: Annotated[
        float, typer.Option(min=0, max=45, help="Smaller offsets are stored as 0.")
    ] = 3.0,
    serial: Serial = None,
    keep: Keep = None,
    output: Output = None,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Measure a hand's joint offsets while it is held in known postures."""
    from eigendex_ros.nodes.listen import Listener, hand_device
    from eigendex_ros.perception.calibration.guided import Feeds, Session
    from eigendex_ros.perception.calibration.joints import calibrate_joints, load_postures
    from eigendex_ros.perception.calibration.sample_set import SampleSet, load_samples
    from eigendex_ros.robot import load_robot

    job = _Job("joints", samples, rig, keep, output, None, force, as_json)
    solve = partial(calibrate_joints, least_rad=radians(least_deg))
    if samples:
        job.finish(solve(load_samples(samples, {"serial": serial})))
        return
    assert job.rig
    names = job.rig.joint_names(device or hand_device(job.rig))
    held = load_postures(postures, load_robot(job.rig.robot), names)
    header = SampleSet(robot=job.rig.robot, serial=serial, samples=())
    with Listener(job.rig) as listener:
        feeds = Feeds(joints=listener.joints(names, raw=True))
        result = Session(feeds, _Terminal(), header, job.folder).collect_postures(solve, held)
    job.finish(result)


@app.command("import")
def import_(
    file: Annotated[Path, typer.Argument(help="Another tool's lens or camera pose.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The file to write.")],
    serial: Serial = None,
    size: Annotated[
        tuple[int, int] | None, typer.Option(metavar="W H", help="Lens: its images' size.")
    ] = None,
    rectified: Annotated[
        bool, typer.Option("--rectified", help="Lens: it is for rectified images.")
    ] = False,
    robot: Annotated[str, typer.Option(help="Pose: the robot.")] = "iiwa14-sharpa",
    link: Annotated[
        str | None, typer.Option(help="Pose: the link that its parent frame is, or is fixed to.")
    ] = None,
    parent_pose: Annotated[
        Pose | None, typer.Option(metavar=_POSE, help="Pose: its parent frame, in that link.")
    ] = None,
    optical_pose: Annotated[
        Pose | None, typer.Option(metavar=_POSE, help="Pose: the optical frame, in its child.")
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
    from eigendex_ros.robot import load_robot

    converted: CameraFile
    if importing.is_lens(file):
        converted = load_intrinsics(file, size, rectified)
    else:
        model = load_robot(robot.strip().lower())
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


@app.command()
def board(
    output: Annotated[Path, typer.Option("--output", "-o", help="The SVG file to write.")],
    target: Pattern = None,
    force: ForceFlag = False,
) -> None:
    """Draw a target to print."""
    from eigendex_ros.perception.calibration.printing import target_svg
    from eigendex_ros.perception.calibration.targets import parse_target

    if output.suffix.lower() != ".svg":
        raise InputError(f"{output}: expected a name that ends in .svg")
    write_whole(output, target_svg(parse_target(target or "charuco")).encode(), force)
    print(f"Wrote {output}. Print it at 100%, measure its ruler, and glue it to a flat plate.")


app.command()(response)
