"""The report's figures, as SVG whose text stays text."""

import io
import re
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from eigendex_ros.text import printable
from eigendex_ros.trials.study.comparison import Comparison
from eigendex_ros.trials.study.health import TIMING
from eigendex_ros.trials.study.logged import LoggedTrial
from eigendex_ros.trials.study.results import Results

WIDTH_IN, MAX_COLUMNS, MAX_CURVES = 9.2, 4, 40
INK, GREY = "#1c2530", "#77808c"
# Okabe and Ito's colours, which most colour-blind readers can tell apart, and then Tol's.
COLOURS = "#0072b2 #d55e00 #009e73 #cc79a7 #e69f00 #56b4e9 #332288 #882255 #999933".split()  # noqa: SIM905
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "eigendex",
    "text.parse_math": False,
    "font.size": 9.5,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.formatter.useoffset": False,
    "grid.color": "#e6e9ed",
    "legend.frameon": False,
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), INK),
}


def svg(draw: Callable[[Comparison], Figure], comparison: Comparison) -> str:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Of glyphs that the browser, not Matplotlib, will draw.
        out = io.StringIO()
        metadata = dict.fromkeys(("Date", "Creator", "Format", "Type"))
        draw(comparison).savefig(out, format="svg", metadata=metadata)
    return re.sub(r"^.*?(?=<svg)", "", out.getvalue(), count=1, flags=re.DOTALL)


def scores(comparison: Comparison) -> Figure:
    results, scale = comparison.results, comparison.results.metric.percent or 1
    several, counted = len(results.tasks) > 1, results.counted
    figure, (axes,) = _panels(1, 3.2)
    step, rng = (0.8 if several else 0.5) / len(results.groups), np.random.default_rng(0)
    for index, (name, group) in enumerate(comparison.groups.items()):
        colour, shift = _colour(index), (index - (len(results.groups) - 1) / 2) * step
        rows = [] if results.hidden else [row for row in counted if row.group == name]
        x = np.array([results.tasks.index(row.task) for row in rows]) + shift
        x += step * rng.uniform(-0.35, 0.05, len(rows))
        y = np.array([row.value for row in rows], float) * scale
        axes.plot(x, y, "o", color=colour, alpha=0.45, ms=4.5, mew=0)
        for place, mean in enumerate([*group.tasks.values(), *[group] * several]):
            at = place + shift + step * 0.22 * bool(rows) * (mean is not group)
            if mean.interval:
                axes.plot([at, at], np.multiply(mean.interval, scale), color=colour, lw=1.8)
            if mean.mean is not None:
                axes.plot(at, mean.mean * scale, "D", color=colour, mec="white", ms=7.5)
    labels = [_label(task) for task in results.tasks] + ["All tasks"] * several
    axes.set_xticks(range(len(labels)), labels, rotation=45 * (len(labels) > 8))
    axes.set(xlim=(-0.5, len(labels) - 0.5), ylabel=_label(results.metric.heading))
    if several:
        axes.axvline(len(labels) - 1.5, color=GREY, lw=0.6, ls=":")
    _legend(figure, results.groups)
    return figure


