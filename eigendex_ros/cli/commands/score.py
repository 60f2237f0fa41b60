from pathlib import Path
from typing import Annotated

import typer

from eigendex_ros.cli.output import JsonFlag, print_json

app = typer.Typer()


@app.command()
def score(
    paths: Annotated[list[Path], typer.Argument(help="Logs, or folders of logs.")],
    tolerance_m: Annotated[
        float | None, typer.Option(help="Re-score tool trials with this tolerance.")
    ] = None,
    tolerance_rad: Annotated[
        float | None, typer.Option(help="Re-score cube trials with this tolerance.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Score trial logs. Nothing is written."""
    from eigendex_ros.errors import InputError
    from eigendex_ros.trials.score import format_scores, score_paths, summarize
    from eigendex_ros.trials.study.rescore import rescore_log

    if tolerance_m is not None and tolerance_rad is not None:
        raise InputError("--tolerance-m and --tolerance-rad are both given, expected at most one")
    if tolerance_m is not None:
        scores = score_paths(paths, lambda log: rescore_log(log, "tolerance_m", tolerance_m))
    elif tolerance_rad is not None:
        scores = score_paths(paths, lambda log: rescore_log(log, "tolerance_rad", tolerance_rad))
    else:
        scores = score_paths(paths)
    if as_json:
        print_json(summarize(scores))
    else:
        print(format_scores(scores))
