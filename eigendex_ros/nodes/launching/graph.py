"""The graph of a run as plain data. `eigendex run` and the launch files both start it."""

import os
import secrets
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from eigendex_ros.config import Settings
from eigendex_ros.nodes.launching.dds import dds_environment
from eigendex_ros.nodes.launching.run_folder import run_folder
from eigendex_ros.trials.planning.plan import Plan
from eigendex_ros.trials.planning.rig_setup import rig_of

REFEREE, POLICY, RECORDER, POSE = "referee", "policy", "recorder", "pose"
SIMULATOR, EMULATOR, DOCTOR, DRIVER_PREFIX = "simulator", "emulator", "doctor", "driver_"
CONSOLE = "console"
LINK, REMOTE = "link", "remote"  # The two ends of the link to a camera host.
DOCTOR_REPORT, ERROR_SUFFIX = "checks.json", ".error"  # In the job's folder.


class Job(Settings):
    """What every node of a graph reads at its start."""

    plan: Plan
    leader: str  # The node that announces the stages.
    followers: tuple[str, ...]  # The nodes that it waits for.
    launcher_pid: int
    folder: Path  # Private to the run; emulated devices appear here.


@dataclass(frozen=True)
class NodeSpec:
    name: str
    arguments: list[str]  # For this Python interpreter.
    required: bool  # Its exit ends the run.


@dataclass(frozen=True)
class Graph:
    namespace: str
    nodes: list[NodeSpec]
    remappings: list[tuple[str, str]]
    use_sim_time: bool
    environment: dict[str, str]
    folder: Path
    close: Callable[[], None]  # Whoever starts the graph calls this once its nodes have gone.

    def errors(self) -> str:
        """What the nodes that gave up have said."""
        return "; ".join(path.read_text() for path in sorted(self.folder.glob(f"*{ERROR_SUFFIX}")))


def camera_host_of(plan: Plan) -> str | None:
    """The other machine that runs this plan's pose node, if there is one."""
    rig = rig_of(plan)
    return rig.camera_host if rig and plan.arguments.pose != "truth" else None


def device_nodes(plan: Plan) -> list[str]:
    """The nodes that stand for the robot and its cameras."""
    rig, pose = rig_of(plan), [POSE] * (plan.arguments.pose != "truth")
    if rig is None:
        return [*pose, SIMULATOR]
    link = [LINK] * bool(camera_host_of(plan))
    drivers = (DRIVER_PREFIX + name for name in rig.devices)
    return [*link, *pose, *[EMULATOR] * rig.emulated, *drivers]


def describe_graph(
    plan: Plan, leader: str = REFEREE, others: tuple[str, ...] = (POLICY, RECORDER)
) -> Graph:
    """The nodes must be started by this process, which they do not outlive."""
    rig, followers = rig_of(plan), (*device_nodes(plan), *others)
    hosts, names = [*rig.hosts] if rig else [], [*followers, leader]
    if camera_host := camera_host_of(plan):
        hosts.append(camera_host)
        names.remove(POSE)
    names += [CONSOLE] * (plan.arguments.console and leader == REFEREE)
    # A run's own, so that a rehearsal cannot reach a real rig and two runs cannot mix.
    kind = "sim" if rig is None else "emulated" if rig.emulated else "rig"
    return describe_nodes(names, plan, leader, followers, f"/{kind}_{secrets.token_hex(3)}", hosts)


def describe_nodes(
    names: Sequence[str],
    plan: Plan,
    leader: str,
    followers: tuple[str, ...],
    namespace: str,
    hosts: Sequence[str],
) -> Graph:
    """The part of a graph that runs on this machine."""
    with ExitStack() as resources:
        folder = resources.enter_context(run_folder())
        job = Job(
            plan=plan, leader=leader, followers=followers, launcher_pid=os.getpid(), folder=folder
        )
        (job_file := folder / "job.json").write_bytes(job.model_dump_json().encode())
        return Graph(
            namespace=namespace,
            nodes=[
                NodeSpec(n, ["-m", "eigendex_ros.nodes.main", n, str(job_file)], n != CONSOLE)
                for n in names
            ],
            remappings=[(topic, namespace + topic) for topic in ("/clock", "/parameter_events")],
            use_sim_time=plan.rig is None,
            environment=dds_environment(hosts, folder)
            | {"MUJOCO_GL": "disable", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
            folder=folder,
            close=resources.pop_all().close,
        )
