from pathlib import Path
from typing import Annotated

import typer

from eigendex_ros.cli.output import JsonFlag, print_json

app = typer.Typer()


@app.command()
def score(
    paths: Annotated[list[Path], typer.Argument(help="Logs, or folders of logs.")],
    as_json: JsonFlag = False,
) -> None:
    """Score trial logs. Nothing is written."""
    from eigendex_ros.trials.score import format_scores, score_paths, summarize

    scores = score_paths(paths)
    if as_json:
        print_json(summarize(scores))
    else:
        print(format_scores(scores))
