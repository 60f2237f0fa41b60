"""A lab for the graph's tests and benchmarks: emulated devices behind a rig that counts as real."""

import json
import re
import shutil
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml
from cli_runner import eigendex
from graph_runner import Run
from policies import random_policy
from std_srvs.srv import Trigger

from eigendex_ros.config import ASSETS, validate
from eigendex_ros.hardware.rig import Rig
from eigendex_ros.nodes.core import qos
from eigendex_ros.nodes.core.base import message_class
from eigendex_ros.nodes.core.protocol import Status, decode_statuses
from eigendex_ros.nodes.devices.bench_rig import bench_rig
from eigendex_ros.policy.contract import preset_for
from eigendex_ros.samples import PoseSample
from eigendex_ros.trials.log import messages
from eigendex_ros.trials.log.reader import TrialLog, read_log
from eigendex_ros.trials.task import ToolTask, load_task

_TASKS = {"leap": "cube-leap", "allegro": "cube-allegro", "iiwa14-sharpa": "brushing"}
_POLICIES = TemporaryDirectory()


def until(condition: Callable[[], object], what: Callable[[], str] = str, timeout_s: float = 40):
    deadline_s = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline_s, f"timed out\n{what()}"
        time.sleep(0.01)
    return value


def merged(base: dict, changes: dict) -> dict:
    result = dict(base)
    for key, value in changes.items():
        nested = isinstance(value, dict) and isinstance(base.get(key), dict)
        result[key] = merged(base[key], value) if nested else value
    return result


def shipped_rig(name: str) -> dict:
    return yaml.safe_load((ASSETS / "config" / "rigs" / f"emulated-{name}.yaml").read_text())


def patient_rig(name: str) -> dict:
    """A shipped rig, with wall-clock limits that a busy machine will not trip."""
    rig = shipped_rig(name)
    ages = {"joint_periods": 30, "pose_s": 2, "fault_after_s": 10, "slow_for_s": 60}
    limits = {"state_age_s": 1, "late_s": 1, "give_up_s": 10}
    hand = {} if name == "sharpa-iiwa" else {"watchdog_s": 1}
    return merged(rig, {"input_age": ages, "limits": limits, "devices": {"hand": hand}})


@cache
def restless_policy(robot: str) -> Path:
    """It keeps the joints moving, gently enough to stay inside the guard's limits."""
    gain = 0.3 if robot == "iiwa14-sharpa" else 0.1
    return random_policy(Path(_POLICIES.name) / f"{robot}.onnx", preset_for(robot), gain=gain)


