"""Starts `eigendex run`, and watches it from outside."""

import os
import queue
import re
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress

import psutil
from cli_runner import COMMAND
from own_dds import LOOPBACK

from eigendex_ros.trials.analysis.score import score_paths

_CALL = """
import sys, rclpy
from std_srvs.srv import Trigger
rclpy.init()
node = rclpy.create_node("caller")
client = node.create_client(Trigger, sys.argv[1])
assert client.wait_for_service(30)
reply = client.call_async(Trigger.Request())
rclpy.spin_until_future_complete(node, reply, timeout_sec=30)
print(reply.result().success, reply.result().message)
"""


def ros_script(source: str, *words: str, before=None) -> str:
    """Runs another ROS program on this machine, and returns what it printed."""
    result = subprocess.run(
        [sys.executable, "-c", source, *words],
        env=os.environ | LOOPBACK,
        capture_output=True,
        text=True,
        timeout=90,
        preexec_fn=before,
    )
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


class Watched:
    """A context manager, which kills whatever the test leaves running."""

    def __init__(self, *command, before=lambda: None, environment=None):
        self.output, self._lines = "", queue.Queue()
        self.process = subprocess.Popen(
            list(map(str, command)),
            env=os.environ | (environment or {}),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            preexec_fn=lambda: (os.setpgrp(), before()),
        )
        threading.Thread(target=self._read, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.signal_all(signal.SIGKILL)
        self.process.wait(10)

    def _read(self):
        for line in self.process.stdout:
            self._lines.put(line)
        self._lines.put(None)

    def expect(self, pattern, timeout_s=90):
        """Reads on until a line matches; with None, until every process has closed the pipe."""
        deadline_s = time.monotonic() + timeout_s
        with suppress(queue.Empty):
            while line := self._lines.get(timeout=max(0, deadline_s - time.monotonic())):
                self.output += line
                if pattern and (match := re.search(pattern, line)):
                    return match
            if pattern is None:
                return None
        raise AssertionError(f"never saw {pattern!r} in:\n{self.output}")

    def finish(self, timeout_s=120) -> int:
        self.expect(None, timeout_s)
        assert "Traceback" not in self.output, self.output
        return self.process.wait(10)

    def nodes(self) -> dict[str, psutil.Process]:
        children = psutil.Process(self.process.pid).children()
        return {child.cmdline()[3]: child for child in children}

    def signal_all(self, number):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, number)


class Run(Watched):
    def __init__(self, graph, log_dir, *words, **options):
        super().__init__(*COMMAND, "run", graph, f"log_dir:={log_dir}", *words, **options)
        self.log_dir = log_dir

    @property
    def namespace(self):
        pattern = r"under (/\w+)"
        return (re.search(pattern, self.output) or self.expect(pattern))[1]

    def call(self, request, before=None) -> str:
        return ros_script(_CALL, f"{self.namespace}/trial/{request}", before=before)

    def scores(self):
        return score_paths([self.log_dir])


def gone(processes) -> bool:
    """A process that has lost its parent may stay a zombie until the system collects it."""
    alive = psutil.wait_procs(list(processes), timeout=3)[1]
    return all(process.status() == psutil.STATUS_ZOMBIE for process in alive)
