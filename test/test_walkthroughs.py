"""The steps that the docs give a new user, each through the command line alone."""

import json
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import onnx
import trimesh
import yaml
from cli_runner import eigendex, eigendex_json
from graph_runner import Run
from policies import random_actor
from rig_lab import patient_rig
from typer.testing import CliRunner
from urdf_hand import write_hand

from eigendex_ros.cli.main import build_app
from eigendex_ros.console.playback import Playback
from eigendex_ros.console.source import Query
from eigendex_ros.geometry import perturb_pose
from eigendex_ros.perception.recording import FrameWriter
from eigendex_ros.policy.contract import load_contract
from eigendex_ros.policy.export.graph import build_graph
from eigendex_ros.samples import JointSample
from eigendex_ros.sim.camera import SimCameras, default_cameras
from eigendex_ros.trials.analysis.replay import replay_log
from eigendex_ros.trials.goal_distance import waypoint_distance_m
from eigendex_ros.trials.task import load_task
from eigendex_ros.trials.trajectory import load_trajectory

DOCS = Path(__file__).parents[1] / "docs"


def first_example(page):
    return re.search(r"```yaml\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)[1]


def test_a_checkpoint_in_the_papers_layout_becomes_a_scored_trial(reference_data, tmp_path):
    shutil.copy(reference_data / "dextreme/untrained_joint_small.pth", tmp_path / "cube.pth")
    words = ("export", "cube.pth", "--contract", "eigendexplore-allegro", "-o", "cube.onnx")
    assert eigendex_json(*words, cwd=tmp_path)["max_error"] <= 1e-5
    words = ("evaluate", "cube_reorientation", "policy:=cube.onnx", "time_limit_s:=1")
    live = eigendex_json(*words, cwd=tmp_path)["trials"][0]
    stored = eigendex_json("score", "trials", cwd=tmp_path)["trials"][0]
    assert stored["duration_s"] == live["duration_s"] > 0


def test_a_foreign_network_runs_under_the_contract_in_the_docs(tmp_path):
    (tmp_path / "mine.yaml").write_text(first_example("contracts.md"))
    actor = random_actor(load_contract(tmp_path / "mine.yaml"), gain=0.1)
    onnx.save(build_graph(actor)[0], tmp_path / "foreign.onnx")
    eigendex_json("export", "foreign.onnx", "--contract", "mine.yaml", "-o", "p.onnx", cwd=tmp_path)
    words = ("evaluate", "cube_reorientation", "policy:=p.onnx", "time_limit_s:=1")
    (trial,) = eigendex_json(*words, cwd=tmp_path)["trials"]
    assert trial["outcome"] == "time_limit"
    assert eigendex_json("replay", trial["log"])["steps"] == 30


def test_a_mesh_and_a_recorded_demonstration_become_a_task(tmp_path):
    hammering, [camera] = load_task("hammering"), default_cameras("iiwa14-sharpa")
    surface, contract = hammering.tool.surface(), load_contract("eigendexplore-sharpa")
    trimesh.Trimesh(surface.vertices_m, surface.faces).export(tmp_path / "mallet.obj")
    eyes = SimCameras(hammering.robot, hammering.tool, hammering.furniture, [camera], 0)
    shown, writer = [], FrameWriter(tmp_path / "demo", camera.intrinsics)
    for index in range(45):  # Somebody lifts the tool and turns it, with the robot at rest.
        moved = max(index - 4, 0)
        start = np.array(hammering.trajectory.start_pose)
        shown.append(perturb_pose(start, (-0.001 * moved, 0, 0.004 * moved), (0, 0, 0.005 * moved)))
        q_rad = contract.start_rad
        joints = JointSample(index * 10**9 // 30, contract.joint_names, q_rad, 0 * q_rad)
        writer.write(eyes.render(joints, shown[-1])[0], wait_s=10)
    writer.close()
    (tmp_path / "camera.yaml").write_text(
        yaml.safe_dump({"T_base_camera": camera.T_mount_camera.tolist()})
    )

    tracked = eigendex("track", "demo", "--object", "mallet.obj", "--json", cwd=tmp_path)
    (tmp_path / "poses.json").write_text(tracked.stdout)
    words = ("waypoints", "poses.json", "--extrinsics", "camera.yaml", "-o", "swing.json")
    assert eigendex(*words, cwd=tmp_path).returncode == 0
    goals = np.array(load_trajectory(tmp_path / "swing.json").goals)
    assert len(goals) == 2
    assert waypoint_distance_m(goals[:, None], np.array(shown[28:])).min(axis=1).max() < 0.01

    task = yaml.safe_load(first_example("tasks.md"))
    task["tool"] = {"name": "mallet", "mesh": "mallet.obj", "grasp_box_m": [0.1, 0.0225, 0.015]}
    (tmp_path / "mallet.yaml").write_text(yaml.safe_dump(task))
    words = ("evaluate", "tool_task", "task:=mallet.yaml", "time_limit_s:=20")
    assert eigendex_json(*words, cwd=tmp_path)["mean"] == 1


def change(path, **keys):
    path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text()) | keys, sort_keys=False))


def in_process(*words):
    """Saves each command its start-up."""
    return CliRunner().invoke(build_app(), words, catch_exceptions=False).stdout


def test_a_urdf_becomes_a_hand_that_is_trained_run_and_scored(postures_file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    package, folder = write_hand(tmp_path).parents[1], tmp_path / "my-hand"
    (tmp_path / "fingers.yaml").write_text(first_example("new-hand.md"))
    lines = re.findall(r"^eigendex (.*)", (DOCS / "new-hand.md").read_text(), re.MULTILINE)
    hand, fit, train, export, evaluate, run, score, report, rehearse = map(shlex.split, lines)

    assert "6 driven joints and 2 mimic joints" in in_process(*hand)
    assert json.loads(in_process(*fit, "--json"))["bone_error_rad"] < 0.4
    shutil.rmtree(package)
    change(folder / "training.yaml", stages=[{"samples": 64, "envs": 4}], mixed_precision=False)
    in_process(*train)
    actor = random_actor(load_contract(folder / "contract.yaml"))
    onnx.save(build_graph(actor)[0], tmp_path / "mine.onnx")
    assert json.loads(in_process(*export, "--json"))["max_error"] <= 1e-5

    assert eigendex_json(*evaluate, "time_limit_s:=1")["trials"][0]["outcome"] == "time_limit"
    patient = patient_rig("leap")
    change(folder / "emulated-rig.yaml", limits=patient["limits"], input_age=patient["input_age"])
    for words in (run, [*rehearse, "pose:=truth", "console:=false"]):
        with Run(words[1], "trials", *words[2:], "time_limit_s:=1") as graph:
            assert graph.finish() == 0, graph.output
    assert "Emulated devices at exit: all safe" in graph.output

    for path in (folder, tmp_path / "my-run"):  # As on another machine.
        shutil.rmtree(path)
    assert json.loads(in_process(*score, "--json"))["trials"][0]["outcome"] == "time_limit"
    in_process(*report)
    assert "my_hand@" in (tmp_path / "report.html").read_text()
    logs = list(tmp_path.glob("*/*.mcap"))
    assert len(logs) == 3
    for log in logs:
        assert replay_log(log).max_target_error_rad <= 1e-5
        view = Playback(log)
        assert len(view.scene()["robot"]) >= 9 and len(view.state(Query()).links) == 15
