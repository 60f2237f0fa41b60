import pytest

from eigendex_ros.config import ASSETS
from eigendex_ros.policy.policy_file import load_policy
from eigendex_ros.trials.evaluation.evaluate import evaluate
from eigendex_ros.trials.planning.planner import make_plan

PATH = ASSETS / "models" / "tool.onnx"


def test_it_is_small_and_comes_from_the_shipped_config(contract, settings):
    policy = load_policy(PATH)
    provenance = policy.metadata.provenance
    assert PATH.stat().st_size <= 5_000_000
    assert policy.contract == contract
    assert policy.metadata.simulation_only
    assert provenance["statistics_checked"]
    assert provenance["seed"] == settings.seed
    assert (
        provenance["control_steps"] == settings.rounds * settings.ticks_per_round * settings.scenes
    )
    assert policy.sha256[:12] in PATH.with_suffix(".md").read_text()


@pytest.mark.parametrize("task", ["hammering", "wiping", "scooping", "brushing"])
def test_it_completes_the_task_with_a_late_and_noisy_pose(task, tmp_path):
    tracker = {"pose_noise_m": "0.003", "pose_noise_rad": "0.04", "pose_delay_s": "0.1"}
    arguments = {"task": task, "pose": "truth", "seed": "1000", "log_dir": str(tmp_path)}
    (score,) = evaluate(make_plan("tool_task", arguments | tracker), workers=1)
    assert score.outcome == "completed"
