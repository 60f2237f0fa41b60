"""Each command on a small input and a large one: `python -m benchmarks.commands [NAME...]`."""

import shutil
import sys
import tempfile
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.commands.cases import CASES
from benchmarks.commands.inputs import Inputs
from benchmarks.commands.stopwatch import time_command
from eigendex_ros.cli.output import JsonFlag, print_json, print_table
from eigendex_ros.errors import EigendexError, unknown

_COLUMNS = {"wall_s": "Clock, s", "ready_s": "Ready, s", "cpu_s": "CPU, s", "cores": "Cores"}
_COLUMNS |= {"native_share": "In libraries", "peak_mb": "Peak MB"}


def main(
    names: Annotated[
        list[str] | None, typer.Argument(help=f"Or their starts: {', '.join(CASES)}")
    ] = None,
    small: Annotated[bool, typer.Option("--small", help="Only the small inputs.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """The clock runs from a fresh process's start to its exit, or until a server is ready."""
    for name in names or ():
        if not any(case.startswith(name) for case in CASES):
            raise typer.BadParameter(str(unknown("command", name, CASES)))
    rows, failed = [], False
    with tempfile.TemporaryDirectory(prefix="eigendex-") as folder, redirect_stdout(sys.stderr):
        inputs = Inputs(Path(folder))
        for name, case in CASES.items():
            if not name.startswith(tuple(names or [""])) or (small and case.one_core):
                continue
            if case.program and not shutil.which(case.program[0]):
                print(f"Leaving out {name}: {case.program[0]} is not installed")
                continue
            for size in case.sizes[: 1 if small else None]:
                label = case.label.format(size)
                print(f"Timing {name}: {label}")
                try:
                    figures = time_command(case, case.words(inputs, size), inputs.folder)
                    rows.append({"command": name, "input": label} | figures)
                except EigendexError as error:
                    print(f"{name}: {error}")
                    failed = True
    if as_json:
        print_json({"commands": rows})
    else:
        cells = ([r["command"], r["input"], *(r.get(key) for key in _COLUMNS)] for r in rows)
        print_table(("Command", "Input", *_COLUMNS.values()), cells)
    raise typer.Exit(int(failed))


if __name__ == "__main__":
    typer.run(main)