class Lab(ExitStack):
    """Its tracker sees the object at its start, whatever the hand does."""

    def __init__(self, rig: dict) -> None:
        super().__init__()
        self.callback(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(0.0005)  # The emulators share this interpreter.
        self.folder = Path(self.enter_context(TemporaryDirectory()))
        self.rig = validate(Rig, rig, "rig")
        self.task = load_task(_TASKS[self.rig.robot])
        self.bench = self.enter_context(bench_rig(self.rig, self.task, self.folder))
        self.host, self.node = self.bench.host, self.bench.node
        self.policy, self._files = restless_policy(self.rig.robot), 0
        self.graph, self.words = "cube_reorientation", []
        if isinstance(self.task, ToolTask):
            for suffix in ("json", "yaml"):
                own = shutil.copy(ASSETS / "config" / "tasks" / f"brushing.{suffix}", self.folder)
            self.graph, self.words = "tool_task", [f"task:={own}"]
        self.track()

    def track(self, seen=lambda: True, late_s=0.0, pose=None) -> None:
        def tracker():
            stamp_ns = time.time_ns() - round(late_s * 1e9)
            where = self.bench.start_pose if pose is None else pose
            return PoseSample(stamp_ns, where) if seen() else None

        self.bench.tracker = tracker

    def rig_file(self, **changes) -> Path:
        self._files += 1
        path = self.folder / f"rig-{self._files}.yaml"
        rig = merged(yaml.safe_load(self.bench.rig_file.read_text()), changes)
        path.write_text(yaml.safe_dump(rig, sort_keys=False))
        return path

    def run(
        self, *words, before=lambda: None, log_dir=None, environment=None, **changes
    ) -> "RigRun":
        """`changes` are made to the rig file."""
        rig = self.rig_file(**changes)
        words = (f"robot:={rig}", f"policy:={self.policy}", "console:=false", *self.words, *words)
        log_dir = log_dir or rig.with_suffix("")
        return RigRun(self, self.graph, log_dir, *words, before=before, environment=environment)

    def doctor(self, *words, **changes) -> dict[str, str]:
        """The failed checks."""
        return failed_checks(f"robot:={self.rig_file(**changes)}", *words)

    def safe(self) -> bool:
        return all(safety.safe for safety in self.host.safety().values())

    def never_driven(self) -> bool:
        return all(s.safe and s.since_s is None for s in self.host.safety().values())

    def displace(self, device: str, by_rad) -> None:
        with self.host.lock:
            joints = self.host.devices[device].joints
            joints.displace(joints.q_rad + by_rad)


def failed_checks(*words) -> dict[str, str]:
    result = eigendex("doctor", *words, "--json")
    checks = json.loads(result.stdout)["checks"]
    failed = {check["name"]: check["detail"] for check in checks if not check["ok"]}
    assert checks and result.returncode == bool(failed), result.stderr
    assert "Traceback" not in result.stderr, result.stderr
    return failed


class RigRun(Run):
    """A run, and an operator who reads its diagnostics and calls its services."""

    def __init__(self, lab: Lab, *arguments, **options) -> None:
        super().__init__(*arguments, **options)
        self._node, self._clients = lab.node, {}
        self.statuses: dict[str, Status] = {}
        self.commands_ns: list[int] = []
        self.history: list[tuple[int, Status]] = []

    def __enter__(self) -> "RigRun":
        try:
            self.expect("Topics and services are under")
        except AssertionError:
            self.__exit__()
            raise
        for topic, callback in (
            (messages.DIAGNOSTICS, self._on_diagnostics),
            (messages.JOINT_COMMANDS, self._on_command),
        ):
            kind, name = message_class(topic.type), f"{self.namespace}/{topic.name}"
            self._node.create_subscription(kind, name, callback, qos.LIVE, raw=True)
        for request in ("start", "stop"):  # Found now, so that these are quick.
            self._client(request)
        return self

    def _on_command(self, data: bytes) -> None:
        self.commands_ns.append(messages.header_stamp_ns(data))

    def _on_diagnostics(self, data: bytes) -> None:
        run_id = messages.DIAGNOSTICS.decode(data).status[0].hardware_id
        for status in decode_statuses(data, run_id):
            self.statuses[status.node] = status
            self.history.append((messages.header_stamp_ns(data), status))

    def _client(self, request: str):
        if request not in self._clients:
            name = f"{self.namespace}/trial/{request}"
            self._clients[request] = self._node.create_client(Trigger, name)
        return self._clients[request]

    def wait(self, condition: Callable[[], object]):
        return until(condition, self.describe)

    def describe(self) -> str:
        return f"{self.output}{''.join(filter(None, self._lines.queue))}{self.statuses}"

    def value(self, node: str, key: str):
        return self.statuses[node].values.get(key) if node in self.statuses else None

    def phase(self) -> str:
        return self.statuses["referee"].stage.split()[0] if "referee" in self.statuses else ""

    def offered(self) -> set[str]:
        """Waits for a question."""
        return self.wait(lambda: set(self.value("referee", "requests") or ()) - {"stop"})

    def request(self, request: str):
        client = self._client(request)
        self.wait(client.service_is_ready)
        return client.call_async(Trigger.Request())

    def call(self, request: str) -> bool:
        """Whether the request was taken."""
        self.wait((reply := self.request(request)).done)
        return reply.result().success

    def do(self, request: str) -> None:
        """Makes the request once it is on offer, and returns when that offer has closed."""
        self.wait(lambda: request in (self.value("referee", "requests") or ()))
        seen = len(self.history)
        assert self.call(request), self.describe()
        self.wait(
            lambda: any(
                s.node == "referee" and not s.values["prompt"] for _, s in self.history[seen:]
            )
        )

    def quit(self) -> int:
        self.offered()
        self.request("quit")
        return self.finish()

    def get_ready(self) -> None:
        """Does whatever stands between the last trial and the next."""
        while needed := self.offered() & {"rearm", "release", "dropped"}:
            self.do(needed.pop())

    def start_trial(self, commands: int = 5) -> None:
        for _ in range(3):  # At the default limits, a busy machine may spoil a start.
            self.get_ready()
            enough = len(self.commands_ns) + commands
            self._started = int(self.statuses["referee"].stage.split()[1])
            self.do("start")
            self.wait(
                lambda n=enough: len(self.commands_ns) >= n or self.value("referee", "prompt")
            )
            if len(self.commands_ns) >= enough:
                return
        raise AssertionError(self.describe())

    def ended(self) -> TrialLog:
        """Waits for the end of the trial that was started last, and returns its log."""
        number = self._started
        self.expect(rf"Trial {number}/\d+.*: \w+ after")
        return read_log(next(self.log_dir.glob(f"*_{number:03d}_*.mcap")))


def only_error(run: Run) -> str:
    """The one line with which a run failed."""
    status = run.finish()
    errors = re.findall(r"^eigendex: (.*)", run.output, re.MULTILINE)
    assert status and len(errors) == 1, run.output
    return errors[0]
