"""Ours beside its peers, in one run: `python -m benchmarks [NAME...] [--json]`."""

import importlib
import os
import sys
from contextlib import redirect_stdout
from typing import Annotated

import typer

from eigendex_ros.cli.output import JsonFlag, print_json, print_table
from eigendex_ros.errors import EigendexError, unknown

NAMES = (
    "control_step",
    "graph_latency",
    "cube_pose",
    "tool_pose",
    "exploration",
    "retarget",
    "score",
)


def main(
    names: Annotated[list[str] | None, typer.Argument(help=", ".join(NAMES))] = None,
    as_json: JsonFlag = False,
) -> None:
    """A ratio above 1 means that ours is better. Each side gets one thread."""
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MUJOCO_GL="disable")
    for name in set(names or ()) - set(NAMES):
        raise typer.BadParameter(str(unknown("benchmark", name, NAMES)))
    results, failed = {}, False
    for name in names or NAMES:
        try:
            with redirect_stdout(sys.stderr):
                print(f"Running {name}.")
                results[name] = importlib.import_module(f"benchmarks.{name}").measure()
        except EigendexError as error:
            print(f"{name}: {error}", file=sys.stderr)
            failed = True
    if as_json:
        print_json(results)
    else:
        rows = []
        for name, result in results.items():
            figures = [f"{result.pop(key):.4g}" for key in ("ours", "peer", "ratio")]
            unit = result.pop("unit")
            rows.append(
                (name, *figures, unit, ", ".join(f"{k} {v:.3g}" for k, v in result.items()))
            )
        print_table(("Benchmark", "Ours", "Peer", "Ratio", "Unit", "Also"), rows)
    raise typer.Exit(int(failed))


if __name__ == "__main__":
    typer.run(main)
