"""Files as each release wrote them. Add a folder for a new version, and never change an old one."""

import re
import shutil
from pathlib import Path

import pytest

from eigendex_ros.errors import InputError
from eigendex_ros.hardware.rig import load_rig
from eigendex_ros.perception.calibration.files import load_extrinsics, load_intrinsics
from eigendex_ros.perception.calibration.joint_offsets import load_joint_offsets
from eigendex_ros.policy.contract import load_contract
from eigendex_ros.policy.prior_file import read_prior
from eigendex_ros.trials.replay import replay_log
from eigendex_ros.trials.score import score_paths
from eigendex_ros.trials.study.experiment import load_experiment
from eigendex_ros.trials.task import load_task

V1 = Path(__file__).parent / "stored" / "v1"
FILES = {
    "contract.yaml": (load_contract, lambda contract: contract.rate_hz == 20),
    "hammering.yaml": (load_task, lambda task: len(task.trajectory.goals) == 39),
    "rig.yaml": (load_rig, lambda rig: list(rig.devices) == ["arm", "hand"]),
    "plan.yaml": (load_experiment, lambda found: list(found[0].policies) == ["old", "new"]),
    "example-intrinsics.yaml": (load_intrinsics, lambda lens: lens.intrinsics.width == 640),
    "example-extrinsics.yaml": (load_extrinsics, lambda pose: pose.T_base_camera[2, 3] == 0.725331),
    "example-joint-offsets.yaml": (load_joint_offsets, lambda file: any(file.offsets_rad.values())),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_opens_and_a_newer_version_of_it_is_refused(name, tmp_path):
    load, is_whole = FILES[name]
    assert is_whole(load(V1 / name))
    text = re.sub(r"format_version: .*\n", "", (V1 / name).read_text())
    (tmp_path / name).write_text(f"format_version: 99\n{text}")
    with pytest.raises(InputError, match="format version 99"):
        load(tmp_path / name)


def test_a_study_keeps_its_scores_key_and_notes():
    scores = score_paths([V1 / "study"])
    assert [score.reached for score in scores] == [5, 5, 4, 4]
    assert {score.policy for score in scores} == {"old", "new"}
    assert "A note" in scores[0].notes[0]


@pytest.mark.parametrize("log", sorted(V1.rglob("*.mcap")), ids=lambda path: path.stem)
def test_a_log_replays_through_its_stored_policy(log):
    assert replay_log(log).max_target_error_rad <= 1e-5


def test_a_prior_opens_and_a_newer_schema_is_refused(tmp_path):
    assert read_prior(V1 / "prior").components.shape == (16, 16)
    manifest = Path(shutil.copytree(V1 / "prior", tmp_path / "prior")) / "manifest.yaml"
    manifest.write_text(manifest.read_text().replace("schema_version: 4", "schema_version: 5"))
    with pytest.raises(InputError, match="schema_version is 5"):
        read_prior(manifest.parent)
