"""The arguments that `run` and `evaluate` share."""

from typing import Annotated

import typer

GraphArgument = Annotated[
    str, typer.Argument(metavar="{tool_task,cube_reorientation}", help="The kind of trial.")
]
Words = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[NAME:=VALUE]...",
        help="The launch files' arguments, such as task:=wiping policy:=my.onnx trials:=10.",
    ),
]
