"""Turns a plan file into the trials that remain to be run."""

import secrets
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from eigendex_ros.config import find, validate
from eigendex_ros.errors import InputError
from eigendex_ros.policy.policy_file import Policy
from eigendex_ros.trials.log.reader import logs_under
from eigendex_ros.trials.planning.arguments import Arguments
from eigendex_ros.trials.planning.plan import HIDDEN, Plan, PlannedPolicy, PolicyName, Slot
from eigendex_ros.trials.planning.policy_store import store_policy
from eigendex_ros.trials.study import conditions
from eigendex_ros.trials.study.dextoolbench import check_grasp_box, find_pinned
from eigendex_ros.trials.study.experiment import Design, Experiment, TaskEntry, load_experiment
from eigendex_ros.trials.study.folder import STUDY_FILE, Key, StudyFolder, lock_study
from eigendex_ros.trials.study.progress import Progress, wait_for_writers
from eigendex_ros.trials.task import Task, Tool, ToolTask

_FIXED = "task trajectory policy trials seed time_limit_s tolerance_m tolerance_rad"
ResolveTask = Callable[[Arguments], Task]


def plan_study(
    name_or_path: str | Path,
    arguments: Arguments,
    resolve_task: ResolveTask,
    load_policy: Callable[[Path, Task], Policy],
    rig: dict[str, Any] | None = None,
) -> Plan:
    """Starts or resumes the study, and locks it. The plan has no slots if none remains."""
    if given := [name for name in _FIXED.split() if name in arguments.model_fields_set]:
        raise InputError(f"{given[0]}:= cannot be given with experiment:=; the plan file fixes it")
    if arguments.dry_run:
        raise InputError("dry_run:= cannot be given with experiment:=; it would use up trials")
    experiment, source = load_experiment(name_or_path)
    tasks = [
        _task(entry, experiment, source, arguments, resolve_task) for entry in experiment.tasks
    ]
    if len({task.name for task in tasks}) < len(tasks):
        raise InputError(f"{source}: two tasks have the same name; give each its own `name`")
    for task in tasks:  # Each policy is checked against each task.
        policies = [load_policy(path, task) for path in experiment.policies.values()]
    shared = _shared_conditions(policies, experiment, source, rig)
    shared |= conditions.set_up_conditions(arguments.model_dump(mode="json"), rig)
    fixed = tuple(conditions.task_conditions(task) | shared for task in tasks)
    names = tuple(
        PolicyName(name=name, sha256=policy.sha256, contract=policy.contract.name)
        for name, policy in zip(experiment.policies, policies, strict=True)
    )

    path = arguments.log_dir.absolute() / experiment.folder_name
    try:
        path.mkdir(parents=True, exist_ok=True)
        lock_study(path)
        wait_for_writers(path)
        folder = _resume(path, experiment, names, fixed)
        folder = folder or _start(path, experiment, names, tasks, fixed)
        for policy in policies:
            store_policy(path, policy)
        for draft in path.glob(".*.mcap.partial"):  # Left by a crash before its trial began.
            draft.unlink()
        progress = Progress(folder)
        progress.save_roll()
    except OSError as error:
        raise InputError(f"cannot write logs to {path}: {error.strerror}") from None
    return Plan(
        study=folder.study.id,
        arguments=arguments.model_copy(update={"log_dir": path}),
        tasks=tuple(tasks),
        policies=tuple(_planned(n, p, experiment) for n, p in zip(names, policies, strict=True)),
        slots=tuple(_slot(progress, number) for number in progress.remaining),
        rig=rig,
    )


def _task(
    entry: TaskEntry, plan: Experiment, source: Path, arguments: Arguments, resolve: ResolveTask
) -> Task:
    root, pinned = plan.dextoolbench, entry.dextoolbench
    trajectory = find_pinned(root, pinned.trajectory) if root and pinned else entry.trajectory
    path = find("tasks", entry.task, base=source.parent).absolute()
    task = resolve(arguments.model_copy(update={"task": str(path), "trajectory": trajectory}))
    if trajectory and not isinstance(task, ToolTask):
        raise InputError(f"{source}: {task.name} is a cube task, which takes no trajectory")
    given = {name.strip().lower(): value for name, value in (plan.rules | entry.rules).items()}
    rules = validate(type(task.rules), task.rules.model_dump() | given, f"{source}: rules")
    changes: dict[str, Any] = {"rules": rules, "name": entry.name or task.name}
    if root and pinned and isinstance(task, ToolTask):
        check_grasp_box(root, pinned)
        theirs = {"mesh": find_pinned(root, pinned.mesh), "grasp_box_m": pinned.grasp_box_m}
        changes["tool"] = validate(Tool, task.tool.model_dump() | theirs, source)
    return task.model_copy(update=changes)


