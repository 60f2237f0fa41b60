"""From a tick's deadline until both drivers have its command, beside a plain rclpy node.

The plain node takes the policy node's place in the same graph: the emulated iiwa and Sharpa, their
drivers, the referee and the recorder. A skipped tick counts, until the next command arrives.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.common import times
from benchmarks.tool_network import ToolNetwork
from eigendex_ros.errors import Fault
from eigendex_ros.trials.log.reader import find_logs, read_log

_SECONDS, _WARM_UP_S, _RATE_HZ = 20, 2, 60
_PERIOD_NS = 10**9 / _RATE_HZ
_STAMP_ERROR = 0.01  # Of a period: the plain node reads two clocks to find its deadline.
_GRAPH = (
    "robot:=emulated-sharpa-iiwa",
    "pose:=truth",
    "console:=false",
    "check_observation:=false",
)


def latencies_ms(kind: str, policy: Path, seconds: int = _SECONDS) -> np.ndarray:
    with tempfile.TemporaryDirectory() as folder:
        words = [f"policy:={policy}", f"log_dir:={folder}"]
        words.append(f"time_limit_s:={_WARM_UP_S + seconds + 0.5}")
        command = [sys.executable, "-m", "benchmarks.timed_graph", kind, *_GRAPH, *words]
        subprocess.run(command, stdout=sys.stderr, timeout=seconds + 180)
        log = read_log(*find_logs([Path(folder)]))
        if not log.end or log.end.outcome != "time_limit":
            raise Fault(f"the trial with the {kind} node ended early")
        start_ns = log.events[0].stamp_ns
        drivers = [np.load(path) - start_ns for path in Path(folder).glob("*.npy")]
    # Our deadlines count from the trial's start. The plain node's stamps are its deadlines.
    origin_ns = 0 if kind == "ours" else np.median(drivers[0][:, 0] % _PERIOD_NS)
    deadlines_ns = origin_ns + (_WARM_UP_S * _RATE_HZ + np.arange(seconds * _RATE_HZ)) * _PERIOD_NS
    received_ns = []
    for heard in drivers:
        stamps_ns, heard_ns = heard.T
        if not stamps_ns[0] < deadlines_ns[0] < deadlines_ns[-1] < stamps_ns[-1]:
            raise Fault(f"the {kind} node did not run for the whole trial; is the machine busy?")
        answers = np.searchsorted(stamps_ns, deadlines_ns - _STAMP_ERROR * _PERIOD_NS)
        received_ns.append(heard_ns[answers])
    return (np.max(received_ns, axis=0) - deadlines_ns) / 1e6


def measure() -> dict:
    """Also a plain node at our policy node's priority, and one that computes nothing."""
    with tempfile.TemporaryDirectory() as folder:
        policy = ToolNetwork().export(Path(folder))
        runs = [latencies_ms(kind, policy) for kind in ("ours", "plain", "prioritised", "empty")]
    ours_ms, peer_ms, prioritised_ms, empty_ms = np.quantile(runs, 0.99, axis=1)
    return times(
        ours_ms,
        peer_ms,
        "ms",
        median_ms=np.median(runs[0]),
        peer_median_ms=np.median(runs[1]),
        prioritised_peer_ms=prioritised_ms,
        empty_timer_ms=empty_ms,
    )
