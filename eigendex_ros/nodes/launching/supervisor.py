"""Starts a graph without the `launch` package, and leaves no process behind."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from eigendex_ros.errors import InputError
from eigendex_ros.nodes.launching.graph import Graph, NodeSpec
from eigendex_ros.nodes.main import STOP_SIGNALS

GRACE_S = 8.0  # For the nodes to end the trial and close its log.
_stops: list[int] = []


def require_ros() -> None:
    if find_spec("rclpy") is None:
        raise InputError("rclpy is missing; source a ROS 2 installation or install the `ros` extra")


@contextmanager
def catching_stops() -> Iterator[list[int]]:
    """Yields the list to which each stop signal is added. A nested use shares that list."""
    previous = {each: signal.signal(each, lambda n, _: _stops.append(n)) for each in STOP_SIGNALS}
    try:
        yield _stops
    finally:
        for each, handler in previous.items():
            signal.signal(each, handler)


def run_graph(graph: Graph, abandoned: Callable[[], bool] = bool) -> int:
    """Blocks until every node has gone, and returns the run's exit status."""
    with catching_stops() as stops:
        return _supervise(graph, lambda: bool(stops) or abandoned())


def _supervise(graph: Graph, stopped: Callable[[], bool]) -> int:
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
                if stopped() and -code in STOP_SIGNALS:
                    continue  # Stopped while Python was still starting.
                if code not in (0, 1, 2):  # With those, the node has said why itself.
                    how = f"was killed by signal {-code}" if code < 0 else f"exited with {code}"
                    print(f"eigendex: the {name} node {how}", file=sys.stderr)
                if name in required:
                    status = max(status, 2 if code == 2 else int(code != 0))
            if kill_at_s is None and (stopped() or required - running.keys()):
                kill_at_s = time.monotonic() + GRACE_S
                for process in running.values():
                    process.terminate()
    finally:
        for name, process in running.items():
            if kill_at_s:
                print(f"eigendex: the {name} node did not end, and was killed", file=sys.stderr)
            process.kill()
            process.wait()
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
