import numpy as np
import pytest
import torch
import yaml

from eigendex_ros.errors import InputError
from eigendex_ros.learning.tool import distill
from eigendex_ros.learning.tool.dagger import Collector
from eigendex_ros.learning.tool.features import feature_map
from eigendex_ros.learning.tool.learner import Learner
from eigendex_ros.learning.tool.scenes import Scenes
from eigendex_ros.learning.tool.teacher import Teacher
from eigendex_ros.policy.export import export_policy
from eigendex_ros.policy.policy_file import load_policy

TINY = {
    "widths": (32, 32, 32),
    "scenes": 4,
    "rounds": 3,
    "ticks_per_round": 40,
    "updates_per_round": 20,
    "batch_size": 64,
    "bfloat16": False,
}


@pytest.fixture
def write_config(settings, tmp_path):
    def write(**changes):
        path = tmp_path / "tiny.yaml"
        path.write_text(yaml.safe_dump(settings.model_dump(mode="json") | TINY | changes))
        return path

    return write


def test_the_exported_lstm_is_the_student_that_learned(contract, settings, tools, tmp_path):
    torch.manual_seed(0)
    rng, tiny = np.random.default_rng(0), settings.model_copy(update=TINY)
    learner = Learner(tiny, feature_map(contract, settings.grasps), 29)
    teacher, scenes = Teacher(contract, [settings.grasps]), Scenes(contract, 8, tools, 0.5)
    collector = Collector(scenes, teacher, settings.disturbances, rng)
    observations, actions, _ = collector.collect(learner.act, 0, 60)
    learner.add(**learner.prepare(observations, actions))
    losses = [learner.fit(index, rng) for index in range(tiny.rounds)]
    assert losses[-1] < 0.7 * losses[0]

    torch.save(learner.checkpoint(), tmp_path / "student.pth")
    policy = load_policy(
        export_policy(tmp_path / "student.pth", contract, tmp_path / "s.onnx").path
    )
    statistics = policy.metadata.input_statistics
    np.testing.assert_allclose(statistics.mean, observations.mean(0, dtype=float), atol=1e-5)
    np.testing.assert_allclose(statistics.std, observations.std(0, dtype=float), atol=1e-5)
    unclipped = (np.abs(observations - statistics.mean) <= 5 * np.array(statistics.std)).all(1)
    steps = observations[unclipped][:50]
    exported = np.vstack([policy.network.step(step[None]) for step in steps])  # Carries its state.
    np.testing.assert_allclose(exported, learner.act(steps), atol=1e-4)


def test_train_tunes_the_grasps_and_exports_a_simulation_only_policy(write_config, tmp_path):
    config = write_config(search={"generations": 1, "population": 4, "episodes": 1})
    result = distill.train(config, tmp_path / "run", resume=False)
    policy = load_policy(result["policy"])
    assert policy.metadata.simulation_only
    assert policy.contract.name == "eigendexplore-sharpa"
    assert result["control_steps"] == policy.metadata.provenance["control_steps"] == 4 * 3 * 40
    tuned = yaml.safe_load((tmp_path / "run" / "grasps.json").read_text())
    assert tuned["low"] != yaml.safe_load(config.read_text())["grasps"]["low"]


def test_an_interrupted_run_resumes_with_its_samples(write_config, tmp_path, monkeypatch):
    fit, fitted, run = Learner.fit, [], tmp_path / "run"

    def fit_until_interrupted(learner, index, rng):
        fitted.append((index, len(learner.samples)))
        if len(fitted) == 3:
            raise KeyboardInterrupt
        return fit(learner, index, rng)

    monkeypatch.setattr(Learner, "fit", fit_until_interrupted)
    with pytest.raises(KeyboardInterrupt):
        distill.train(write_config(), run, resume=False)
    with pytest.raises(InputError, match="not an empty folder"):
        distill.train(write_config(), run, resume=False)
    with pytest.raises(InputError, match="started with another seed"):
        distill.train(write_config(seed=5), run, resume=True)
    with pytest.raises(InputError, match="has done 2 rounds"):
        distill.train(write_config(rounds=1), run, resume=True)
    result = distill.train(write_config(rounds=4), run, resume=True)
    per_round = fitted[0][1]
    assert fitted[3:] == [(2, 3 * per_round), (3, 4 * per_round)]
    assert result["samples"] == 4 * per_round
    with pytest.raises(InputError, match="has finished"):
        distill.train(write_config(), run, resume=True)


@pytest.mark.parametrize(
    ("changes", "resume", "message"),
    [
        ({"tasks": ["cube-leap"]}, False, "is a cube task"),
        ({"round": 3}, False, "did you mean rounds"),
        ({"format_version": 2}, False, "format version 2"),
        ({}, True, "no run to resume"),
    ],
)
def test_bad_input_is_refused_before_any_writing(write_config, tmp_path, changes, resume, message):
    with pytest.raises(InputError, match=message):
        distill.train(write_config(**changes), tmp_path / "run", resume)
    assert not (tmp_path / "run").exists()
