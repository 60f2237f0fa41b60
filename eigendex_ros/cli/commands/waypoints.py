from pathlib import Path
from typing import Annotated

import typer

from eigendex_ros.cli.output import ForceFlag

app = typer.Typer()


@app.command()
def waypoints(
    tracked: Annotated[Path, typer.Argument(help="The output of `eigendex track --json`.")],
    extrinsics: Annotated[Path, typer.Option(help="Where the camera stood.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The trajectory file to write.")],
    every_s: Annotated[float, typer.Option(min=0.01, help="The time between waypoints.")] = 1 / 3,
    lift_m: Annotated[
        float, typer.Option(min=0, help="The first waypoint's height above the start.")
    ] = 0.1,
    force: ForceFlag = False,
) -> None:
    """Make a trajectory from the tracked poses of a demonstration."""
    from eigendex_ros.files import write_whole
    from eigendex_ros.trials.demonstration import trajectory_from
    from eigendex_ros.trials.trajectory import encode_trajectory

    trajectory = trajectory_from(tracked, extrinsics, every_s, lift_m)
    write_whole(output, encode_trajectory(trajectory), force)
    print(f"Wrote {len(trajectory.goals)} waypoints to {output}.")
