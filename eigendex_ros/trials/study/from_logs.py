"""Results from logs: a study's, or loose ones."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from eigendex_ros.errors import InputError, unknown
from eigendex_ros.trials.log.reader import find_logs, read_ends
from eigendex_ros.trials.study import conditions
from eigendex_ros.trials.study.folder import STUDY_FILE, study_beside
from eigendex_ros.trials.study.logged import LoggedTrial, read_trials
from eigendex_ros.trials.study.progress import Progress
from eigendex_ros.trials.study.results import METRICS, Metric, Results, Row, in_order, whole_blocks

WAITING = "the rest of its block has not been run"


def results_from_logs(paths: Sequence[Path], by: str | None, score: str | None) -> Results:
    """Any log of a study stands for the whole study, so that none can be left out by choice."""
    logs = find_logs(paths)
    studies: dict[str | None, Path] = {}
    for log in logs:
        tag = read_ends(log)[0].study
        studies.setdefault(tag.id if tag else None, log)
    if len(studies) > 1:
        one, other, *_ = studies.values()
        raise InputError(f"{one} and {other} are not of one study; name one study's folder")
    ((study_id, log),) = studies.items()
    if study_id is None:
        return _loose(read_trials(logs), (by or "policy").lower(), score)
    if (folder := study_beside(log, study_id)) is None:
        raise InputError(f"{log} belongs to a study whose {STUDY_FILE} is not beside it")
    results = study_results(Progress(folder))
    if (by or "policy").lower() != "policy" or (score or "").lower() not in (
        "",
        results.metric.name,
    ):
        raise InputError(f"the study's plan compares {results.metric.name} by policy")
    return results


def study_results(progress: Progress) -> Results:
    folder, study = progress.folder, progress.folder.study
    key, design = folder.key, study.design
    names = (
        [f"policy {n}" for n in key.aliases] if folder.hidden else [p.name for p in key.policies]
    )
    metric = METRICS[
        "task_progress" if study.conditions[0]["kind"] == "tool" else "consecutive_successes"
    ]
    rows = []
    for (slot, _), trial in progress.attempts.items():
        block = str(study.block_of(slot)[1] + 1)
        rows.append(_row(trial, names[key.order[slot - 1]], block, metric))
    _check_poolable(rows, set_up_may_differ=False)
    for slot, attempt in progress.missing:
        code, group = progress.tag(slot, attempt).code, names[key.order[slot - 1]]
        task = study.tasks[study.block_of(slot)[0]]
        rows.append(Row(code, group, task, None, outcome="missing", set_aside="its log is missing"))

    done = f"{len(progress.counted)} of {study.size} trials"
    whole = folder.end is not None and not folder.end.early_reason
    if folder.end is None:
        status = f"unfinished, {done}" + "; the policies' names are hidden" * folder.hidden
    else:
        status = f"finished, {done}" if whole else f"ended early, {done}: {folder.end.early_reason}"
    remarks = [f"Unconfirmed: {name}: {why}" for name, why in design.unconfirmed.items()]
    return Results(
        rows=whole_blocks(rows, len(names), "its block is incomplete" if folder.end else WAITING),
        groups=sorted(names) if folder.hidden else names,
        tasks=list(study.tasks),
        metric=metric,
        paired=True,
        test=design.test if whole else "sequential",  # The look, or the stop, was not planned.
        alpha=design.alpha,
        status=f"{'Blinded study' if design.blind else 'Study'} {study.name}: {status}",
        study=folder,
        remarks=remarks,
    )


def _loose(trials: list[LoggedTrial], by: str, score: str | None) -> Results:
    if len(metrics := {trial.score.metric for trial in trials}) > 1:
        raise InputError("these logs hold both tool and cube trials, whose scores do not compare")
    valid = [*metrics, "duration_s"]
    if (name := (score or valid[0]).lower()) not in valid:
        raise unknown("score of these logs", score, valid)
    if by not in ("policy", "folder"):
        raise unknown("way to group logs", by, ("policy", "folder"))
    policies = {trial.header.policy.sha256: trial.header.policy.name for trial in trials}
    uses = Counter(policies.values())
    labels = {sha: f"{n} ({sha[:8]})" if uses[n] > 1 else n for sha, n in policies.items()}

    rows = []
    for trial in trials:
        header = trial.header
        group = labels[header.policy.sha256] if by == "policy" else str(trial.score.log.parent)
        row = _row(trial, group, str(header.seed), METRICS[name])
        if header.arguments.get("dry_run") and not row.set_aside:
            row = replace(row, set_aside="a dry run")
        rows.append(row)
    _check_poolable(rows, set_up_may_differ=by == "folder")
    firsts: dict[tuple[object, ...], str] = {}
    for index, row in enumerate(rows):
        # The simulator repeats a seed exactly, and counting that twice would shrink the intervals.
        if row.logged and row.logged.header.rig is None and not row.set_aside:
            policy = row.logged.header.policy.sha256
            same = (row.group, policy, row.task, row.block, row.goals, row.duration_s)
            if (first := firsts.setdefault(same, row.trial)) != row.trial:
                rows[index] = replace(row, set_aside=f"the same simulation as {first}")

    counted = [row for row in rows if not row.set_aside]
    groups = in_order(row.group for row in rows)
    blocks = Counter((row.task, row.block) for row in counted)
    once_each = len({(row.task, row.block, row.group) for row in counted}) == len(counted)
    paired = once_each and set(blocks.values()) == {len(groups)}
    if not paired:
        rows = [replace(row, block="") for row in rows]
    return Results(rows, groups, list(dict.fromkeys(r.task for r in rows)), METRICS[name], paired)


def _row(trial: LoggedTrial, group: str, block: str, metric: Metric) -> Row:
    score = trial.score
    return Row(
        trial=score.trial_id,
        group=group,
        task=score.task,
        value=score.duration_s if metric.name == "duration_s" else score.value,
        block=block,
        outcome=score.outcome,
        reason=score.reason,
        duration_s=score.duration_s,
        goals=score.reached,
        roughness_rad_s2=trial.digest.roughness_rad_s2,
        set_aside=score.set_aside,
        notes=score.notes + ("counts as zero, by the plan",) * score.counts_as_zero,
        logged=trial,
    )


def _check_poolable(rows: list[Row], set_up_may_differ: bool) -> None:
    """Within a task. Comparing folders is how one policy is compared across set-ups."""
    firsts: dict[tuple[str, ...], tuple[Path, conditions.Conditions]] = {}
    for row in rows:
        if row.set_aside or row.logged is None:
            continue
        header, log = row.logged.header, row.logged.score.log
        rules = conditions.task_conditions(header.task) | conditions.header_gains(header)
        set_up = conditions.set_up_conditions(header.arguments, header.rig)
        scopes = {(row.task, row.group * set_up_may_differ): set_up, (row.task,): rules}
        for scope, found in scopes.items():
            first_log, expected = firsts.setdefault(scope, (log, found))
            if difference := conditions.first_difference(expected, found):
                raise InputError(
                    f"{first_log} and {log} differ in {difference}; such trials are not pooled"
                )
