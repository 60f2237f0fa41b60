"""Files as each release wrote them. Add a folder for a new version, and never change an old one."""

import json
import re
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch
import yaml

from eigendex_ros.config import load
from eigendex_ros.errors import InputError
from eigendex_ros.hardware.rig import load_rig
from eigendex_ros.learning.optimizer.run import optimize
from eigendex_ros.learning.optimizer.settings import OptimizerSettings
from eigendex_ros.learning.ppo.settings import PpoSettings
from eigendex_ros.learning.ppo.train import train
from eigendex_ros.learning.prior.hand import load_hand
from eigendex_ros.learning.tool import distill
from eigendex_ros.learning.tool.settings import DistillSettings
from eigendex_ros.perception.calibration.files import load_extrinsics, load_intrinsics
from eigendex_ros.perception.calibration.joint_offsets import load_joint_offsets
from eigendex_ros.perception.calibration.joints import load_postures
from eigendex_ros.perception.calibration.placed import Table
from eigendex_ros.perception.calibration.sample_set import load_samples
from eigendex_ros.perception.recording import Recording
from eigendex_ros.policy.contract import load_contract
from eigendex_ros.policy.policy_file import load_policy
from eigendex_ros.policy.prior_file import read_prior
from eigendex_ros.robot import find_robot, load_robot
from eigendex_ros.trials.analysis.replay import replay_log
from eigendex_ros.trials.analysis.score import score_paths
from eigendex_ros.trials.study.experiment import load_experiment
from eigendex_ros.trials.study.folder import StudyFolder
from eigendex_ros.trials.study.progress import Progress
from eigendex_ros.trials.task import load_task

V1 = Path(__file__).parent / "stored" / "v1"
ALLEGRO = load_robot("allegro")
NEWER = "format version 9 .* upgrade"
FILES = {
    "contract.yaml": (load_contract, lambda contract: contract.rate_hz == 20),
    "hammering.yaml": (load_task, lambda task: len(task.trajectory.goals) == 39),
    "cube.yaml": (load_task, lambda task: task.cube.size_m == 0.07),
    "rig.yaml": (load_rig, lambda rig: list(rig.devices) == ["arm", "hand"]),
    # Calibrations store this name, so its hash must stay as it is.
    "hand.yaml": (find_robot, lambda name: name == "my_hand@9ad62e1de7d6"),
    "finger-map.yaml": (load_hand, lambda hand: len(hand.fingers) == 4),
    "plan.yaml": (load_experiment, lambda found: list(found[0].policies) == ["old", "new"]),
    "ppo.yaml": (partial(load, PpoSettings), lambda config: config.hidden == (2,)),
    "distill.yaml": (partial(load, DistillSettings), lambda config: config.widths == (2, 2)),
    "optimize.yaml": (partial(load, OptimizerSettings), lambda config: config.search.samples == 4),
    "table.yaml": (partial(load, Table), lambda table: table.table_top_m == 0.53),
    "example-intrinsics.yaml": (load_intrinsics, lambda lens: lens.intrinsics.width == 640),
    "example-extrinsics.yaml": (load_extrinsics, lambda pose: pose.T_base_camera[2, 3] == 0.725331),
    "example-joint-offsets.yaml": (load_joint_offsets, lambda file: any(file.offsets_rad.values())),
    "example-set.yaml": (load_samples, lambda found: len(found.samples) == 10),
    "example-postures.yaml": (
        lambda path: load_postures(path, ALLEGRO, ALLEGRO.joint_names),
        lambda postures: postures[1].q_rad["index_joint_2"] == 1.5708,
    ),
}


def copy(name, tmp_path):
    return Path(shutil.copytree(V1 / name, tmp_path / name))


def make_newer(path):
    """Keeps the length, which a log's records state."""
    pattern = rb'(format_version"?: ?)1'
    path.write_bytes(re.sub(pattern, rb"\g<1>9", path.read_bytes(), count=1))


@pytest.mark.parametrize("name", FILES)
def test_a_file_opens_and_a_newer_version_of_it_is_refused(name, tmp_path):
    read, is_whole = FILES[name]
    assert is_whole(read(V1 / name))
    newer = yaml.safe_load((V1 / name).read_text()) | {"format_version": 9, "novel": 1}
    (tmp_path / name).write_text(yaml.safe_dump(newer))
    with pytest.raises(InputError, match=NEWER):
        read(tmp_path / name)


