import json

import numpy as np
import pytest
import torch
import yaml
from torch.distributions import MultivariateNormal, Normal
from typer.testing import CliRunner

from eigendex_ros import Controller
from eigendex_ros.cli.main import build_app
from eigendex_ros.config import find, load, shipped_names
from eigendex_ros.errors import InputError
from eigendex_ros.learning.ppo.run import Run
from eigendex_ros.learning.ppo.settings import PpoSettings
from eigendex_ros.learning.ppo.soap import Soap
from eigendex_ros.learning.ppo.train import train

STAGE = {
    "samples": 32,
    "envs": 4,
    "rollout_ticks": 4,
    "minibatches": 2,
    "randomization": {"models": 1},
}
CONFIG = {
    "method": "ppo",
    "contract": "eigendex-allegro",
    "task": "cube-allegro",
    "exploration": {"prior": {"folder": "allegro"}},
    "hidden": [16],
    "stages": [STAGE],
}


@pytest.fixture
def write(tmp_path):
    def write(**changes):
        (tmp_path / "config.yaml").write_text(yaml.safe_dump(CONFIG | changes))
        return tmp_path / "config.yaml"

    return write


def collected(path, out_dir):
    run = Run(load(PpoSettings, path), out_dir)
    run.agent.begin(stage := run.settings.stages[0])
    run.agent.collect(run.make_env(stage))
    return run.agent.ppo


def test_ppo_is_given_the_correlated_density_of_raw_samples(write, tmp_path):
    ppo = collected(write(), tmp_path)
    (mean, joint, eigen), actions = ppo.storage.distribution_params, ppo.storage.actions
    basis = ppo.actor.distribution.basis
    covariance = torch.diag(joint[0, 0] ** 2) + basis.T @ torch.diag(eigen[0, 0] ** 2) @ basis
    stored = ppo.storage.actions_log_prob[..., 0]
    torch.testing.assert_close(stored, MultivariateNormal(mean, covariance).log_prob(actions))
    diagonal = Normal(mean, covariance.diagonal().sqrt()).log_prob(actions).sum(dim=-1)
    assert (stored - diagonal).abs().mean() > 0.5
    assert actions.abs().max() > 1.5


@pytest.mark.parametrize("correlation", [0, 0.9])
def test_the_update_starts_from_a_likelihood_ratio_of_one(write, tmp_path, correlation):
    ppo = collected(
        write(exploration=CONFIG["exploration"] | {"correlation": correlation}), tmp_path
    )
    batch = next(ppo.storage.mini_batch_generator(1, 1))
    ppo.actor(batch.observations, stochastic_output=True)
    torch.testing.assert_close(
        ppo.actor.get_output_log_prob(batch.actions), batch.old_actions_log_prob[:, 0]
    )


def test_the_exported_policy_is_the_trained_mean_and_a_run_resumes(write, tmp_path):
    path, out = write(optimizer="soap"), tmp_path / "run"
    with pytest.raises(InputError, match="no checkpoint"):
        train(path, out, resume=True)
    result = CliRunner().invoke(build_app(), ["train", str(path), "-o", str(out), "--json"])
    assert json.loads(result.stdout)["samples"] == 32
    assert list((out / "tensorboard").iterdir())
    with pytest.raises(InputError, match="pass --resume"):
        train(path, out, resume=False)
    with pytest.raises(InputError, match="was trained with seed 0; the config has 1"):
        train(write(optimizer="soap", seed=1), out, resume=True)

    path = write(
        optimizer="soap", stages=[STAGE, {"envs": 8, "disturbances": {"pose_delay_s": 0.1}}]
    )
    assert train(path, out, resume=True)["samples"] == 64
    run = Run(load(PpoSettings, path), out)
    assert [row["stage"] for row in run.history.curve] == [1, 1, 2]
    env, controller = run.make_env(run.settings.stages[0]), Controller.load(out / "policy.onnx")
    controller.reset(env.q_rad[0])
    for _ in range(3):
        step = controller.step(env.q_rad[0], np.zeros(16), env.object_pose[0], env.goal_pose[0])
        env.step(run.agent.mean_action(env))
        np.testing.assert_allclose(
            step.q_target_rad, env.pipeline.previous_target_rad[0], atol=1e-4
        )
    assert controller.policy.metadata.simulation_only


def test_a_study_trains_every_formulation_and_compares_them(write, tmp_path):
    sizes = {
        "joint_space": 16,
        "eigendexplore": 16,
        "eigen_space": 7,
        "eigen_residual": 23,
        "random_basis": 16,
    }
    path = write(study={"formulations": list(sizes), "seeds": [1, 2]})
    result = train(path, tmp_path / "study", resume=False)
    assert {name: row["n"] for name, row in result["final"].items()} == dict.fromkeys(sizes, 2)
    assert "difference_interval" in result["whole"]["eigendexplore"]
    assert (tmp_path / "study/curves.png").exists()
    for name, size in sizes.items():
        policy = Controller.load(tmp_path / f"study/{name}-1/policy.onnx").policy
        assert len(policy.metadata.probes[0].action) == size


@pytest.mark.parametrize("objective", ["goals", "reference"])
def test_tool_policies_train_and_export(write, tmp_path, objective):
    path = write(
        contract="eigendexplore-sharpa",
        task="hammering",
        objective=objective,
        exploration={"prior": {"folder": "sharpa"}},
        stages=[STAGE | {"reference": {"rest_s": 0, "waypoint_s": 0.05}}],
    )
    result = train(path, tmp_path / "run", resume=False)
    assert len(Controller.load(result["policy"], (0.1, 0.02, 0.02)).joint_names) == 29
    assert (0 <= result.get("add_auc", -1) < 0.1) == (objective == "reference")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"exploration": {"prior": {"folder": "sharpa"}}}, "is for another hand"),
        (
            {"exploration": {"formulation": "eigen_space", "prior": {"folder": "leap"}}},
            "another hand",
        ),
        ({"exploration": {"prior": {"folder": "allegro", "k": 17}}}, "k must be at most 16"),
        ({"exploration": {}}, "eigendexplore needs a prior"),
        ({"task": "cube-leap"}, "is a cube task for leap"),
        ({"objective": "reference"}, "needs waypoints"),
        ({"stages": [STAGE, {"cost": {}}]}, "did you mean costs"),
    ],
)
def test_bad_configs_are_refused_before_anything_is_written(write, tmp_path, changes, cause):
    with pytest.raises(InputError, match=cause):
        train(write(**changes), tmp_path / "run", resume=False)
    assert not (tmp_path / "run").exists()


def test_shipped_configs_build_their_agents(tmp_path):
    paths = [find("training", name) for name in shipped_names("training")]
    paths = [path for path in paths if yaml.safe_load(path.read_text())["method"] == "ppo"]
    assert {Run(load(PpoSettings, path), tmp_path).task.kind for path in paths} == {"cube", "tool"}


def test_soap_beats_adam_on_correlated_inputs():
    def final_loss(optimizer_class):
        torch.manual_seed(0)
        mixing = torch.logspace(0, -2, 8)[:, None] * torch.linalg.qr(torch.randn(8, 8))[0]
        x, layer = torch.randn(256, 8) @ mixing, torch.nn.Linear(8, 4)
        y, optimizer = x @ torch.randn(8, 4), optimizer_class(layer.parameters(), lr=0.03)
        for _ in range(200):
            optimizer.zero_grad()
            (loss := (layer(x) - y).square().mean()).backward()
            optimizer.step()
        return loss.item()

    assert final_loss(Soap) < 0.3 * final_loss(torch.optim.Adam)
