"""`eigendex hand`: the files for a new hand, from its URDF."""

from pathlib import Path
from typing import Annotated

import typer

from eigendex_ros.cli.commands.prior import FingerMapOption
from eigendex_ros.cli.output import JsonFlag, print_json
from eigendex_ros.errors import InputError
from eigendex_ros.files import check_empty
from eigendex_ros.text import printable

app = typer.Typer()


@app.command()
def hand(
    urdf: Annotated[str, typer.Argument(help="A URDF file, or a finger map that names its URDF.")],
    out: Annotated[Path, typer.Option("--out", "-o", help="A new folder for the hand's files.")],
    finger_map: FingerMapOption = None,
    root: Annotated[
        str | None, typer.Option(help="The first link to keep. Default: what the palm is fixed to.")
    ] = None,
    root_pose: Annotated[
        str | None,
        typer.Option(help="That link in the robot frame: 'x y z qx qy qz qw'. Default: palm up."),
    ] = None,
    cube_m: Annotated[float, typer.Option(help="The cube's edge.")] = 0.06,
    meshes: Annotated[bool, typer.Option(help="Without: capsules along the bones.")] = True,
    as_json: JsonFlag = False,
) -> None:
    """Make a hand file, a cube task, a contract, a training config and rigs from a URDF."""
    import numpy as np

    from eigendex_ros.learning.new_hand.convert import convert
    from eigendex_ros.learning.new_hand.starter import write_starter
    from eigendex_ros.learning.prior.hand import load_hand
    from eigendex_ros.trials.trajectory import check_pose

    check_empty(out)
    try:
        numbers = tuple(map(float, (root_pose or "").replace(",", " ").split()))
        pose = np.array(check_pose(numbers)) if root_pose else None
    except ValueError as error:
        raise InputError(f"--root-pose: {error}") from None
    loaded = load_hand(urdf, finger_map)
    file, notes = convert(loaded, root, pose, meshes)
    result = write_starter(loaded, file, cube_m, out)
    if as_json:
        print_json(result | {"assumed": notes})
        return
    lines = (
        f"{result['robot']}: {len(result['joint_names'])} driven joints and "
        f"{len(result['mimic_joints'])} mimic joints",
        *notes,
        f"The cube stayed in the hand in {result['cube_held']} of {result['cube_drops']} starts.",
        f"Wrote {out}",
    )
    print(*map(printable, lines), sep="\n")
