"""The whole graph on real rclpy, through `eigendex run`."""

import re
import resource
import signal
import time

import numpy as np
import pytest
import yaml
from cli_runner import eigendex_json
from graph_runner import Run, gone, ros_script

from eigendex_ros.config import ASSETS
from eigendex_ros.trials.analysis.replay import replay_log
from eigendex_ros.trials.log.reader import read_log

RUNNING = r"Trial 1/\d.* 2\.0 s"
_WATCH = """
import sys, time, rclpy
from visualization_msgs.msg import MarkerArray
rclpy.init()
node, seen = rclpy.create_node("viewer"), []
node.create_subscription(MarkerArray, sys.argv[1] + "/markers", seen.append, 1)
deadline_s = time.monotonic() + 60
names = lambda: {n for n, space in node.get_node_names_and_namespaces() if space == sys.argv[1]}
while not (seen and names() >= {"referee", "policy"}) and time.monotonic() < deadline_s:
    rclpy.spin_once(node, timeout_sec=0.1)
print(*{marker.ns for marker in seen[0].markers})
for name, space in node.get_node_names_and_namespaces():
    if space == sys.argv[1]:
        print(*dict(node.get_publisher_names_and_types_by_node(name, space)), end=" ")
        print(*dict(node.get_subscriber_names_and_types_by_node(name, space)), end=" ")
"""


@pytest.fixture
def cube_run(tmp_path, leap_policy):
    def start(*words, folder="logs", **options):
        words = ("hand:=leap", f"policy:={leap_policy}", "pose:=truth", *words)
        return Run("cube_reorientation", tmp_path / folder, *words, **options)

    return start


def test_two_disturbed_runs_at_once_give_the_targets_of_evaluate(cube_run, tmp_path, leap_policy):
    words = ("trials:=2", "time_limit_s:=3", "pose:=camera", "joint_noise_rad:=0.002")
    with cube_run(*words) as first, cube_run(*words, "seed:=2") as second:
        first.expect(RUNNING)
        for node in first.nodes().values():  # A busy machine, at its worst.
            node.suspend()
            time.sleep(0.3)
            node.resume()
        assert (first.finish(), second.finish()) == (0, 0)
    assert first.namespace != second.namespace
    expected = eigendex_json(
        "evaluate",
        "cube_reorientation",
        *("hand:=leap", f"policy:={leap_policy}", f"log_dir:={tmp_path / 'direct'}"),
        *(*words, "trials:=4"),
    )["trials"]

    for score, other in zip(sorted(first.scores(), key=lambda s: s.seed), expected, strict=True):
        ours, theirs = read_log(score.log), read_log(tmp_path / other["log"])
        np.testing.assert_array_equal(ours.policy["q_target_rad"], theirs.policy["q_target_rad"])
        assert (score.outcome, score.reached) == (other["outcome"], other["consecutive_successes"])
        assert replay_log(score.log).max_target_error_rad <= 1e-5
        assert str(score.log) in first.output + second.output


def test_services_markers_and_isolation(cube_run):
    with cube_run("autostart:=false", "trials:=2") as run:
        run.expect("Trial 1 waits")
        assert not list(run.log_dir.glob("*.mcap"))
        assert run.call("start").startswith("True")
        assert run.call("start").startswith("False")

        groups, topics = ros_script(_WATCH, run.namespace).split("\n")
        assert set(groups.split()) >= {"robot", "object", "goal"}
        assert {f"{run.namespace}/{name}" for name in ("clock", "diagnostics")} < {*topics.split()}
        assert all(topic.startswith(f"{run.namespace}/") for topic in topics.split())
        sockets = [each for node in run.nodes().values() for each in node.net_connections()]
        assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}
        assert not any("torch" in m.path for n in run.nodes().values() for m in n.memory_maps())

        assert run.call("stop").startswith("True")
        run.expect("Trial 2 waits")
        run.process.terminate()
        assert run.finish() == 0
    assert [score.outcome for score in run.scores()] == ["operator_stop"]


def test_ctrl_c_closes_the_log_and_leaves_nothing(cube_run):
    with cube_run("trials:=3") as run:
        run.expect(RUNNING)
        nodes = run.nodes()
        run.signal_all(signal.SIGINT)
        run.signal_all(signal.SIGINT)
        assert run.finish() == 0
        assert gone(nodes.values())
    (score,) = run.scores()
    assert score.outcome == "operator_stop"
    assert read_log(score.log).raw.closed


def test_a_killed_launcher_leaves_nothing(cube_run):
    with cube_run() as run:
        run.expect(RUNNING)
        nodes = run.nodes()
        run.process.kill()
        run.finish()
        assert gone(nodes.values())
    assert [(s.outcome, s.reason) for s in run.scores()] == [("fault", "the launcher was killed")]


@pytest.mark.parametrize(
    ("name", "number", "outcome"),
    [
        ("policy", signal.SIGKILL, "fault"),
        ("referee", signal.SIGKILL, "fault"),
        ("recorder", signal.SIGKILL, "incomplete"),
        ("simulator", signal.SIGSTOP, "fault"),
    ],
)
def test_a_dead_or_silent_node_stops_the_run_and_is_named(cube_run, name, number, outcome):
    with cube_run("trials:=2") as run:
        run.expect(RUNNING)
        nodes = run.nodes()
        nodes[name].send_signal(number)
        assert run.finish() == 1
        assert gone(nodes.values())
    assert f"the {name} node died or has been silent" in run.output
    assert [score.outcome for score in run.scores()] == [outcome]


def test_killing_every_process_loses_at_most_half_a_second(cube_run):
    with cube_run() as run:
        run.expect(RUNNING)
        run.nodes()["recorder"].suspend()  # The worst case: it has fallen behind.
        time.sleep(2.5)
        run.signal_all(signal.SIGKILL)
        run.finish()
    shown_s = float(re.findall(r"([\d.]+) s,", run.output)[-1])
    (score,) = run.scores()
    assert score.outcome == "incomplete"
    assert score.duration_s >= shown_s - 0.5


def test_a_failed_write_stops_the_run(cube_run):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (70_000, 70_000))

    with cube_run("trials:=2", before=limit_file_size) as run:
        assert run.finish() == 1
    assert "cannot write the log" in run.output
    assert [score.outcome for score in run.scores()] == ["incomplete"]


def test_an_object_that_the_camera_never_finds_is_a_fault_and_nothing_moves(tmp_path):
    task = yaml.safe_load((ASSETS / "config/tasks/hammering.yaml").read_text())
    task["trajectory"] = str(ASSETS / "config/tasks/hammering.json")
    task["tool"]["boxes"] = task["tool"]["boxes"][:1]  # A bare handle looks alike from both ends.
    (path := tmp_path / "stick.yaml").write_text(yaml.safe_dump(task))
    with Run("tool_task", tmp_path / "logs", f"task:={path}") as run:
        assert run.finish() == 1
    (score,) = run.scores()
    assert score.outcome == "fault"
    assert "the tracker failed" in score.reason
    assert not read_log(score.log).policy
