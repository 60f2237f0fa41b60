"""What `compare` and `report` accept: logs, a study's folder, or one table."""

from collections.abc import Sequence
from dataclasses import replace
from math import inf
from pathlib import Path
from typing import get_args

from eigendex_ros.errors import InputError, unknown
from eigendex_ros.trials.study.comparison import Comparison, compare
from eigendex_ros.trials.study.experiment import Test
from eigendex_ros.trials.study.from_csv import results_from_csv
from eigendex_ros.trials.study.from_logs import results_from_logs


def load_comparison(
    paths: Sequence[Path],
    by: str | None = None,
    score: str | None = None,
    pair: str | None = None,
    baseline: str | None = None,
    test: str | None = None,
    effect: float | None = None,
) -> Comparison:
    if effect is not None and not 0 < abs(effect) < inf:
        raise InputError(f"--effect is {effect}; expected a difference other than 0")
    tables = [path for path in paths if path.is_file() and path.suffix.lower() != ".mcap"]
    if tables and len(paths) > 1:
        raise InputError(f"{tables[0]} is not a log; expected one table alone, or only logs")
    if pair and not tables:
        raise InputError("--pair is for tables; logs are paired by their seeds")
    if tables:
        results = results_from_csv(tables[0], by, score, pair)
    else:
        results = results_from_logs(paths, by, score)
    if results.study and (test or baseline):
        raise InputError("a study's plan fixes its test and its baseline")
    if baseline:
        groups = sorted(results.groups, key=lambda name: name.lower() != baseline.lower())
        if groups[0].lower() != baseline.lower():
            raise unknown("baseline", baseline, groups)
        results = replace(results, groups=groups)
    if test:
        chosen = next((name for name in get_args(Test) if name == test.lower()), None)
        if chosen is None:
            raise unknown("test", test, get_args(Test))
        if chosen == "sequential" and not results.paired:
            raise InputError("the sequential test needs pairs: matched seeds, or a block column")
        results = replace(results, test=chosen)
    return compare(results, effect and effect / (results.metric.percent or 1))
