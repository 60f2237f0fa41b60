"""A robot host and a camera host, for the link's tests and its benchmark."""

import json
import shutil
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from cli_runner import COMMAND, eigendex
from graph_runner import Run, Watched
from own_dds import LOOPBACK
from stepped_clock import SteppedClock
from two_machines import FAR, NEAR, TwoMachines

from eigendex_ros.nodes.core.protocol import decode_statuses
from eigendex_ros.trials.log.messages import DIAGNOSTICS, header_stamp_ns
from eigendex_ros.trials.log.reader import TrialLog, read_log

# Stamps each pose with its own machine's clock, and hides the true time of capture in x.
_TRACKER = """
import sys, time, numpy as np, rclpy
from geometry_msgs.msg import PoseStamped
from eigendex_ros.trials.log.messages import encode_pose
rclpy.init()
poses = rclpy.create_node("tracker").create_publisher(PoseStamped, "/tracker/pose", 1)
while True:
    pose = np.array(sys.argv[1:], float)
    pose[0], stamp_ns = round(pose[0], 3) + time.monotonic() % 1000 * 1e-6, time.time_ns()
    poses.publish(encode_pose(stamp_ns, pose))
    time.sleep(1 / 30)
"""


class Hosts(ExitStack):
    """The camera host's clock is `ahead_s` ahead of the robot host's."""

    def __init__(self, network: TwoMachines, ahead_s: int) -> None:
        super().__init__()
        self.network = self.enter_context(network)
        self.folder = Path(self.enter_context(TemporaryDirectory()))
        self.clock = SteppedClock(self.folder, ahead_s)

    def camera_host(self, robot_host: str = NEAR, **environment: str) -> Watched:
        """It cannot see `folder / "private"`, where the robot host keeps its files."""
        (self.folder / "private").mkdir(exist_ok=True)
        hide = f'mount -t tmpfs none "{self.folder}/private" && exec "$@"'
        words = ("camera-host", robot_host, "--log-dir", self.folder / "frames")
        server = Watched(
            *(shutil.which("unshare"), "--mount", "sh", "-c", hide, "-", *COMMAND, *words),
            before=self.network.far.enter,
            environment=self.clock.environment | environment,
        )
        try:
            server.expect("Waiting for runs")
        except AssertionError:
            server.__exit__()
            raise
        return server

    def tracker(self, pose: np.ndarray) -> Watched:
        environment = self.clock.environment | LOOPBACK  # Only its own host hears it.
        command = (sys.executable, "-c", _TRACKER, *pose)
        return Watched(*command, before=self.network.far.enter, environment=environment)

    def run(self, graph: str, *words: str) -> Run:
        logs = self.folder / "private" / f"logs-{time.monotonic_ns()}"
        return Run(graph, logs, "console:=false", *words, before=self.network.near.enter)

    def doctor(self, *words: str) -> dict[str, dict]:
        result = eigendex("doctor", *words, "--json", preexec_fn=self.network.near.enter)
        assert "Traceback" not in result.stderr, result.stderr
        return {check["name"]: check for check in json.loads(result.stdout)["checks"]}


TRACKED = {"camera_host": FAR, "external_pose": {"topic": "/tracker/pose", "frame": "robot"}}


def stamp_errors_s(log: TrialLog, pose: np.ndarray) -> np.ndarray:
    """For each policy step, its pose's logged time of capture minus the true one."""
    steps = log.policy
    logged_s = steps["stamp"] @ [1, 1e-9] - steps["pose_age_s"] - (time.time() - time.monotonic())
    true_s = (steps["object_pose"][:, 0] - round(pose[0], 3)) * 1e6
    return (logged_s - true_s + 500) % 1000 - 500


def reports(log: Path, node: str) -> list[tuple[float, dict]]:
    """Each of a node's logged heartbeats: its time, and its values."""
    return [
        (header_stamp_ns(data) / 1e9, status.values)
        for data in read_log(log, [DIAGNOSTICS]).raw.messages[DIAGNOSTICS.name]
        for status in decode_statuses(data, DIAGNOSTICS.decode(data).status[0].hardware_id)
        if status.node == node
    ]
