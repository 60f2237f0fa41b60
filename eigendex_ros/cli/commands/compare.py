from pathlib import Path
from typing import Annotated

import typer

from eigendex_ros.cli import study_options as options
from eigendex_ros.cli.output import ForceFlag, JsonFlag, print_json

app = typer.Typer()


@app.command()
def compare(
    paths: options.Paths,
    by: options.By = None,
    score: options.Score = None,
    pair: options.Pair = None,
    baseline: options.Baseline = None,
    test: options.Test = None,
    effect: options.Effect = None,
    outputs: Annotated[
        list[Path] | None,
        typer.Option("--output", "-o", help="A .csv, .md or .tex table to write; may be repeated."),
    ] = None,
    trials: Annotated[Path | None, typer.Option(help="A CSV of every trial to write.")] = None,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Compare policies: means, intervals and one test, from logs or a CSV."""
    from eigendex_ros.files import check_free, write_whole
    from eigendex_ros.trials.study.exports import exporter_for, trials_csv
    from eigendex_ros.trials.study.sources import load_comparison
    from eigendex_ros.trials.study.tables import format_comparison

    exporters = {path: exporter_for(path) for path in outputs or []}
    exporters |= {trials: trials_csv} if trials else {}
    for path in exporters:
        check_free(path, force)
    comparison = load_comparison(paths, by, score, pair, baseline, test, effect)
    for path, export in exporters.items():
        write_whole(path, export(comparison).encode(), force)
    if as_json:
        print_json(comparison.as_json())
    else:
        print(format_comparison(comparison))
