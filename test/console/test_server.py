"""Who may talk to the console, and what it tells them."""

import json
import threading
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import numpy as np
import pytest

from eigendex_ros.console import live
from eigendex_ros.console.server import MAX_BODY_BYTES
from eigendex_ros.console.source import Query
from eigendex_ros.robot import Kinematics, load_robot
from eigendex_ros.samples import JointSample
from eigendex_ros.trials.log import messages


def ask(console, method, path, body=None, **headers):
    connection = HTTPConnection(urlsplit(console.address).netloc, timeout=30)
    connection.request(method, path, body, {k.replace("_", "-"): v for k, v in headers.items()})
    response = connection.getresponse()
    answer = response.status, response.read()
    connection.close()
    return answer


def own(console) -> str:
    return console.address.rstrip("/")


@pytest.fixture
def other_site():
    """A blank page on another loopback port."""

    class Blank(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(b"<!doctype html><body>another site</body>")

    with ThreadingHTTPServer(("127.0.0.1", 0), Blank) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def test_another_origin_can_neither_press_nor_read_nor_frame(console, other_site, page):
    console.publish(
        messages.PREVIEW,
        messages.PREVIEW.encode(
            header=messages.header(0), format="jpeg", data=np.ones(9, np.uint8)
        ),
    )
    answers = {}
    page.on("response", lambda response: answers.update({response.url: response.status}))
    page.goto(other_site)
    read = page.evaluate(
        """async (address) => {
          const load = (tag, src) => new Promise((done) => document.body.append(
            Object.assign(document.createElement(tag), {src, onload: done, onerror: done})));
          const text = (...words) => fetch(...words).then((r) => r.text()).catch(() => "");
          navigator.sendBeacon(address + "request/rearm");
          await Promise.all([load("iframe", address), load("img", address + "camera"),
                             load("script", address + "state")]);
          return Promise.all([
            text(address + "request/start", {method: "POST"}),
            text(address + "request/start", {method: "POST", mode: "no-cors"}),
            text(address + "state"), text(address + "state", {mode: "no-cors"}),
          ]);
        }""",
        console.address,
    )
    assert read == [""] * 4
    assert page.frames[1].locator("#stop").count() == 0

    page.set_content(f'<form method="post" action="{console.address}request/start"><button>')
    with page.expect_navigation():
        page.click("button")
    assert answers[f"{console.address}request/start"] == 403
    assert console.graph.asked == []
    assert not console.run.watched


def test_a_request_needs_the_consoles_own_origin_and_host(console):
    port = urlsplit(console.address).port
    renamed = {"Host": f"robot.example:{port}", "Origin": f"http://robot.example:{port}"}
    for headers in ({}, {"Origin": "null"}, {"Origin": f"{own(console)}0"}, renamed):
        assert ask(console, "POST", "/request/start", **headers)[0] == 403
    assert ask(console, "GET", "/state", **renamed)[0] == 403
    assert ask(console, "GET", "/request/start")[0] == 404
    assert console.graph.asked == []

    tunnel = {"Host": "localhost:8000", "Origin": "http://localhost:8000"}
    assert ask(console, "POST", "/request/start", **tunnel)[0] == 200
    assert console.graph.asked == ["start"]


@pytest.mark.parametrize(
    ("method", "path", "body", "headers", "words"),
    [
        ("POST", "/request/launch", None, {}, "unknown request 'launch'"),
        ("POST", "/annotate", "{", {}, "JSON"),
        ("POST", "/annotate", '{"kind": "note", "trial": 7, "text": "x"}', {}, "trial 7"),
        ("POST", "/annotate", None, {"Content_Length": str(MAX_BODY_BYTES + 1)}, "at most"),
        ("POST", "/annotate", None, {"Content_Length": "-1"}, "at most"),
        ("GET", "/state?time_s=soon", None, {}, "time_s"),
        ("GET", "/../server.py", None, {}, "nothing here"),
    ],
)
def test_a_bad_question_gets_one_line(console, capfd, method, path, body, headers, words):
    status, answer = ask(console, method, path, body, Origin=own(console), **headers)
    assert status in (400, 404)
    assert words in json.loads(answer)["message"]
    assert capfd.readouterr().err == ""


def test_nothing_served_names_the_policy(console, log):
    log.rename(console.plan.trial(1).log)
    console.graph.change(trial=2)
    served = b"".join(ask(console, "GET", path)[1] for path in ("/state", "/scene", "/trials"))
    policy = console.plan.policies[0]
    assert b"time_limit" in served and console.plan.trial(2).id.encode() in served
    for secret in (policy.name, policy.sha256[:8], policy.contract.name):
        assert secret.encode() not in served


def test_each_drivers_joints_are_merged_by_name(console, monkeypatch):
    monkeypatch.setattr(live, "STALE_S", 600)
    robot = load_robot("iiwa14-sharpa")
    names, q_rad = robot.joint_names, np.random.default_rng(0).uniform(*robot.limits_rad.T)
    for part in (slice(6, None, -1), slice(None, 6, -1)):
        assert "robot" in console.run.state(Query()).stale
        q = q_rad[part].copy()
        sample = JointSample(0, names[part], q, q)
        console.publish(messages.JOINT_STATES, messages.encode_joints(sample))
    state = console.run.state(Query())
    np.testing.assert_allclose(state.links, Kinematics(robot, names).link_poses(q_rad[None])[0])
    assert "robot" not in state.stale

    monkeypatch.setattr(live, "STALE_S", 0)
    assert "robot" in console.run.state(Query()).stale


def test_the_ghost_is_the_waiting_trials_start_pose(console):
    console.graph.change(trial=2)
    ghost = console.run.state(Query()).ghost
    np.testing.assert_array_equal(ghost, console.plan.trial(2).start_pose)
    console.graph.change(phase="running")
    assert console.run.state(Query()).ghost is None


def test_a_rig_that_waits_after_its_last_trial_shows_the_score_and_no_ghost(console, log):
    log.rename(console.plan.trial(3).log)
    console.graph.change(trial=3)
    assert [row["outcome"] for row in console.run.trials.rows()] == ["time_limit"]
    assert console.run.state(Query()).ghost is None
