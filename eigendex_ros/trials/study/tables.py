"""A comparison as tables of text, which the terminal, the exports and the report all show."""

from collections.abc import Sequence
from dataclasses import dataclass

from eigendex_ros.text import printable, table
from eigendex_ros.trials.study.comparison import Comparison, Mean
from eigendex_ros.trials.study.results import Metric, Row
from eigendex_ros.trials.study.statistics import POWER, Contrast


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 1  # How many columns on the left hold words; the rest hold figures.


def estimate(metric: Metric, found: Mean | Contrast) -> str:
    """Such as `8.45 [6.05, 11.79]`."""
    is_mean = isinstance(found, Mean)
    text = (
        metric.show(found.mean) if isinstance(found, Mean) else metric.show(found.difference, "+")
    )
    if found.interval is None:
        return text + " [unknown]" * (not is_mean)
    return f"{text} [{metric.show(found.interval[0])}, {metric.show(found.interval[1])}]"


def p_text(p_value: float | None) -> str:
    return "-" if p_value is None else f"{p_value:.3f}" if p_value >= 0.001 else f"{p_value:.0e}"


def figure(value: float | None, digits: int = 2) -> str:
    return "-" if value is None else f"{value:.{digits}f}"


def main_table(comparison: Comparison) -> Table:
    """The paper's table: a row for each task, a column for each policy."""
    results, groups, metric = comparison.results, comparison.groups, comparison.results.metric
    pairs = comparison.pairs if len(groups) == 2 else []
    rows = []
    for task in results.tasks if len(results.tasks) > 1 else []:
        means = [group.tasks[task] for group in groups.values()]
        found: list[Mean | Contrast] = [*means, *(pair.tasks[task] for pair in pairs)]
        rows.append([task, _counts(means), *(estimate(metric, each) for each in found)])
    found = [*groups.values(), *(pair.overall for pair in pairs)]
    label = "All tasks" if rows else results.tasks[0] or "All trials"
    rows.append([label, _counts([*groups.values()]), *(estimate(metric, each) for each in found)])
    title = f"{metric.heading}: mean [{100 * (1 - results.alpha):g}% interval]"
    return Table(title, ["Task", "Trials", *groups, *["Difference"] * len(pairs)], rows)


def _counts(means: Sequence[Mean]) -> str:
    counts = [str(mean.n) for mean in means]
    return " / ".join(counts) if len(set(counts)) > 1 else counts[0]


def test_table(comparison: Comparison) -> Table:
    metric, pairs = comparison.results.metric, comparison.pairs
    title = f"Two-sided {comparison.test} test"
    title += ", with Holm's p values and Bonferroni intervals" * (len(pairs) > 1)
    rows = [
        [f"{p.policy} minus {p.baseline}", estimate(metric, p.overall), p_text(p.overall.p_value)]
        for p in pairs
    ]
    return Table(title, ["Comparison", "Difference", "p"], rows)


def measures_table(comparison: Comparison) -> Table:
    metric, groups = comparison.results.metric, comparison.groups.values()
    best = "Longest run" if metric.name == "consecutive_successes" else "Highest"
    rows = [
        ["Median", *(metric.show(group.median) for group in groups)],
        [best, *(metric.show(group.best) for group in groups)],
        ["Goals a minute", *(figure(group.goals_per_minute) for group in groups)],
        ["RMS target acceleration, rad/s²", *(figure(g.roughness_rad_s2) for g in groups)],
    ]
    for outcome in dict.fromkeys(outcome for group in groups for outcome in group.outcomes):
        rows.append([f"Ended: {outcome}", *(str(g.outcomes.get(outcome, 0)) for g in groups)])
    rows = [row for row in rows if set(row[1:]) != {"-"}]
    return Table("Other measures, over the counted trials", ["Measure", *comparison.groups], rows)


def irregular_table(comparison: Comparison) -> Table:
    results = comparison.results
    rows = [
        [
            results.group_shown(row),
            row.trial,
            row.outcome,
            results.metric.show(row.value),
            "no" if row.set_aside else "yes",
            remarks(row),
        ]
        for row in comparison.irregular
    ]
    header = ["Policy", "Trial", "Outcome", "Score", "Counted", "Remarks"]
    return Table("Faults, stops, voids and notes", header, sorted(rows, key=lambda r: r[0]), 6)


def remarks(row: Row) -> str:
    return "; ".join(filter(None, (row.reason, row.set_aside, *row.notes)))


def all_tables(comparison: Comparison) -> list[Table]:
    makers = (main_table, test_table, measures_table, irregular_table)
    return [made for make in makers if (made := make(comparison)).rows]


def sentences(comparison: Comparison) -> list[str]:
    """What follows the tables."""
    results, lines = comparison.results, []
    for name, group in comparison.groups.items():
        if empty := [task for task, mean in group.tasks.items() if not mean.n]:
            where = f" of {empty[0]}" if empty[0] else ""
            lines.append(f"{name} has no counted trial{where}, and so no overall mean.")
    for pair in comparison.pairs:
        if pair.trials_needed:
            size = results.metric.show(pair.effect) + " points" * bool(results.metric.percent)
            each = " on each task" * (len(results.tasks) > 1)
            lines.append(
                f"Finding a difference of {size} between {pair.baseline} and {pair.policy} with "
                f"{POWER:.0%} power takes {pair.trials_needed:,} trials of each{each}, by the t "
                "test at this spread."
            )
    if results.test == "sequential" and comparison.pairs:
        lines.append("Only the overall difference and its p value stay valid over repeated looks.")
    return lines + results.remarks


def format_comparison(comparison: Comparison) -> str:
    parts = [printable(comparison.results.status)]
    for each in all_tables(comparison):
        parts.append(f"{printable(each.title)}\n{table([*map(printable, each.header)], each.rows)}")
    parts.append("\n".join(map(printable, sentences(comparison))))
    return "\n\n".join(filter(None, parts))
