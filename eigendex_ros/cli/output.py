"""What every command's options and output share."""

import json
from collections.abc import Iterable, Sequence
from typing import Annotated, Any

import typer

JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
ForceFlag = Annotated[bool, typer.Option("--force", help="Replace the output if it exists.")]


def print_json(result: Any) -> None:
    print(json.dumps(result, indent=2, allow_nan=False, default=str))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from eigendex_ros.text import table

    print(f"\n{table(header, rows)}")
