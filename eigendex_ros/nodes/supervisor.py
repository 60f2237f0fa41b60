"""Starts a graph without the `launch` package, and leaves no process behind."""

import os
import signal
import subprocess
import sys
import time
from importlib.util import find_spec

from eigendex_ros.errors import InputError
from eigendex_ros.nodes.graph import Graph, NodeSpec, describe_exit
from eigendex_ros.nodes.main import STOP_SIGNALS

GRACE_S = 8.0  # For the nodes to end the trial and close its log.


def require_ros() -> None:
    if find_spec("rclpy") is None:
        raise InputError("rclpy is missing; source a ROS 2 installation or install the `ros` extra")


def run_graph(graph: Graph) -> int:
    """Blocks until every node has gone, and returns the run's exit status."""
    stops: list[int] = []
    previous = {each: signal.signal(each, lambda n, _: stops.append(n)) for each in STOP_SIGNALS}
    running: dict[str, subprocess.Popen[bytes]] = {}
    required = {node.name for node in graph.nodes if node.required}
    status, kill_at_s = 0, None
    try:
        for node in graph.nodes:
            running[node.name] = _start(graph, node)
        while running and (kill_at_s is None or time.monotonic() < kill_at_s):
            time.sleep(0.02)
            for name in [name for name, process in running.items() if process.poll() is not None]:
                code = running.pop(name).returncode
                if stops and -code in STOP_SIGNALS:
                    continue  # Stopped while Python was still starting.
                if message := describe_exit(name, code):
                    print(f"eigendex: {message}", file=sys.stderr)
                if name in required:
                    status = max(status, 2 if code == 2 else int(code != 0))
            if kill_at_s is None and (stops or required - running.keys()):
                kill_at_s = time.monotonic() + GRACE_S
                for process in running.values():
                    process.terminate()
    finally:
        for process in running.values():
            process.kill()
            process.wait()
        for each, handler in previous.items():
            signal.signal(each, handler)
    return max(status, int(bool(required & running.keys())))


def _start(graph: Graph, node: NodeSpec) -> "subprocess.Popen[bytes]":
    remappings = [("__ns", graph.namespace), ("__node", node.name), *graph.remappings]
    ros_arguments = ["--ros-args", "-p", f"use_sim_time:={str(graph.use_sim_time).lower()}"]
    for source, target in remappings:
        ros_arguments += ["-r", f"{source}:={target}"]
    return subprocess.Popen(
        [sys.executable, *node.arguments, *ros_arguments],
        env=os.environ | graph.environment,
        stdin=subprocess.DEVNULL,
    )
