"""Bad input is refused before anything starts."""

import json

import pytest
from cli_runner import eigendex
from policies import random_policy

from eigendex_ros.config import ASSETS
from eigendex_ros.errors import InputError
from eigendex_ros.trials.planning.planner import make_plan

HAMMERING = json.loads((ASSETS / "config/tasks/hammering.json").read_text())


@pytest.fixture(scope="module")
def tool_policy(tmp_path_factory):
    return random_policy(tmp_path_factory.mktemp("tool") / "tool.onnx", "eigendexplore-sharpa")


@pytest.fixture
def plan(tmp_path, tool_policy):
    def make(graph="tool_task", **values):
        values = {"policy": tool_policy, "log_dir": tmp_path / "logs"} | values
        return make_plan(graph, {name: str(value) for name, value in values.items()})

    return make


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"trails": 3}, "did you mean trials"),
        ({"hand": "leap"}, "unknown argument of tool_task 'hand'"),
        ({"task": "hamering"}, "did you mean hammering"),
        ({"task": "cube-leap"}, "is a cube task"),
        ({"trials": 0}, "trials: should be greater than or equal to 1"),
        ({"time_limit_s": "nan"}, "time_limit_s"),
        ({"policy": "nowhere.onnx"}, "No such file"),
        ({"graph": "cube_reorientation"}, "tool policy for iiwa14-sharpa, but cube-allegro"),
    ],
)
def test_wrong_arguments(plan, tmp_path, values, cause):
    with pytest.raises(InputError, match=cause):
        plan(**values)
    assert not (tmp_path / "logs").exists()


def shifted(poses, *offset_m):
    return [[a + b for a, b in zip(pose, (*offset_m, 0, 0, 0, 0), strict=True)] for pose in poses]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"goals": []}, "the trajectory is empty"),
        ({"goals": shifted(HAMMERING["goals"], 0, -0.8, 0)}, "waypoint 1 .* out of reach"),
        ({"goals": shifted(HAMMERING["goals"], 0, 0, -0.25)}, "inside the table"),
        ({"start_pose": shifted([HAMMERING["start_pose"]], 0.4, 0, 0)[0]}, "not on the table"),
        ({"goals": [[0, 0, 0.7, 0, 0, 0, 0]]}, "unit quaternion"),
        ({"goals": [[0, 0, 0.7]]}, "got 3 numbers"),
    ],
)
def test_wrong_trajectories(plan, tmp_path, change, cause):
    (path := tmp_path / "path.json").write_text(json.dumps(HAMMERING | change))
    with pytest.raises(InputError, match=cause):
        plan(trajectory=path)


def test_a_trajectory_replaces_only_the_waypoints_and_the_start(plan, tmp_path):
    (path := tmp_path / "é one.json").write_text(json.dumps(HAMMERING), encoding="utf-8-sig")
    task = plan(task="Brushing", trajectory=path).tasks[0]
    assert (task.tool.name, len(task.trajectory.goals)) == ("brush", len(HAMMERING["goals"]))
    assert task.trajectory.goals[0][1] == pytest.approx(HAMMERING["goals"][0][1] - 0.8)


def test_all_dextoolbench_trajectories_load(plan, reference_data):
    paths = list((reference_data / "simtoolreal/trajectories").rglob("*.json"))
    counts = [len(plan(trajectory=path).tasks[0].trajectory.goals) for path in paths]
    assert (len(counts), sum(counts)) == (24, 954)


def test_a_folder_that_cannot_be_written(plan, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="cannot write logs to"):
        plan(log_dir=tmp_path / "file" / "logs")


@pytest.mark.parametrize("command", ["run", "evaluate"])
def test_a_refusal_is_one_line_and_status_2(command, tmp_path, tool_policy):
    (cut := tmp_path / "cut.onnx").write_bytes(tool_policy.read_bytes()[:-100])
    result = eigendex(command, "tool_task", f"policy:={cut}", cwd=tmp_path)
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr == f"eigendex: {cut}: not a valid ONNX file; it may be truncated\n"
