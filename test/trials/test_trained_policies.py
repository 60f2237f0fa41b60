"""Trained policies do their tasks in our scenes."""

import pytest
from cli_runner import eigendex_json
from graph_runner import Run

from eigendex_ros.policy.contract import load_contract
from eigendex_ros.policy.export import export_policy
from eigendex_ros.trials.log.reader import read_log


@pytest.fixture(scope="module")
def deepmind_words(reference_data, tmp_path_factory):
    out = tmp_path_factory.mktemp("leap") / "leap.onnx"
    source = reference_data / "leap-cube/leap_reorient_policy.onnx"
    export_policy(source, load_contract("playground-leap"), out)
    return "hand:=leap", f"policy:={out}"


def test_deepminds_leap_policy_reorients_the_cube(deepmind_words, tmp_path):
    words = (*deepmind_words, "trials:=20", f"log_dir:={tmp_path}")
    assert eigendex_json("evaluate", "cube_reorientation", *words)["mean"] >= 2


def test_it_scores_through_the_ros_graph_too(deepmind_words, tmp_path):
    with Run("cube_reorientation", tmp_path, *deepmind_words, "seed:=2") as run:
        run.expect(r" [1-9]\d* goals?", timeout_s=200)
        run.process.terminate()
        assert run.finish() == 0
    assert run.scores()[0].reached >= 1


@pytest.mark.parametrize("task", ["hammering", "wiping", "scooping", "brushing"])
def test_the_shipped_policy_does_each_task_through_the_camera(task, tmp_path):
    words = (f"task:={task}", "pose:=camera", "trials:=2", "seed:=7", f"log_dir:={tmp_path}")
    assert eigendex_json("evaluate", "tool_task", *words)["mean"] == 1


def test_the_default_run_lifts_the_hammer(tmp_path):
    with Run("tool_task", tmp_path) as run:
        run.expect(r" [1-9]\d*/\d+ waypoints", timeout_s=200)
        run.process.terminate()
        assert run.finish() == 0
    heights_m = read_log(run.scores()[0].log).referee["object_pose"][:, 2]
    assert heights_m[-1] > heights_m[0] + 0.03


def test_the_shipped_cube_policy_reorients_the_cube_through_the_camera(tmp_path):
    words = ("pose:=camera", "trials:=4", "time_limit_s:=20", f"log_dir:={tmp_path}")
    assert eigendex_json("evaluate", "cube_reorientation", *words)["mean"] >= 3
