"""The options that `compare` and `report` share."""

from pathlib import Path
from typing import Annotated

import typer

Paths = Annotated[list[Path], typer.Argument(help="Logs, folders of logs, or one CSV file.")]
By = Annotated[
    str | None, typer.Option(help="The column that names the groups. For logs: policy or folder.")
]
Score = Annotated[str | None, typer.Option(help="The column that holds the score.")]
Pair = Annotated[str | None, typer.Option(help="The column whose equal values match trials.")]
Baseline = Annotated[str | None, typer.Option(help="The group that is subtracted.")]
Test = Annotated[str | None, typer.Option(help="t (the default), permutation or sequential.")]
Effect = Annotated[
    float | None,
    typer.Option(help="Count the trials needed for this difference, in units as shown."),
]
