"""Turns arguments into a plan, and refuses whatever would fail later."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

from eigendex_ros.config import ASSETS, validate
from eigendex_ros.errors import InputError
from eigendex_ros.hardware.checks import check_rig
from eigendex_ros.hardware.device import Check
from eigendex_ros.hardware.rig import Rig
from eigendex_ros.policy.action import ActionRule
from eigendex_ros.policy.inputs import checked_box_m
from eigendex_ros.policy.policy_file import Policy, load_policy
from eigendex_ros.robot import OwnHand
from eigendex_ros.trials.planning.arguments import Arguments, parse_arguments
from eigendex_ros.trials.planning.plan import Plan, PlannedPolicy, Slot
from eigendex_ros.trials.planning.policy_store import store_policy
from eigendex_ros.trials.planning.reach import check_reach
from eigendex_ros.trials.planning.rig_setup import fit_task, open_rig
from eigendex_ros.trials.task import Task, ToolTask, load_task
from eigendex_ros.trials.trajectory import load_trajectory

_SHIPPED_POLICIES = {"iiwa14-sharpa": "tool.onnx", "allegro": "cube-allegro.onnx"}


def make_plan(graph: str, values: Mapping[str, str]) -> Plan:
    """Raises InputError before writing anything; then readies the log folder."""
    rig, arguments = open_rig(parse_arguments(graph, values))
    arguments = arguments.model_copy(update={"log_dir": arguments.log_dir.absolute()})
    if arguments.experiment:
        return _study_plan(graph, arguments, rig)
    if rig and not rig.emulated and not arguments.policy:
        raise InputError("a real rig runs no policy by default; pass policy:=FILE.onnx")
    task = resolve_task(graph, arguments, rig)
    policy = load_fitting_policy(arguments.policy or _shipped_policy(task), task, rig)
    store_policy(arguments.log_dir, policy)
    return Plan(
        arguments=arguments,
        tasks=(task,),
        policies=(
            PlannedPolicy(name=policy.path.stem, sha256=policy.sha256, contract=policy.contract),
        ),
        slots=tuple(Slot(seed=arguments.seed + index) for index in range(arguments.trials)),
        rig=rig.model_dump(mode="json") if rig else None,
    )


def _study_plan(graph: str, arguments: Arguments, rig: Rig | None) -> Plan:
    from eigendex_ros.trials.study.schedule import plan_study  # Most runs are not studies.

    scenes = set()

    def load(path: Path, task: Task) -> Policy:
        scenes.add((task.body, task.furniture))
        if rig and rig.emulated and len(scenes) > 1:
            raise InputError("an emulated rig holds one object and scene; this study has several")
        return load_fitting_policy(path, task, rig)

    resolved = rig.model_dump(mode="json") if rig else None
    task_for = partial(resolve_task, graph, rig=rig)
    return plan_study(str(arguments.experiment), arguments, task_for, load, resolved)


def resolve_task(graph: str, arguments: Arguments, rig: Rig | None = None) -> Task:
    """The task with the arguments' trajectory and rules in place of its own."""
    name = arguments.task or ("hammering" if graph == "tool_task" else f"cube-{arguments.hand}")
    task = load_task(name)
    if not graph.startswith(task.kind):
        raise InputError(f"task {name} is a {task.kind} task, which {graph} cannot run")
    if "hand" in arguments.model_fields_set and task.robot != arguments.hand:
        raise InputError(f"task {name} is for {task.robot}, but hand is {arguments.hand}")
    given = arguments.model_dump(
        include={"time_limit_s", "tolerance_m", "tolerance_rad"}, exclude_none=True
    )
    rules = validate(type(task.rules), task.rules.model_dump() | given, "arguments")
    task = task.model_copy(update={"rules": rules})
    if rig:
        task = fit_task(task, rig, arguments)
    if isinstance(task, ToolTask):
        if arguments.trajectory:
            task = task.model_copy(update={"trajectory": load_trajectory(arguments.trajectory)})
        check_reach(task, arguments.trajectory or name)
    return task


def load_fitting_policy(path: Path, task: Task, rig: Rig | None) -> Policy:
    policy = load_policy(path, split=False)
    check_fit(policy, task)
    if rig and (failed := [check for check in check_policy_on_rig(policy, rig) if not check.ok]):
        raise InputError(f"{path} does not fit {rig.path}: {failed[0].name}: {failed[0].detail}")
    return policy


def check_policy_on_rig(policy: Policy, rig: Rig) -> list[Check]:
    allowed = rig.emulated or not policy.metadata.simulation_only
    detail = "allowed on this rig" if allowed else "it is simulation-only, and this is a real rig"
    return [Check("policy", allowed, detail), *check_rig(rig, policy.contract)]


def check_fit(policy: Policy, task: Task) -> None:
    contract = policy.contract
    if (contract.task, contract.robot) != (task.kind, task.robot):
        hint = f"; pass hand:={contract.robot}" if contract.task == task.kind == "cube" else ""
        if isinstance(contract.robot, OwnHand):
            hint = "; pass task:=FILE with the hand file that the policy was made with"
        raise InputError(
            f"{policy.path} is a {contract.task} policy for {contract.robot}, but {task.name} is a "
            f"{task.kind} task on {task.robot}{hint}"
        )
    checked_box_m(policy, task.tool.grasp_box_m if isinstance(task, ToolTask) else None)
    ActionRule(contract).check_start(contract.start_rad)


def _shipped_policy(task: Task) -> Path:
    path = ASSETS / "models" / _SHIPPED_POLICIES.get(task.robot, "none")
    if not path.is_file():
        raise InputError(f"no policy is shipped for {task.robot}; pass policy:=FILE.onnx")
    return path
