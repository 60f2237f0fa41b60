"""The tests share one cluster, and the last takes it apart."""

import json
import shutil
import signal
import subprocess

import numpy as np
import pytest
import trimesh
import yaml
from cli_runner import eigendex_json
from ray_lab import ISOLATE, UNSHARE, RayLab, kill_tree
from urdf_hand import write_hand

from eigendex_ros.config import ASSETS, find
from eigendex_ros.errors import InputError
from eigendex_ros.jobs import Cluster
from eigendex_ros.learning.optimizer.run import optimize
from eigendex_ros.learning.prior.fit import fit_prior
from eigendex_ros.learning.prior.hand import load_hand
from eigendex_ros.trials.analysis.score import score_paths
from eigendex_ros.trials.log.reader import read_log
from eigendex_ros.trials.task import load_task

_SHORT_TRIALS = ("cube_reorientation", "trials:=500", "time_limit_s:=1")
_TROUBLED = """
import sys
from pathlib import Path
from eigendex_ros.jobs import Batch, Cluster, run_jobs
from ray_lab import Troubled
folder = Path("troubled").absolute()
job = Troubled(folder, Path(sys.argv[2]), {0: "SIGKILL", 1: "SIGSTOP"})
print(list(run_jobs(Batch(job, 3, folder), Cluster(sys.argv[1], 4))))
"""


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    pytest.importorskip("ray")
    folder = tmp_path_factory.mktemp("user")
    tools = all(map(shutil.which, ("unshare", "nsenter", "ip")))
    if not tools or subprocess.run([*UNSHARE, "sh", "-c", ISOLATE, folder, "true"]).returncode:
        pytest.skip("needs network and mount namespaces, and iproute2")
    lab = RayLab(folder)
    yield lab
    lab.close()


def start(lab, *words, address=None):
    return lab.start("-m", "eigendex_ros", *words, "--cluster", address or lab.address, "--json")


def result_of(process):
    out, err = process.communicate(timeout=200)
    assert process.returncode == 0, err
    return json.loads(out)


def test_a_users_tool_and_policy_give_the_same_logs_as_on_this_machine(lab, tmp_path):
    surface, task = load_task("hammering").tool.surface(), find("tasks", "hammering")
    trimesh.Trimesh(surface.vertices_m, surface.faces).export(lab.folder / "mallet.stl")
    shutil.copy(task.with_suffix(".json"), lab.folder)
    shutil.copy(ASSETS / "models/tool.onnx", lab.folder / "my.onnx")
    document = yaml.safe_load(task.read_text())
    document["tool"]["mesh"] = "mallet.stl"
    (lab.folder / "mallet.yaml").write_text(yaml.safe_dump(document))
    values = {"task": str(lab.folder / "mallet.yaml"), "policy": str(lab.folder / "my.onnx")}
    values |= {"trials": "2", "time_limit_s": "0.2", "pose": "camera", "record_frames": "true"}

    words = [f"{name}:={value}" for name, value in values.items()]
    eigendex_json("evaluate", "tool_task", *words, f"log_dir:={tmp_path / 'here'}")
    here = score_paths([tmp_path / "here"])
    there = result_of(start(lab, "evaluate", "tool_task", *words))["trials"]
    scores = score_paths([lab.folder / "trials"])
    assert [trial["log"] for trial in there] == [str(score.log) for score in scores]
    for ours, theirs in zip(here, scores, strict=True):
        local, remote = read_log(ours.log), read_log(theirs.log)
        assert theirs.outcome == "time_limit"
        assert remote.header.task == local.header.task
        for field in ("object_pose", "q_target_rad"):
            np.testing.assert_array_equal(remote.policy[field], local.policy[field])
        frames = [len(list(s.log.with_suffix(".frames").rglob("*.jpg"))) for s in (ours, theirs)]
        assert frames[0] == frames[1] > 0


def test_a_users_urdf_and_prior_give_the_same_motions_as_here(lab, postures_file, tmp_path):
    fingers = {n: [f"{n}_1", f"{n}_2", None, f"{n}_tip"] for n in ("thumb", "index", "middle")}
    finger_map = {"urdf": str(write_hand(lab.folder)), "fingers": fingers}
    (hand := lab.folder / "my-hand.yaml").write_text(yaml.safe_dump(finger_map))
    fit_prior(postures_file, load_hand(hand), lab.folder / "my-prior")
    (config := lab.folder / "tiny.yaml").write_text(
        """
        hands: [{hand: my-hand.yaml, prior: {folder: my-prior}}]
        tasks: {nudge: {size_m: [0.05, 0.05, 0.05], reach_s: 0.1, keyframes: [{time_s: 0.25}]}}
        search: {samples: 8, iterations: 2, horizon_s: 0.2, execute_s: 0.1}
        noises: [joint_space, eigendexplore]
        """
    )
    here = optimize(config, tmp_path / "here")
    there = result_of(start(lab, "optimize", config, "-o", "motions", address="auto"))
    assert there["runs"] == here["runs"]
    with (
        np.load(tmp_path / "here/0001.npz") as ours,
        np.load(lab.folder / "motions/0001.npz") as theirs,
    ):
        np.testing.assert_array_equal(ours["q_target_rad"], theirs["q_target_rad"])


def test_jobs_whose_workers_die_or_freeze_start_again(lab, tmp_path):
    assert result_of(lab.start("-c", _TROUBLED, lab.address, tmp_path)) == [0, 1, 2]
    assert [(lab.folder / f"troubled/{n}.txt").read_text() for n in range(3)] == ["0", "1", "2"]


@pytest.mark.parametrize("address", ["local", "", "ray://head:10001", "head:99999"])
def test_an_address_with_which_ray_might_start_a_cluster_is_refused(address):
    with pytest.raises(InputError, match="HOST:PORT or auto"):
        Cluster(address, 60)


def test_a_closed_port_is_one_line(lab):
    process = lab.start("-m", "eigendex_ros", "evaluate", "tool_task", "--cluster", "127.0.0.1:1")
    error = process.communicate(timeout=60)[1]
    assert error == "eigendex: cluster 127.0.0.1:1: cannot be reached: Connection refused\n"
    assert process.returncode == 1


def test_ctrl_c_ends_a_run_with_the_trials_that_have_come_back(lab):
    process = start(lab, "evaluate", *_SHORT_TRIALS, "log_dir:=stopped")
    assert process.stderr.readline().startswith("Trial 1/500")
    process.send_signal(signal.SIGINT)
    assert (
        1 <= len(result_of(process)["trials"]) == len(score_paths([lab.folder / "stopped"])) < 500
    )


def test_a_run_outlives_a_node_and_keeps_its_trials_when_the_cluster_goes(lab):
    process = start(lab, "evaluate", *_SHORT_TRIALS, "log_dir:=cube", "--cluster-timeout", "5")
    for number in range(1, 9):  # In order, so the lost node's trials are among them.
        assert process.stderr.readline().startswith(f"Trial {number}/500")
        if number == 1:
            kill_tree(lab.second_node)
    lab.close()
    with process:
        *progress, last = process.stderr.read().splitlines()
    assert process.returncode == 1
    assert last.startswith(f"eigendex: cluster {lab.address}: ")
    assert all(line.startswith("Trial ") for line in progress)
    scores = score_paths([lab.folder / "cube"])
    assert len(scores) == 8 + len(progress)
    assert {score.outcome for score in scores} <= {"time_limit", "dropped"}
