"""Every figure that `compare` and the report show."""

import re
from collections import Counter
from dataclasses import asdict, dataclass, replace
from itertools import combinations
from math import inf
from typing import Any

import numpy as np

from eigendex_ros.trials.study import statistics
from eigendex_ros.trials.study.from_logs import WAITING
from eigendex_ros.trials.study.results import Results, Row
from eigendex_ros.trials.study.sequential import sequential_contrast
from eigendex_ros.trials.study.statistics import Contrast, Interval, Sample

_IRREGULAR = re.compile("stop|fault|incomplete|abort|crash|error|fail")


@dataclass(frozen=True)
class Mean:
    n: int
    mean: float | None
    interval: Interval | None


@dataclass(frozen=True)
class Group(Mean):
    tasks: dict[str, Mean]
    median: float | None
    best: float | None  # In cube trials, the longest run.
    goals_per_minute: float | None
    roughness_rad_s2: float | None
    outcomes: dict[str, int]


@dataclass(frozen=True)
class Pair:
    """`policy` minus `baseline`. With several pairs, `overall` is corrected for their number."""

    baseline: str
    policy: str
    overall: Contrast
    tasks: dict[str, Contrast]  # Descriptive: no test, and no correction.
    effect: float
    trials_needed: int | None  # To find `effect`, for each policy on each task.


@dataclass(frozen=True)
class Comparison:
    results: Results
    groups: dict[str, Group]
    pairs: list[Pair]

    @property
    def test(self) -> str:
        paired = self.results.paired
        return {
            "t": "paired t" if paired else "Welch t",
            "permutation": "paired permutation" if paired else "permutation",
            "sequential": "anytime-valid betting",
        }[self.results.test]

    @property
    def decided(self) -> bool:
        p_values = [pair.overall.p_value for pair in self.pairs]
        return bool(p_values) and all(p is not None and p <= self.results.alpha for p in p_values)

    @property
    def irregular(self) -> list[Row]:
        """The trials that a reader must be told of: faults, stops, voids, and any with a note."""
        return [
            row
            for row in self.results.rows
            if _IRREGULAR.search(row.outcome) or row.notes or row.set_aside not in ("", WAITING)
        ]

    def as_json(self) -> dict[str, Any]:
        """The top level repeats the first pair."""
        results, pairs = self.results, [asdict(pair) for pair in self.pairs]
        pairs = [pair | pair.pop("overall") for pair in pairs]
        listed = "trial task outcome reason value set_aside notes"
        return {
            "metric": results.metric.name,
            "status": results.status,
            "groups": {name: asdict(group) for name, group in self.groups.items()},
            **{
                key: pairs[0][key] if pairs else None
                for key in ("baseline", "policy", "difference", "interval", "p_value")
            },
            "test": self.test,
            "paired": results.paired,
            "alpha": results.alpha,
            "correction": "Holm; Bonferroni intervals" if len(pairs) > 1 else None,
            "comparisons": pairs,
            "irregular_trials": [
                {"policy": results.group_shown(row)} | {k: getattr(row, k) for k in listed.split()}
                for row in self.irregular
            ],
            "remarks": results.remarks,
        }


def compare(results: Results, effect: float | None = None) -> Comparison:
    """`effect`: the difference for which to count trials; by default the one that was found."""
    cells: dict[str, dict[str, list[Row]]] = {
        group: {task: [] for task in results.tasks} for group in results.groups
    }
    counted = results.counted
    completed = {(row.task, row.block): index for index, row in enumerate(counted)}
    for row in sorted(counted, key=lambda row: completed[row.task, row.block]):
        cells[row.group][row.task].append(row)
    samples = {
        group: [np.array([row.value for row in rows], float) for rows in tasks.values()]
        for group, tasks in cells.items()
    }
    groups = {
        name: _group(results, samples[name], [row for rows in tasks.values() for row in rows])
        for name, tasks in cells.items()
    }
    whole = [name for name, group in groups.items() if group.mean is not None]
    names = list(combinations(whole, 2))
    alpha = results.alpha / max(1, len(names))
    pairs = [_pair(results, a, b, samples[a], samples[b], alpha, effect) for a, b in names]
    p_values = statistics.holm([1 if (p := x.overall.p_value) is None else p for x in pairs])
    for index, (pair, p_value) in enumerate(zip(pairs, p_values, strict=True)):
        if pair.overall.p_value is not None:
            pairs[index] = replace(pair, overall=replace(pair.overall, p_value=p_value))
    return Comparison(results, groups, pairs)


def _mean(results: Results, sample: Sample) -> Mean:
    n = sum(map(len, sample))
    if not all(map(len, sample)):  # Tasks weigh equally, so none can be missing.
        return Mean(n, None, None)
    interval = statistics.mean_interval(sample, results.metric.bounds, results.alpha)
    return Mean(n, statistics.mean_of(sample), interval)


def _group(results: Results, sample: Sample, rows: list[Row]) -> Group:
    overall, values = _mean(results, sample), np.concatenate(sample)
    # While names are hidden, a figure that one trial decides would show that trial's group.
    rows = [] if results.hidden else rows
    timed = [(r.goals, r.duration_s) for r in rows if r.goals is not None and r.duration_s]
    rough = [row.roughness_rad_s2 for row in rows if row.roughness_rad_s2 is not None]
    return Group(
        n=overall.n,
        mean=overall.mean,
        interval=overall.interval,
        tasks={t: _mean(results, [s]) for t, s in zip(results.tasks, sample, strict=True)},
        median=float(np.median(values)) if rows else None,
        best=float(values.max()) if rows else None,
        goals_per_minute=60 * float(np.divide(*np.sum(timed, axis=0))) if timed else None,
        roughness_rad_s2=float(np.mean(rough)) if rough else None,
        outcomes=dict(Counter(row.outcome for row in rows if row.outcome).most_common()),
    )


def _pair(
    results: Results,
    a: str,
    b: str,
    base: Sample,
    other: Sample,
    alpha: float,
    effect: float | None,
) -> Pair:
    bounds, paired = results.metric.bounds, results.paired
    if results.test == "sequential":
        overall = sequential_contrast(base, other, bounds, alpha)
    else:
        overall = statistics.t_contrast(base, other, paired, bounds, alpha)
    if results.test == "permutation":
        overall = replace(overall, p_value=statistics.permutation_p(base, other, paired))
    tasks = {}
    for task, x, y in zip(results.tasks, base, other, strict=True):
        if bounds[1] < inf:  # A task's few trials are often all at one limit or the other.
            interval = statistics.newcombe_interval([x], [y], bounds, results.alpha)
        else:
            interval = statistics.t_contrast([x], [y], paired, bounds, results.alpha).interval
        tasks[task] = Contrast(float(y.mean() - x.mean()), interval)
    effect, needed = abs(effect or overall.difference), None
    if min(map(len, [*base, *other])) > 1:
        sd = statistics.difference_sd(base, other, paired)
        needed = statistics.trials_needed(effect, sd, len(base), paired, alpha)
    return Pair(a, b, overall, tasks, effect, needed)
