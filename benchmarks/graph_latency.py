"""From a tick's deadline until a subscriber has the command, beside a plain rclpy node.

Both run with the emulated iiwa and Sharpa, their drivers, the referee and the recorder around them.
For the peer that graph has the shipped small policy, and the peer's commands go to no driver.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
from sensor_msgs.msg import JointState

from benchmarks.common import times
from benchmarks.tool_network import ToolNetwork
from eigendex_ros.errors import Fault
from eigendex_ros.nodes.dds import dds_environment
from eigendex_ros.nodes.standalone import spinning_node
from eigendex_ros.trials.log.messages import header_stamp_ns

_TICKS, _WARM_UP_TICKS, _PERIOD_NS = 1200, 120, 10**9 / 60


@contextmanager
def _process(*words: object) -> Iterator[subprocess.Popen]:
    command, environment = [sys.executable, "-m", *map(str, words)], os.environ | dds_environment()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            yield process
        finally:
            process.terminate()
            process.communicate(timeout=20)


def _latencies_ms(topic: str) -> np.ndarray:
    heard: list[tuple[int, int]] = []

    def hear(data: bytes) -> None:
        heard.append((time.time_ns(), header_stamp_ns(data)))

    with spinning_node("probe") as node:
        node.create_subscription(JointState, topic, hear, 10, raw=True)
        deadline_s = time.monotonic() + 60
        while len(heard) < _WARM_UP_TICKS + _TICKS:
            if time.monotonic() > deadline_s:
                raise Fault(f"too few commands on {topic}; is the machine busy?")
            time.sleep(0.2)
    received_ns, woke_ns = (np.array(heard[_WARM_UP_TICKS:]) - heard[0][1]).T
    # A timer wakes at or after its deadline, so the earliest wakes show where the deadlines lie.
    typical = np.angle(np.exp(2j * np.pi * woke_ns / _PERIOD_NS).mean()) / (2 * np.pi)
    late_ns = (woke_ns - (typical - 0.1) * _PERIOD_NS) % _PERIOD_NS
    return (late_ns - np.quantile(late_ns, 0.01) + received_ns - woke_ns) / 1e6


def _beside_graph(folder: str, policy: Path | None, peer: str = "") -> np.ndarray:
    words = ["robot:=emulated-sharpa-iiwa", "pose:=truth", "console:=false", f"log_dir:={folder}"]
    words += [f"policy:={policy}"] if policy else []
    with ExitStack() as running:
        graph = running.enter_context(_process("eigendex_ros", "run", "tool_task", *words))
        if not (found := re.search(r"under (/\w+)", graph.stdout.readline())):
            raise Fault("the graph did not start")
        if peer:
            running.enter_context(_process("benchmarks.plain_node", found[1], peer))
        return _latencies_ms(f"{found[1]}/{'plain' if peer else 'joint'}_commands")


def measure() -> dict:
    with tempfile.TemporaryDirectory() as folder:
        ours = _beside_graph(folder, ToolNetwork().export(Path(folder)))
        peer, empty = (_beside_graph(folder, None, kind) for kind in ("network", "empty"))
    ours_ms, peer_ms, empty_ms = (np.quantile(each, 0.99) for each in (ours, peer, empty))
    medians = {"median_ms": np.median(ours), "peer_median_ms": np.median(peer)}
    return times(ours_ms, peer_ms, "ms", empty_timer_ms=empty_ms, **medians)
