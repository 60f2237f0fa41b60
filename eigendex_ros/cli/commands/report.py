from pathlib import Path
from typing import Annotated

import typer

from eigendex_ros.cli import study_options as options
from eigendex_ros.cli.output import ForceFlag

app = typer.Typer()


@app.command()
def report(
    paths: options.Paths,
    output: Annotated[Path, typer.Option("--output", "-o", help="The page.")] = Path("report.html"),
    by: options.By = None,
    score: options.Score = None,
    pair: options.Pair = None,
    baseline: options.Baseline = None,
    test: options.Test = None,
    effect: options.Effect = None,
    force: ForceFlag = False,
) -> None:
    """Write one offline HTML page: the comparison, every trial, timing and provenance."""
    from eigendex_ros.files import check_free, write_whole
    from eigendex_ros.trials.study.report import render_report
    from eigendex_ros.trials.study.sources import load_comparison

    check_free(output, force)
    comparison = load_comparison(paths, by, score, pair, baseline, test, effect)
    write_whole(output, render_report(comparison).encode(), force)
    print(f"Wrote {output}: {len(comparison.results.rows):,} trials.")
