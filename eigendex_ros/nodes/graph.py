"""The graph of a run as plain data. `eigendex run` and the launch files both start it."""

import os
import secrets
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from eigendex_ros.config import Settings
from eigendex_ros.nodes.dds import dds_environment
from eigendex_ros.trials.plan import Plan
from eigendex_ros.trials.rig_setup import rig_of

REFEREE, POLICY, RECORDER, POSE = "referee", "policy", "recorder", "pose"
SIMULATOR, EMULATOR, DOCTOR, DRIVER_PREFIX = "simulator", "emulator", "doctor", "driver_"
CONSOLE = "console"
DOCTOR_REPORT = "checks.json"  # In the job's folder.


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

    def close(self) -> None:
        """Whoever starts the graph calls this once its nodes have gone."""
        shutil.rmtree(self.folder, ignore_errors=True)


def device_nodes(plan: Plan) -> list[str]:
    """The nodes that stand for the robot and its cameras."""
    rig, pose = rig_of(plan), [POSE] * (plan.arguments.pose != "truth")
    if rig is None:
        return [*pose, SIMULATOR]
    return [*pose, *[EMULATOR] * rig.emulated, *(DRIVER_PREFIX + name for name in rig.devices)]


def describe_graph(
    plan: Plan, leader: str = REFEREE, others: tuple[str, ...] = (POLICY, RECORDER)
) -> Graph:
    """The nodes must be started by this process, which they do not outlive."""
    rig, folder = rig_of(plan), Path(tempfile.mkdtemp(prefix="eigendex-"))
    followers = (*device_nodes(plan), *others)
    job = Job(
        plan=plan, leader=leader, followers=followers, launcher_pid=os.getpid(), folder=folder
    )
    (job_file := folder / "job.json").write_bytes(job.model_dump_json().encode())

    # A run's own, so that a rehearsal cannot reach a real rig and two runs cannot mix.
    kind = "sim" if rig is None else "emulated" if rig.emulated else "rig"
    namespace = f"/{kind}_{secrets.token_hex(3)}"
    required = (*followers, leader)
    optional = [CONSOLE] * (plan.arguments.console and leader == REFEREE)
    return Graph(
        namespace=namespace,
        nodes=[
            NodeSpec(name, ["-m", "eigendex_ros.nodes.main", name, str(job_file)], name in required)
            for name in (*required, *optional)
        ],
        remappings=[(topic, namespace + topic) for topic in ("/clock", "/parameter_events")],
        use_sim_time=rig is None,
        environment=dds_environment(rig.hosts if rig else ())
        | {"MUJOCO_GL": "disable", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        folder=folder,
    )


def describe_exit(name: str, status: int) -> str | None:
    """The message for a node's exit; None if it ended well or has said why itself."""
    if status < 0:
        return f"the {name} node was killed by signal {-status}"
    return None if status in (0, 1, 2) else f"the {name} node exited with status {status}"
