"""Results from a table with one trial a row."""

import re
from dataclasses import replace
from math import inf
from pathlib import Path
from typing import Any

from eigendex_ros.errors import InputError
from eigendex_ros.trials.study.csv_table import CsvTable, read_table
from eigendex_ros.trials.study.experiment import MAX_POLICIES, MAX_TASKS
from eigendex_ros.trials.study.results import METRICS, Metric, Results, Row, in_order, whole_blocks

_GROUP = ("policy", "method", "group", "condition")
_SCORE = ("score", "task_progress", "progress_pct", "progress", "consecutive_successes", "success")
_NO = ("", "0", "no", "false")


def results_from_csv(path: Path, by: str | None, score: str | None, pair: str | None) -> Results:
    group_names, score_names = [by] if by else _GROUP, [score] if score else _SCORE
    table = read_table(path, [group_names, score_names, *([[pair]] if pair else [])])
    pair_names = [pair] if pair else ["block", "pair"]
    paired = bool(pair) or any(table.texts(*pair_names))
    columns: dict[str, list[Any]] = {
        "trial": table.texts("trial", "trial_id", "ordinal"),
        "group": table.labels(*group_names),
        "task": table.labels(*([] if table.find(*group_names) == "task" else ["task"])),
        "value": table.numbers(*score_names),
        "block": table.texts(*pair_names),
        "outcome": [text.lower() for text in table.texts("outcome", "end")],
        "reason": table.texts("reason"),
        "duration_s": table.numbers("duration_s"),
        "goals": table.numbers("goals", "goals_reached", "consecutive_successes"),
        "roughness_rad_s2": table.numbers("roughness_rad_s2"),
        "set_aside": [
            t * (t.lower() not in _NO) for t in table.texts("set_aside", "void", "voided")
        ],
        "notes": [(text,) if text else () for text in table.texts("notes", "note")],
    }
    rows, seen = [], set()
    for index, (line, _) in enumerate(table.rows):
        row = Row(**{name: column[index] for name, column in columns.items()})
        aside = row.set_aside or "voided" * (row.outcome in ("void", "voided"))
        rows.append(replace(row, trial=row.trial or f"line {line}", set_aside=aside))
        if aside:
            continue
        if row.value is None or (paired and not row.block):
            name = table.find(*score_names if row.value is None else pair_names)
            raise InputError(
                f"{path}: line {line}: {name} is empty; fill it, or give a reason in a column "
                "named set_aside"
            )
        if paired and (row.group, row.task, row.block) in seen:
            raise InputError(f"{path}: line {line}: {row.group} is in block {row.block} twice")
        seen.add((row.group, row.task, row.block))

    groups, tasks = in_order(row.group for row in rows), [*dict.fromkeys(r.task for r in rows)]
    for what, found, limit in (("groups", groups, MAX_POLICIES), ("tasks", tasks, MAX_TASKS)):
        if len(found) > limit:
            raise InputError(f"{path}: {len(found):,} {what} are over the limit of {limit}")
    rows = whole_blocks(rows, len(groups), "its block is incomplete") if paired else rows
    return Results(rows, groups, tasks, _metric(table, table.find(*score_names)), paired)


def _metric(table: CsvTable, name: str) -> Metric:
    """A table does not state its score's limits, so they follow from its name and its values."""
    values = [value for value in table.numbers(name) if value is not None]
    low, high = min(values, default=0), max(values, default=0)
    label = METRICS[name].label if name in METRICS else name
    marked = any(text.endswith("%") for text in table.texts(name)) or re.search(
        "pct|percent|%", name
    )
    if low < 0:
        return Metric(name, label, (-inf, inf))
    if high <= 100 and (marked or (high > 1 and "progress" in name)):
        return Metric(name, label, (0, 100), percent=1)
    if name in METRICS and high <= METRICS[name].bounds[1]:
        return METRICS[name]
    return Metric(name, label, (0, 1 if high <= 1 else inf))
