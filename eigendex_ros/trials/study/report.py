"""One HTML page that needs no network and runs no script."""

from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from eigendex_ros import __version__
from eigendex_ros.text import printable
from eigendex_ros.trials.study import figures, health, tables
from eigendex_ros.trials.study.comparison import Comparison


def render_report(comparison: Comparison) -> str:
    results, logged = comparison.results, comparison.results.logged
    drawn = {
        figures.scores: True,
        figures.progress: any(row.logged for row in results.counted),
        figures.endings: any(row.outcome for row in results.rows),
        figures.timing: any(trial.digest.timing for trial in logged),
    }
    folder = files(__package__) / "templates"
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters["printable"] = printable
    return environment.from_string((folder / "report.html").read_text("utf-8")).render(
        style=(folder / "report.css").read_text("utf-8"),
        version=__version__,
        title=results.study.study.name if results.study else " and ".join(results.groups),
        comparison=comparison,
        results=results,
        tables=tables,
        health=health,
        colours=figures.COLOURS,
        max_curves=figures.MAX_CURVES,
        svg={draw.__name__: figures.svg(draw, comparison) for draw in drawn if drawn[draw]},
        has_logs=bool(logged),
        simulated=all(trial.header.rig is None for trial in logged),
    )
