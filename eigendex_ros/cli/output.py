"""What every command's output shares."""

import json
from typing import Annotated, Any

import typer

JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]


def print_json(result: Any) -> None:
    print(json.dumps(result, indent=2, allow_nan=False, default=str))
