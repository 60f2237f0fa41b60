"""Checks a rig, and a policy against it, by starting its graph with every command withheld."""

import json
from collections.abc import Mapping
from contextlib import closing

from eigendex_ros.errors import EigendexError, InputError, unknown
from eigendex_ros.hardware.device import Check
from eigendex_ros.hardware.rig import Rig
from eigendex_ros.nodes.launching.graph import DOCTOR, DOCTOR_REPORT, POLICY, describe_graph
from eigendex_ros.nodes.launching.run_folder import run_folder
from eigendex_ros.nodes.launching.supervisor import require_ros, run_graph
from eigendex_ros.nodes.link.session import call_camera_host
from eigendex_ros.policy.contract import preset_for
from eigendex_ros.policy.policy_file import Policy, load_policy
from eigendex_ros.trials.planning.arguments import Arguments, parse_arguments
from eigendex_ros.trials.planning.plan import Plan, PlannedPolicy, Slot
from eigendex_ros.trials.planning.planner import check_fit, check_policy_on_rig, resolve_task
from eigendex_ros.trials.planning.policy_store import store_policy
from eigendex_ros.trials.planning.rig_setup import no_markers, open_rig
from eigendex_ros.trials.task import load_task, task_for

_ARGUMENTS = ("robot", "policy", "task", "pose")


def examine(values: Mapping[str, str]) -> list[Check]:
    """Raises InputError only for arguments and files that cannot be read."""
    for name in values.keys() - set(_ARGUMENTS):
        raise unknown("argument of doctor", name, _ARGUMENTS)
    rig, arguments = open_rig(parse_arguments("tool_task", values))
    policy = load_policy(arguments.policy, split=False) if arguments.policy else None
    checks = [Check("policy file", True, "it passes its own test vectors")] if policy else []
    if rig and policy:
        checks += check_policy_on_rig(policy, rig)
    try:
        require_ros()
    except InputError as error:
        return [*checks, Check("ROS", False, str(error))]
    if policy and rig and policy.contract.robot != rig.robot:
        policy = None
    with run_folder() as folder:
        arguments = arguments.model_copy(update={"dry_run": True, "log_dir": folder})
        return checks + _run(rig, arguments, policy)


def _no_pose_source(rig: Rig, arguments: Arguments) -> Check | None:
    """Found out first, so that the devices are still checked."""
    if not rig.emulated and arguments.pose == "camera" and not rig.cameras:
        return Check("pose", False, "the rig has neither `cameras` nor `external_pose`")
    if rig.camera_host and arguments.pose != "truth":
        try:
            call_camera_host(rig.camera_host).close()
        except EigendexError as error:
            return Check("link", False, str(error))
    return None


def _run(rig: Rig | None, arguments: Arguments, policy: Policy | None) -> list[Check]:
    robot = rig.robot if rig else policy.contract.robot if policy else "iiwa14-sharpa"
    contract = policy.contract if policy else preset_for(robot)
    task, checks = load_task(arguments.task or task_for(robot)), []
    if rig and (missing_source := _no_pose_source(rig, arguments)):
        checks.append(missing_source)
        arguments = arguments.model_copy(update={"pose": "truth"})  # So that no pose node starts.
    observe = bool(policy and rig and not checks)
    if rig and arguments.pose == "camera" and not observe and (missing := no_markers(task, rig)):
        checks.append(Check("markers", False, missing))
    if policy and observe:
        try:
            graph = "tool_task" if contract.task == "tool" else "cube_reorientation"
            task = resolve_task(graph, arguments, rig)
            check_fit(policy, task)
            store_policy(arguments.log_dir, policy)
        except InputError as error:
            checks.append(Check("task", False, str(error)))
            observe = False

    planned = PlannedPolicy(name="", sha256=policy.sha256 if policy else "", contract=contract)
    plan = Plan(
        arguments=arguments,
        tasks=(task,),
        policies=(planned,),
        slots=(Slot(seed=0),),
        rig=rig.model_dump(mode="json") if rig else None,
    )
    with closing(describe_graph(plan, DOCTOR, (POLICY,) * observe)) as described:
        run_graph(described)
        if not (report := described.folder / DOCTOR_REPORT).exists():
            return [*checks, Check("graph", False, described.errors() or "a node died")]
        return checks + [Check(**check) for check in json.loads(report.read_text())]
