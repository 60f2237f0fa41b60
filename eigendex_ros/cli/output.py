"""What every command's options and output share."""

import json
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import Annotated, Any

import typer

JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
ForceFlag = Annotated[bool, typer.Option("--force", help="Replace the output if it exists.")]


def print_json(result: Any) -> None:
    print(json.dumps(result, indent=2, allow_nan=False, default=str))


@contextmanager
def stdout_to_stderr() -> Iterator[None]:
    """Also for what compiled code prints."""
    kept = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(kept, 1)
        os.close(kept)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from eigendex_ros.text import table

    print(f"\n{table(header, rows)}")