def progress(comparison: Comparison) -> Figure:
    results = comparison.results
    figure, panels = _panels(len(results.tasks), 2.6, sharey=True)
    shown = _logged_by_group(results)
    for task, axes in zip(results.tasks, panels, strict=True):
        trials = {n: [t for t in each if t.score.task == task] for n, each in shown.items()}
        end_s = max((t.score.duration_s for each in trials.values() for t in each), default=0)
        grid_s = np.linspace(0, end_s or 1, 200)
        for index, group in enumerate(trials.values()):
            colour = GREY if results.hidden else _colour(index)
            for trial in group[:: 1 + (len(group) - 1) // MAX_CURVES or 1]:
                times_s = np.array([0, *trial.digest.goal_times_s, trial.score.duration_s])
                axes.step(
                    times_s, _reached(trial, times_s), where="post", c=colour, lw=0.6, alpha=0.3
                )
            if group:
                mean = np.mean([_reached(trial, grid_s) for trial in group], axis=0)
                axes.plot(grid_s, mean, color=colour, lw=2.2, zorder=3)
        axes.set(title=_label(task), xlabel="Time, s", xlim=(0, grid_s[-1]))
    tool = any(trial.score.waypoints for each in shown.values() for trial in each)
    for axes in panels[::MAX_COLUMNS]:
        axes.set_ylabel("Task progress, %" if tool else "Goals reached")
    _legend(figure, [] if results.hidden else results.groups)
    return figure


def endings(comparison: Comparison) -> Figure:
    """Of every trial, counted or not."""
    results = comparison.results
    names = ["all policies"] if results.hidden else results.groups
    figure, (axes,) = _panels(1, 0.95 + 0.36 * len(names))
    usual = {
        "completed": "#2f8f6b",
        "time_limit": "#7fb2d6",
        "stuck": "#9aa5b1",
        "dropped": "#e0a030",
    }
    usual |= {"operator_stop": "#a05aa0", "fault": "#c0392b", "incomplete": INK}
    found = dict.fromkeys(row.outcome for row in results.rows)
    outcomes, left = [o for o in usual | found if o in found], np.zeros(len(names))
    for index, outcome in enumerate(outcomes):
        ended = [row.group for row in results.rows if row.outcome == outcome]
        counts = [len(ended)] if results.hidden else [ended.count(name) for name in names]
        colour = usual.get(outcome, _colour(index + 2))
        bars = axes.barh(range(len(names)), counts, 0.7, left, color=colour, ec="white")
        labels = [str(count or "") for count in counts]
        axes.bar_label(bars, labels, label_type="center", color="white", weight="bold")
        left += counts
    axes.set_yticks(range(len(names)), [*map(_label, names)])
    axes.set(xlabel="Trials", ylim=(len(names) - 0.5, -0.5))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(False)
    labels = [_label(outcome or "unknown") for outcome in outcomes]
    figure.legend(
        [bars[0] for bars in axes.containers], labels, loc="outside upper center", ncols=7
    )
    return figure


def timing(comparison: Comparison) -> Figure:
    """Not by policy: a network's speed would show which one ran."""
    figure, panels = _panels(len(TIMING), 2.4)
    digests = [trial.digest for trial in comparison.results.logged]
    for (name, title), axes in zip(TIMING.items(), panels, strict=True):
        found = {n: d.timing[name] for n, d in enumerate(digests, 1) if name in d.timing}
        for field, colour in (("max_s", COLOURS[4]), ("p99_s", COLOURS[5]), ("median_s", INK)):
            values_ms = [1e3 * getattr(spread, field) for spread in found.values()]
            axes.plot([*found], values_ms, "o", color=colour, ms=3.2, mew=0, clip_on=False)
        axes.set(title=f"{title}, ms", xlabel="Trial, in running order")
        axes.set_ylim(0, 1.15 * max((1e3 * s.max_s for s in found.values()), default=0) or 1)
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    labels = ["longest", "99th percentile", "median"]
    figure.legend(panels[0].lines, labels, loc="outside upper center", ncols=3, markerscale=2)
    return figure


def _logged_by_group(results: Results) -> dict[str, list[LoggedTrial]]:
    groups: dict[str, list[LoggedTrial]] = {} if results.hidden else {n: [] for n in results.groups}
    for row in results.counted:
        if row.logged:
            groups.setdefault(results.group_shown(row), []).append(row.logged)
    return groups


def _reached(trial: LoggedTrial, times_s: np.ndarray) -> np.ndarray:
    count = np.searchsorted(trial.digest.goal_times_s, times_s + 1e-3)
    return count * (100 / trial.score.waypoints if trial.score.waypoints else 1)


def _panels(count: int, height_in: float, sharey: bool = False) -> tuple[Figure, list[Axes]]:
    rows = -(-count // MAX_COLUMNS)
    figure = Figure((WIDTH_IN, height_in * rows), layout="constrained")
    panels = list(figure.subplots(rows, min(count, MAX_COLUMNS), squeeze=False, sharey=sharey).flat)
    for spare in panels[count:]:
        spare.remove()
    return figure, panels[:count]


def _legend(figure: Figure, names: Sequence[str]) -> None:
    marks = [Line2D([], [], color=_colour(index), lw=3) for index in range(len(names))]
    if names:
        figure.legend(marks, [*map(_label, names)], loc="outside upper center", ncols=6)


def _colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def _label(text: str) -> str:
    return printable(text if len(text) <= 36 else text[:35] + "…")
