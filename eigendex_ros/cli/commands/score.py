from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from eigendex_ros.cli.job_options import one_thread_a_job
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
    one_thread_a_job()
    from eigendex_ros.errors import InputError
    from eigendex_ros.jobs import usable_cores
    from eigendex_ros.trials.analysis.score import score_log, score_paths, summarize
    from eigendex_ros.trials.analysis.score_table import format_scores

    if tolerance_m is not None and tolerance_rad is not None:
        raise InputError("--tolerance-m and --tolerance-rad are both given, expected at most one")
    judge: Callable = score_log
    for rule, tolerance in (("tolerance_m", tolerance_m), ("tolerance_rad", tolerance_rad)):
        if tolerance is not None:
            from eigendex_ros.trials.study.rescore import rescore_log  # Slow to import.

            judge = partial(rescore_log, rule=rule, tolerance=tolerance)
    scores = score_paths(paths, judge, usable_cores())
    if as_json:
        print_json(summarize(scores))
    else:
        print(format_scores(scores))
