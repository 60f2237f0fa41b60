from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command("camera-host")
def camera_host(
    robot_host: Annotated[
        str, typer.Argument(help="The name or IPv4 address of the machine that starts the runs.")
    ],
    log_dir: Annotated[
        Path, typer.Option(help="The folder for frames, in runs with record_frames:=true.")
    ] = Path("trials"),
) -> None:
    """Run the cameras and the tracker here, for a rig whose `camera_host` is this machine."""
    from eigendex_ros.nodes.launching.supervisor import require_ros
    from eigendex_ros.nodes.link.server import serve_runs

    require_ros()
    serve_runs(robot_host, log_dir.absolute())
