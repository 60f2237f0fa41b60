import shutil
import threading
from dataclasses import dataclass, replace
from pathlib import Path

import pytest
from browser import browser  # noqa: F401
from cli_runner import eigendex_json
from policies import random_policy

from eigendex_ros.console.live import LiveRun
from eigendex_ros.console.server import serve
from eigendex_ros.console.source import Overview, Reply
from eigendex_ros.trials.planning.plan import Plan
from eigendex_ros.trials.planning.planner import make_plan

PATIENCE_MS = 30_000


class ScriptedGraph:
    """Stands in for the node, so that a test can put the run in any state."""

    def __init__(self) -> None:
        self.now = Overview("waiting", 1, 3, "Place the hammer.", ["start", "home"])
        self.asked: list[str] = []
        self.reply = Reply("done", "")
        self.homed = threading.Event()  # Home blocks until then.

    def change(self, **changes) -> None:
        self.now = replace(self.now, **changes)

    def overview(self) -> Overview:
        return self.now

    def request(self, name: str) -> Reply:
        self.asked.append(name)
        if name == "home":
            self.homed.wait(60)
        return self.reply


@dataclass
class Console:
    address: str
    graph: ScriptedGraph
    run: LiveRun
    plan: Plan

    def publish(self, topic, data: bytes) -> None:
        self.run.listeners()[topic](data)


@pytest.fixture(scope="session")
def secret_policy(tmp_path_factory) -> Path:
    path = tmp_path_factory.mktemp("policy") / "zebrafish.onnx"
    return random_policy(path, "eigendexplore-sharpa", gain=0.2)


@pytest.fixture(scope="session")
def _hammering(secret_policy, tmp_path_factory) -> Path:
    folder = tmp_path_factory.mktemp("logs")
    words = (f"policy:={secret_policy}", "time_limit_s:=1", f"log_dir:={folder}")
    result = eigendex_json("evaluate", "tool_task", *words, "--workers", "1")
    return Path(result["trials"][0]["log"])


@pytest.fixture
def log(_hammering, tmp_path) -> Path:
    """One second of an untrained policy at the hammering task."""
    return Path(shutil.copy(_hammering, tmp_path))


@pytest.fixture
def console(secret_policy, tmp_path):
    values = {"policy": str(secret_policy), "trials": "3", "log_dir": str(tmp_path / "trials")}
    plan, graph = make_plan("tool_task", values), ScriptedGraph()
    run = LiveRun(plan, graph)
    with serve(run) as address:
        yield Console(address, graph, run, plan)
        graph.homed.set()


@pytest.fixture
def drawing_page(browser):  # noqa: F811
    """Fails the test if a script throws."""
    from playwright.sync_api import expect

    expect.set_options(timeout=PATIENCE_MS)
    page, errors = browser.new_page(viewport={"width": 900, "height": 560}), []
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    page.close()
    assert not errors


@pytest.fixture
def page(drawing_page):
    """Without WebGL, which is slow on a CPU, and which the controls must not depend on."""
    drawing_page.add_init_script("HTMLCanvasElement.prototype.getContext = () => null")
    return drawing_page


@pytest.fixture
def expect(browser):  # noqa: F811
    from playwright.sync_api import expect

    return expect
