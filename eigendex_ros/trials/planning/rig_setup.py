"""What a rig asks of a run: its arguments, its task and its policy."""

import numpy as np

from eigendex_ros.config import ASSETS, find
from eigendex_ros.errors import InputError
from eigendex_ros.geometry import quat_to_matrix
from eigendex_ros.hardware.rig import InputAge, Rig, load_rig
from eigendex_ros.shapes import Box
from eigendex_ros.sim.sensors import SensorSettings
from eigendex_ros.trials.planning.arguments import Arguments
from eigendex_ros.trials.planning.plan import Plan, Trial
from eigendex_ros.trials.steps.input_age import AgeLimits
from eigendex_ros.trials.task import Task, ToolTask


def rig_of(plan: Plan) -> Rig | None:
    """None in simulation."""
    return None if plan.rig is None else Rig.model_validate(plan.rig)


def age_limits(plan: Plan, trial: Trial) -> AgeLimits:
    settings = InputAge.model_validate(plan.rig["input_age"] if plan.rig else {})
    return AgeLimits(settings, trial.contract.rate_hz, plan.arguments.pose_delay_s)


def open_rig(arguments: Arguments) -> tuple[Rig | None, Arguments]:
    """The rig, and the arguments with the defaults that it implies. Raises InputError."""
    if arguments.robot.lower() == "sim":
        if arguments.pose == "external":
            raise InputError("pose:=external needs a rig file that has `external_pose`")
        return None, arguments
    rig, given = load_rig(arguments.robot), arguments.model_fields_set
    if noise := given & SensorSettings.model_fields.keys():
        raise InputError(f"{min(noise)} applies to robot:=sim, but robot is {arguments.robot}")
    if arguments.pose == "external" and (rig.emulated or not rig.external_pose):
        raise InputError(f"{rig.path}: pose:=external needs a real rig with `external_pose`")
    implied: dict[str, object] = {}
    if "hand" not in given and rig.robot in ("allegro", "leap"):
        implied["hand"] = rig.robot
    if not rig.emulated:
        if "autostart" in given and arguments.autostart:
            raise InputError("a real rig waits for its operator, so it takes no autostart:=true")
        if arguments.pose == "truth":
            raise InputError("pose:=truth needs a simulated world; use camera or external")
        implied["autostart"] = False
        if "pose" not in given and rig.external_pose and not rig.cameras:
            implied["pose"] = "external"
    arguments = arguments.model_copy(update=implied)
    if arguments.record_frames and arguments.pose != "camera":
        raise InputError(f"record_frames needs pose:=camera, but pose is {arguments.pose}")
    return rig, arguments


def no_markers(task: Task, rig: Rig) -> str:
    """The shipped marker layout describes the simulated cube, and nobody's printed one."""
    if rig.emulated or rig.markers or isinstance(task, ToolTask):
        return ""
    return f"{rig.path}: `markers` must name the cube's AprilCube config.json"


def fit_task(task: Task, rig: Rig, arguments: Arguments) -> Task:
    """The task on the rig's own table. Raises InputError."""
    if task.robot != rig.robot:
        raise InputError(f"{rig.path} has {rig.robot}, but task {task.name} is for {task.robot}")
    if rig.emulated:
        return task
    if arguments.pose == "camera" and not rig.cameras:
        raise InputError(f"{rig.path}: pose:=camera needs `cameras`, and the rig has none")
    if not isinstance(task, ToolTask):
        if arguments.pose == "camera" and (missing := no_markers(task, rig)):
            raise InputError(missing)
        return task
    if find("tasks", arguments.task or "hammering").is_relative_to(ASSETS):
        raise InputError(
            f"task {task.name} describes a simulated tool; a real rig needs task:=FILE.yaml "
            "with your own tool's shape and grasp box"
        )
    assert rig.table
    corners_m = (rig.table.corners_m() - rig.base.position_m) @ quat_to_matrix(rig.base.pose[3:])
    center_m, size_m = corners_m.mean(axis=0).tolist(), np.ptp(corners_m, axis=0).tolist()
    table = Box(name="table", center_m=center_m, size_m=size_m, rgb=task.table.rgb)
    return task.model_copy(update={"table": table})
