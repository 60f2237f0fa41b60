"""The options that several of the commands take."""

from pathlib import Path
from typing import Annotated

import typer

Pose = tuple[float, float, float, float, float, float, float]
POSE = "X Y Z QX QY QZ QW"

Pattern = Annotated[
    str | None,
    typer.Option(
        help="charuco (the shipped board, and the default), chessboard:9x6:0.025 (inner corners, "
        "metres), tag:36h11:10:0.048, charuco:7x5:0.035:0.0245:5x5_100, or a file."
    ),
]
Serial = Annotated[str | None, typer.Option(help="The device's serial number, to store.")]
Device = Annotated[str | None, typer.Option(help="Which device. Default: the hand.")]
Output = Annotated[Path, typer.Option("--output", "-o", help="The file to write.")]
