"""A comparison as CSV, Markdown or LaTeX. Users' names and notes stay text in each."""

import csv
import io
import re
from collections.abc import Callable
from pathlib import Path

from eigendex_ros.errors import unknown
from eigendex_ros.text import printable
from eigendex_ros.trials.study.comparison import Comparison
from eigendex_ros.trials.study.tables import Table, all_tables, sentences

_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "²": r"\textsuperscript{2}",
    # After a row's end, these would be read as its options.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
} | {char: f"\\{char}" for char in "&%$#_{}"}


def trials_csv(comparison: Comparison) -> str:
    """Every trial, counted or not. `compare` reads this back."""
    results = comparison.results
    fields = ["outcome", "reason", "duration_s", "goals", "roughness_rad_s2", "set_aside"]
    score = "score" if results.metric.name in fields else results.metric.name
    header = ["trial", "policy", "task", "block", score, *fields, "notes"]
    rows = [
        [r.trial, results.group_shown(r), r.task or "all", r.block, r.value]
        + [getattr(r, name) for name in fields]
        + ["; ".join(r.notes)]
        # The baseline comes first, as `compare` expects it to.
        for r in sorted(results.rows, key=lambda r: results.hidden or results.groups.index(r.group))
    ]
    return _csv([header, *rows])


def summary_csv(comparison: Comparison) -> str:
    """The means and differences, unrounded."""
    rows: list[list[object]] = [["policy", "baseline", "task", "n", "mean", "low", "high", "p"]]
    for name, group in comparison.groups.items():
        for task, mean in [*group.tasks.items(), ("all tasks", group)]:
            rows.append([name, "", task, mean.n, mean.mean, *(mean.interval or ("", "")), ""])
    for pair in comparison.pairs:
        for task, found in [*pair.tasks.items(), ("all tasks", pair.overall)]:
            figures = [found.difference, *(found.interval or ("", "")), found.p_value]
            rows.append([pair.policy, pair.baseline, task, "", *figures])
    return _csv([row for row in rows if row[2]])


def _csv(rows: list[list]) -> str:
    def cell(value: object) -> object:
        # A spreadsheet runs text that starts like a formula.
        return re.sub(r"^ *(?=[=+@-])", "'", printable(value)) if isinstance(value, str) else value

    out = io.StringIO()
    # Quoted, so that text stays in its cell where a spreadsheet expects semicolons.
    csv.writer(out, quoting=csv.QUOTE_NONNUMERIC).writerows([*map(cell, row)] for row in rows)
    return "\N{ZERO WIDTH NO-BREAK SPACE}" + out.getvalue()  # Or Excel misreads accents.


def markdown(comparison: Comparison) -> str:
    def text(value: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|&~$#!])", r"\\\1", printable(value))

    def lines(table: Table) -> str:
        rule = ["---" if i < table.labels else "--:" for i in range(len(table.header))]
        rows = [map(text, table.header), rule, *(map(text, row) for row in table.rows)]
        return f"**{text(table.title)}**\n\n" + "\n".join(f"| {' | '.join(r)} |" for r in rows)

    parts = [text(comparison.results.status), *map(lines, all_tables(comparison))]
    return "\n\n".join(filter(None, [*parts, *map(text, sentences(comparison))])) + "\n"


def latex(comparison: Comparison) -> str:
    def text(value: str) -> str:
        return "".join(_LATEX.get(char, char) for char in printable(value))

    def figure(value: str) -> str:
        return re.sub(r"(?<!\w)-(?=\d)", "$-$", text(value))

    def lines(table: Table) -> str:
        left, width = table.labels, len(table.header)
        rows = [[*map(text, row[:left]), *map(figure, row[left:])] for row in table.rows]
        head, *body = (" & ".join(row) + r" \\" for row in [[*map(text, table.header)], *rows])
        columns = "l" * left + "r" * (width - left)
        start = [
            r"\begin{table}",
            r"\centering\footnotesize\tabcolsep=4pt",
            rf"\caption{{{text(table.title)}}}",
        ]
        tabular = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", head, r"\midrule", *body]
        return "\n".join([*start, *tabular, r"\bottomrule", r"\end{tabular}", r"\end{table}"])

    notes = filter(None, [r"Needs \usepackage{booktabs}.", comparison.results.status])
    comments = [
        f"% {printable(line).replace('^', ' ')}" for line in [*notes, *sentences(comparison)]
    ]
    return "\n\n".join(["\n".join(comments), *map(lines, all_tables(comparison))]) + "\n"


def exporter_for(path: Path) -> Callable[[Comparison], str]:
    exporters = {".csv": summary_csv, ".md": markdown, ".tex": latex}
    if path.suffix.lower() not in exporters:
        raise unknown("kind of table", path.suffix, exporters)
    return exporters[path.suffix.lower()]