def _shared_conditions(
    policies: Sequence[Policy], experiment: Experiment, source: Path, rig: dict[str, Any] | None
) -> conditions.Conditions:
    """The gains. Refuses policies that could not be pooled, or told apart by looking."""
    gains, looks = [], []
    for contract in (policy.contract for policy in policies):
        joints = [(name, joint.kp, joint.kd) for name, joint in contract.joints.items()]
        gains.append(conditions.gain_conditions(joints, rig))
        start = zip(contract.joint_names, contract.start_rad.round(3).tolist(), strict=True)
        looks.append({"rate_hz": contract.rate_hz} | {f"start of {n}": q for n, q in start})
    for number, (gain, look) in enumerate(zip(gains, looks, strict=True), 1):
        subject = f"{source}: policies 1 and {number} differ in"
        if difference := conditions.first_difference(gains[0], gain):
            raise InputError(f"{subject} {difference}; trials with unlike gains are not compared")
        if experiment.blind and (difference := conditions.first_difference(looks[0], look)):
            raise InputError(f"{subject} {difference}, which an operator sees; set `blind: false`")
    return gains[0]


def _start(
    path: Path,
    experiment: Experiment,
    policies: tuple[PolicyName, ...],
    tasks: Sequence[Task],
    fixed: tuple[conditions.Conditions, ...],
) -> StudyFolder:
    if logs_under(path):
        raise InputError(f"{path} holds logs but no {STUDY_FILE}; pass another log_dir")
    blocks, order = draw_schedule(experiment.design, len(fixed), [p.sha256 for p in policies])
    aliases = tuple((np.random.default_rng().permutation(len(policies)) + 1).tolist())
    return StudyFolder.create(
        path,
        Key(salt=secrets.token_hex(16), policies=policies, aliases=aliases, order=tuple(order)),
        id=secrets.token_hex(3),
        name=experiment.name,
        design=experiment.design,
        tasks=[task.name for task in tasks],
        policy_count=len(policies),
        conditions=fixed,
        blocks=blocks,
    )


def draw_schedule(
    design: Design, tasks: int, sha256s: Sequence[str]
) -> tuple[list[tuple[int, int]], list[int]]:
    """The blocks in running order, and each slot's policy: every policy once in each block.

    The policies' hashes join the seed, or all studies with one seed would share one order.
    """
    rng = np.random.default_rng([design.seed, *(int(sha256, 16) for sha256 in sha256s)])
    blocks = [(int(t), block) for block in range(design.trials) for t in rng.permutation(tasks)]
    if design.order == "by_task":
        blocks.sort()
    return blocks, [int(policy) for _ in blocks for policy in rng.permutation(len(sha256s))]


def _resume(
    path: Path,
    experiment: Experiment,
    policies: tuple[PolicyName, ...],
    fixed: tuple[conditions.Conditions, ...],
) -> StudyFolder | None:
    if not (path / STUDY_FILE).exists():
        return None
    folder = StudyFolder(path)
    study = folder.study
    pairs = [
        (study.design.model_dump(), experiment.design.model_dump()),
        ({"the number of tasks": len(study.tasks)}, {"the number of tasks": len(fixed)}),
        *zip(study.conditions, fixed, strict=False),
    ]
    differences = [conditions.first_difference(then, now) for then, now in pairs]
    differences.append("its policies" * (folder.key.policies != policies))
    if difference := next(filter(None, differences), ""):
        raise InputError(
            f"the study in {path} and this run differ in {difference}; undo the change to resume "
            "it, or start a new study with another log_dir or name"
        )
    return folder


def _planned(name: PolicyName, policy: Policy, design: Design) -> PlannedPolicy:
    shown = HIDDEN if design.blind else name
    contract = policy.contract.model_copy(update={"name": shown.contract})
    return PlannedPolicy(name=shown.name, sha256=policy.sha256, contract=contract)


def _slot(progress: Progress, number: int) -> Slot:
    study = progress.folder.study
    task, block = study.block_of(number)
    seed = study.design.seed + task * study.design.trials + block
    policy = progress.folder.key.order[number - 1]
    return Slot(task=task, policy=policy, seed=seed, study=progress.tag(number))
