import json

import numpy as np
import pytest
import torch
from rsl_rl.models import MLPModel
from tensordict import TensorDict
from torch.distributions import MultivariateNormal, kl_divergence

from eigendex_ros.learning.distribution import CorrelatedActor, EigenDEXploreDistribution
from eigendex_ros.learning.noise import (
    PriorSource,
    eigendexplore_noise,
    random_directions,
    scale_to_rms,
)
from eigendex_ros.policy.contract import load_contract

CLASS_NAME = "eigendex_ros.learning.distribution:EigenDEXploreDistribution"


def make(seed, joint_scale=1.0):
    rng = np.random.default_rng(seed)
    basis = np.random.default_rng(0).normal(size=(9, 22)) / 4
    distribution = EigenDEXploreDistribution(
        22, basis, joint_scale * rng.uniform(0.3, 1, 22), rng.uniform(0.3, 2, 9)
    )
    distribution.update(torch.tensor(rng.normal(size=(64, 22)), dtype=torch.float32))
    return distribution


def dense(distribution):
    joint, eigen = (
        distribution.log_joint_sigma.double().exp(),
        distribution.log_eigen_sigma.double().exp(),
    )
    basis = distribution.basis.double()
    covariance = torch.diag(joint**2) + basis.T @ torch.diag(eigen**2) @ basis
    return MultivariateNormal(distribution.mean.double(), covariance)


@pytest.mark.parametrize("joint_scale", [1.0, 0.3, 0.01])
@pytest.mark.parametrize("mixed_precision", [False, True])
def test_density_entropy_and_kl_equal_a_dense_gaussians(joint_scale, mixed_precision):
    torch.manual_seed(0)
    old, new = make(1, joint_scale), make(2, joint_scale)
    with torch.autocast("cpu", torch.bfloat16, enabled=mixed_precision):
        action = old.sample()
        ours = old.log_prob(action), old.entropy, old.kl_divergence(old.params, new.params)
    exact = (
        dense(old).log_prob(action.double()),
        dense(old).entropy(),
        kl_divergence(dense(old), dense(new)),
    )
    for value, expected in zip(ours, exact, strict=True):
        torch.testing.assert_close(value.double(), expected, rtol=2e-5, atol=1e-3)


@pytest.mark.parametrize("joint_scale", [1.0, 0.01])
def test_the_mean_and_both_scales_get_the_dense_gradient_and_the_basis_none(joint_scale):
    torch.manual_seed(0)
    distribution = make(1, joint_scale)
    distribution.update(mean := distribution.mean.requires_grad_())
    action, scales = distribution.sample(), [*distribution.parameters(), mean]
    ours = torch.autograd.grad(distribution.log_prob(action).sum(), scales)
    exact = torch.autograd.grad(dense(distribution).log_prob(action.double()).sum(), scales)
    assert [len(gradient) for gradient in ours] == [22, 9, 64]
    torch.testing.assert_close(ours, exact, rtol=1e-3, atol=1e-3)


def test_samples_have_the_covariance():
    torch.manual_seed(0)
    distribution = make(1)
    expected = dense(distribution).covariance_matrix[0].float()
    distribution.update(torch.zeros(200_000, 22))
    torch.testing.assert_close(distribution.sample().T.cov(), expected, rtol=0, atol=0.03)


def test_initial_variance_is_the_baselines_half_in_each_branch():
    contract = load_contract("eigendexplore-sharpa")
    source, half_rad = (
        PriorSource(folder="sharpa", k=9),
        (contract.upper_rad - contract.lower_rad) / 2,
    )
    noise = eigendexplore_noise(*source.directions(contract.joint_names), half_rad)
    basis, joint, eigen = (np.array(noise[key]) for key in ("basis", "joint_sigma", "eigen_sigma"))
    eigen_variance = eigen**2 @ basis**2
    np.testing.assert_allclose(joint**2, [1] * 7 + [0.5] * 22)
    assert not eigen_variance[:7].any()
    assert eigen_variance[7:].mean() == pytest.approx(0.5)
    prior = source.read()
    np.testing.assert_allclose(
        eigen / eigen[0],
        np.sqrt(prior.explained_variance / prior.explained_variance[0])[:9],
        rtol=1e-5,
    )
    np.testing.assert_allclose((basis * half_rad)[:, 7:], prior.components[:9])


def test_the_releases_known_answers(reference_data):
    page = json.loads((reference_data / "priors/sharpa_page_pca3.json").read_text())
    half_rad = np.subtract(page["joint_upper"], page["joint_lower"]) / 2
    rows, std_rad = np.array(page["components"]), np.array(page["component_std"])
    default = eigendexplore_noise(rows, std_rad, half_rad)["eigen_sigma"]
    np.testing.assert_allclose(default, [2.0390, 1.3675, 0.8612], atol=1e-4)
    simtoolreal = eigendexplore_noise(rows, std_rad**0.5, half_rad, sigma=2**0.5)["eigen_sigma"]
    np.testing.assert_allclose(simtoolreal, [2.5827, 2.1152, 1.6785], atol=1e-4)


def test_the_random_basis_keeps_rank_joints_and_variance():
    rows, spectrum = PriorSource(folder="sharpa").directions(
        load_contract("simtoolreal").joint_names
    )
    random = random_directions(rows, np.random.default_rng(0))
    np.testing.assert_allclose(random @ random.T, np.eye(len(rows)), atol=1e-12)
    assert not random[:, :7].any()
    assert np.square(random @ rows.T).sum() / len(rows) < 0.5
    np.testing.assert_allclose(
        scale_to_rms(random, spectrum, 1), scale_to_rms(rows, spectrum, 1), rtol=1e-5
    )


def actor_arguments(batch):
    noise = {"basis": [[1.0, 1.0, 0.0]], "joint_sigma": 0.1, "eigen_sigma": [2.0]}
    observations = TensorDict({"policy": torch.zeros(batch, 4)}, batch_size=[batch])
    arguments = observations, {"actor": ["policy"]}, "actor", 3
    return arguments, {"hidden_dims": [4], "distribution_cfg": {"class_name": CLASS_NAME, **noise}}


def test_rsl_rl_builds_it_by_name_and_exports_the_mean():
    arguments, keywords = actor_arguments(1)
    actor = MLPModel(*arguments, **keywords)
    actor(arguments[0], stochastic_output=True)
    torch.testing.assert_close(actor.as_onnx()(arguments[0]["policy"]), actor.output_mean)


def test_correlated_noise_persists_and_keeps_its_variance_until_a_reset():
    torch.manual_seed(0)
    arguments, keywords = actor_arguments(20_000)
    actor, observations = CorrelatedActor(*arguments, correlation=0.9, **keywords), arguments[0]
    with torch.no_grad():
        first, second = (actor(observations, stochastic_output=True)[:, 0] for _ in range(2))
        actor.reset(torch.ones(20_000))
        third = actor(observations, stochastic_output=True)[:, 0]
    expected = torch.tensor([[4.01, 3.6, 0], [3.6, 4.01, 0], [0, 0, 4.01]])
    torch.testing.assert_close(
        torch.stack([first, second, third]).cov(), expected, rtol=0, atol=0.15
    )
