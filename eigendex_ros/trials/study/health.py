"""The report's tables on the runs themselves: timing, guards, trials and provenance."""

from collections import Counter
from collections.abc import Iterable
from statistics import median

from eigendex_ros.trials.study import conditions
from eigendex_ros.trials.study.digest import LATE_PERIODS
from eigendex_ros.trials.study.results import Results
from eigendex_ros.trials.study.tables import Table, figure, remarks

TIMING = {"period": "Tick period", "compute": "Policy step", "pose_age": "Pose age"}


def timing_table(results: Results) -> Table:
    digests, rows = [trial.digest for trial in results.logged], []
    for name, label in TIMING.items():
        if spreads := [digest.timing[name] for digest in digests if name in digest.timing]:
            found_s = (
                median(spread.median_s for spread in spreads),
                max(spread.p99_s for spread in spreads),
                max(spread.max_s for spread in spreads),
            )
            rows.append([label, *(figure(1e3 * value) for value in found_s)])
    late, ticks = sum(d.late_ticks for d in digests), sum(d.ticks for d in digests)
    title = f"Timing, ms. {late:,} of {ticks:,} ticks took over {LATE_PERIODS:g} periods"
    return Table(
        title, ["", "Median trial's median", "Worst trial's 99th percentile", "Longest"], rows
    )


def guard_table(results: Results) -> Table:
    times: Counter[tuple[str, ...]] = Counter()
    trials: Counter[tuple[str, ...]] = Counter()
    for row in results.rows:
        for node, kinds in row.logged.digest.guard.items() if row.logged else ():
            for kind, causes in kinds.items():
                found = {
                    (results.group_shown(row), node, kind, c): n for c, n in causes.items() if n
                }
                times.update(found)
                trials.update(found.keys())
    rows = [[*key, f"{trials[key]:,}", f"{count:,}"] for key, count in sorted(times.items())]
    header = ["Policy", "Node", "Commands", "Cause", "Trials", "Times"]
    return Table("Commands that a guard limited or rejected", header, rows, 4)


def temperature_table(results: Results) -> Table:
    hottest: dict[str, tuple[float, str]] = {}
    for trial in results.logged:
        for node, value_c in trial.digest.hottest_c.items():
            found = (value_c, trial.score.trial_id)
            hottest[node] = max(hottest.get(node, found), found)
    rows = [[node, trial, figure(value_c, 0)] for node, (value_c, trial) in hottest.items()]
    return Table("Hottest motor", ["Node", "Trial", "°C"], rows, 2)


def trials_table(results: Results) -> Table:
    header = [
        "Trial",
        "Policy",
        "Task",
        "Block",
        "Outcome",
        "Counted",
        "Remarks",
        "Time, s",
        "Score",
    ]
    rows = [
        [
            row.trial,
            results.group_shown(row),
            row.task,
            row.block,
            row.outcome,
            "no" if row.set_aside else "yes",
            remarks(row),
            figure(row.duration_s, 1),
            results.metric.show(row.value),
        ]
        for row in results.rows
    ]
    used = [i for i in range(len(header)) if any(row[i] not in ("", "-") for row in rows)]
    return Table(
        f"Every trial. The score is: {results.metric.heading}",
        [header[i] for i in used],
        [[row[i] for i in used] for row in rows],
        sum(i < len(header) - 2 for i in used),
    )


def provenance_table(results: Results) -> Table:
    headers, rows = [trial.header for trial in results.logged], []
    if folder := results.study:
        study, design = folder.study, folder.study.design
        size = f"{design.trials} trials of each policy on each task, in shuffled blocks"
        rows += [
            ["Study", f"{study.name} ({study.id}), planned {study.created_at}"],
            ["Design", f"{size}; order {design.order}; seed {design.seed}; test {design.test}"],
            ["Outcomes", _pairs(design.outcomes.model_dump().items())],
            ["Key, SHA-256", study.key_sha256],
            *([["Ended", folder.end.ended_at]] if folder.end else []),
        ]
    policies = folder.key.policies if folder else dict.fromkeys(h.policy for h in headers)
    for policy in [] if results.hidden else policies:
        rows.append([f"Policy {policy.name}", f"{policy.contract}; SHA-256 {policy.sha256}"])
    for task in {header.task.name: header.task for header in headers}.values():
        rules = [
            (name, value) for name, value in task.rules.model_dump().items() if value is not None
        ]
        rows.append([f"Task {task.name}", f"{task.robot}; {_pairs(rules)}"])
    set_ups = (conditions.set_up_conditions(header.arguments, header.rig) for header in headers)
    rows += [["Set-up", _pairs((k, v) for k, v in each.items() if v)] for each in set_ups]
    for header in headers:
        rows += [["Devices", _pairs(conditions.header_gains(header).items())]] if header.rig else []
    rows += [["Software", _pairs(header.software.items())] for header in headers]
    if times := [header.created_at for header in headers]:
        rows.append(["Trials began", f"from {min(times)} to {max(times)}"])
    return Table("", ["", ""], [*dict.fromkeys(map(tuple, rows))], 2)


def _pairs(items: Iterable[tuple[str, object]]) -> str:
    return ", ".join(f"{name}: {value}" for name, value in items)
