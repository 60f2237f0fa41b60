"""The graph of a run as plain data. `eigendex run` and the launch files both start it."""

import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

from eigendex_ros.nodes.dds import loopback_environment
from eigendex_ros.trials.plan import Plan

REFEREE, POLICY, RECORDER, SIMULATOR = "referee", "policy", "recorder", "simulator"


@dataclass(frozen=True)
class NodeSpec:
    name: str
    arguments: list[str]  # For this Python interpreter.


@dataclass(frozen=True)
class Graph:
    namespace: str
    nodes: list[NodeSpec]
    remappings: list[tuple[str, str]]
    use_sim_time: bool
    environment: dict[str, str]
    plan_file: Path  # Whoever starts the graph removes this at the end.


def node_names(plan: Plan) -> list[str]:
    return [REFEREE, POLICY, RECORDER, SIMULATOR]


def namespace_of(plan: Plan) -> str:
    """A run's own, so that a rehearsal cannot reach a real rig and two runs cannot mix."""
    return f"/sim_{plan.run_id.rpartition('_')[2]}"


def describe_graph(plan: Plan) -> Graph:
    """The nodes must be started by this process, which they do not outlive."""
    with tempfile.NamedTemporaryFile(
        "wb", prefix="eigendex-", suffix=".json", delete=False
    ) as file:
        file.write(plan.model_dump_json().encode())
    namespace, shared = namespace_of(plan), [file.name, str(os.getpid())]
    return Graph(
        namespace=namespace,
        nodes=[
            NodeSpec(name, ["-m", "eigendex_ros.nodes.main", name, *shared])
            for name in node_names(plan)
        ],
        remappings=[(topic, namespace + topic) for topic in ("/clock", "/parameter_events")],
        use_sim_time=True,
        environment=loopback_environment()
        | {"MUJOCO_GL": "disable", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        plan_file=Path(file.name),
    )


def describe_exit(name: str, status: int) -> str | None:
    """The message for a node's exit; None if it ended well or has said why itself."""
    if status < 0:
        return f"the {name} node was killed by signal {-status}"
    return None if status in (0, 1, 2) else f"the {name} node exited with status {status}"
