"""A Ray cluster of two nodes, in namespaces of its own, and a job that fails on purpose.

Its network has loopback alone, and its nodes cannot see the folder that holds the user's files.
"""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from eigendex_ros.errors import InputError

UNSHARE = ["unshare", "--user", "--map-root-user", "--net", "--mount"]
ISOLATE = """set -e
ip link set lo up
mount -t tmpfs none "$0"
mount --bind /dev/null /etc/resolv.conf  # Or Ray would ask a name server for this host.
exec "$@"
"""
_NODES = """
import inspect, sys
from ray.cluster_utils import Cluster
has_tokens = "enable_token_auth" in inspect.signature(Cluster).parameters  # From Ray 2.61 on.
cluster = Cluster(enable_token_auth=False) if has_tokens else Cluster()
for _ in range(2):
    node = cluster.add_node(num_cpus=1, include_dashboard=False, no_monitor=True,
                            include_log_monitor=False, node_ip_address="127.0.0.1")
print(cluster.address, node.all_processes["raylet"][0].process.pid, flush=True)
sys.stdin.read()
"""


class RayLab:
    def __init__(self, hidden: Path) -> None:
        self.folder = hidden
        self._home = Path(tempfile.mkdtemp(prefix="ray"))  # Short, since it holds sockets.
        # Without this file the head asks three clouds' metadata services, even with statistics off.
        (self._home / "ray_bootstrap_config.yaml").write_text("{}")
        paths = [str(Path(__file__).parent), *os.getenv("PYTHONPATH", "").split(os.pathsep)]
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith("RAY_")} | {
            "HOME": str(self._home),
            "TMPDIR": str(self._home),
            "PYTHONPATH": os.pathsep.join(filter(None, paths)),
            "RAY_AUTH_MODE": "disabled",
        }
        quiet = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
        self._holder = subprocess.Popen(
            [*UNSHARE, "sh", "-c", ISOLATE, hidden, sys.executable, "-c", _NODES],
            env=self.environment | quiet,
            cwd=self._home,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.address, pid = self._holder.stdout.readline().split()
        self.second_node = psutil.Process(int(pid))

    def start(self, *words) -> subprocess.Popen:
        """Runs Python on the cluster's network, but with the user's files in view."""
        enter = ["nsenter", f"--target={self._holder.pid}", "--user", "--net"]
        return subprocess.Popen(
            [*enter, "--preserve-credentials", sys.executable, *map(str, words)],
            env=self.environment,
            cwd=self.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def close(self) -> None:
        if self._holder.poll() is None:
            kill_tree(psutil.Process(self._holder.pid))
            self._holder.communicate()
        shutil.rmtree(self._home, ignore_errors=True)


def kill_tree(process: psutil.Process) -> None:
    for each in [process, *process.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            each.kill()


@dataclass(frozen=True)
class Troubled:
    """Writes its number to a file, unless `troubles` says otherwise at its first attempt."""

    folder: Path
    marks: Path  # A folder that every worker sees.
    troubles: dict[int, str]

    def __call__(self, number, site):
        mark = self.marks / f"{number}.tried"
        trouble = None if mark.exists() else self.troubles.get(number)
        mark.touch()
        if trouble == "refuse":
            raise InputError("no such tool")
        if trouble == "wait":
            while not site.stopped():
                time.sleep(0.01)
            return None
        if trouble:
            os.kill(os.getpid(), signal.Signals[trouble])
            time.sleep(60)  # A stop takes a moment to reach this thread.
        site.path(self.folder / f"{number}.txt").write_text(str(number))
        return number