def test_a_study_keeps_its_scores_key_and_notes():
    scores = score_paths([V1 / "study"])
    assert [score.reached for score in scores] == [5, 5, 4, 4]
    assert {score.policy for score in scores} == {"old", "new"}
    assert "A note" in scores[0].notes[0]
    assert len(Progress(StudyFolder(V1 / "study")).counted) == 4


@pytest.mark.parametrize(
    "part", ["study.json", "ended.json", "attempts.json", "notes/*/*.json", "*001*.mcap"]
)
def test_a_newer_part_of_a_study_is_refused(part, tmp_path):
    make_newer(next((folder := copy("study", tmp_path)).glob(part)))
    with pytest.raises(InputError, match=NEWER):
        Progress(StudyFolder(folder))


@pytest.mark.parametrize("log", sorted(V1.rglob("*.mcap")), ids=lambda path: path.stem)
def test_a_log_replays_through_its_stored_policy(log):
    assert replay_log(log).max_target_error_rad <= 1e-5


@pytest.mark.parametrize("keys", [(), ("contract",), ("contract", "robot")], ids=str)
def test_a_policy_with_a_newer_part_is_refused(keys, tmp_path):
    model = onnx.load(next(V1.glob("own-hand/policies/*.onnx")))
    part = metadata = json.loads(model.metadata_props[0].value)
    for key in keys:
        part = part[key]
    part["format_version"] = 9
    model.metadata_props[0].value = json.dumps(metadata)
    onnx.save(model, tmp_path / "newer.onnx")
    with pytest.raises(InputError, match=NEWER):
        load_policy(tmp_path / "newer.onnx")


def test_a_prior_opens_and_a_newer_schema_is_refused(tmp_path):
    assert read_prior(V1 / "prior").components.shape == (16, 16)
    shutil.copy(V1 / "rank.yaml", folder := copy("prior", tmp_path))
    assert read_prior(folder).k == 6
    make_newer(folder / "rank.yaml")
    with pytest.raises(InputError, match=NEWER):
        read_prior(folder)
    manifest = folder / "manifest.yaml"
    manifest.write_text(manifest.read_text().replace("schema_version: 4", "schema_version: 5"))
    with pytest.raises(InputError, match="schema_version is 5"):
        read_prior(folder)


def test_recorded_frames_open_and_newer_ones_are_refused(tmp_path):
    [frame] = Recording(V1 / "frames")
    assert frame.stamp_ns == 10**9 and frame.depth_m[0, 0] == pytest.approx(0.5)
    np.testing.assert_allclose(frame.rgb[0, 0], (200, 100, 50), atol=2)
    make_newer((folder := copy("frames", tmp_path)) / "camera.json")
    with pytest.raises(InputError, match=NEWER):
        Recording(folder)


@pytest.mark.parametrize(
    ("method", "resume", "state", "keys"),
    [("ppo", train, "checkpoint.pt", ["infos"]), ("distill", distill.train, "state.pt", [])],
    ids=["ppo", "distill"],
)
def test_a_training_run_resumes_and_a_newer_one_is_refused(method, resume, state, keys, tmp_path):
    config, folder = V1 / f"{method}.yaml", copy(f"{method}-run", tmp_path)
    assert load_policy(resume(config, folder, True)["policy"]).metadata.simulation_only
    (folder / "policy.onnx").unlink()
    saved = torch.load(folder / state, weights_only=True)
    (saved[keys[0]] if keys else saved)["format_version"] = 9
    torch.save(saved, folder / state)
    with pytest.raises(InputError, match=NEWER):
        resume(config, folder, True)


def test_the_optimisers_outputs_keep_what_users_programs_read(tmp_path):
    optimize(V1 / "optimize.yaml", tmp_path)
    old, new = (
        json.loads((at / "results.json").read_text()) for at in (V1 / "optimize-run", tmp_path)
    )
    assert new["format_version"] == old["format_version"]
    assert new.keys() >= old.keys() and new["runs"][0].keys() >= old["runs"][0].keys()
    with np.load(V1 / "optimize-run/0000.npz") as old, np.load(tmp_path / "0000.npz") as new:
        assert all(new[key].shape == old[key].shape for key in old)
