"""EigenDEXplore for rsl_rl: Sigma = diag(sigma_q^2) + E^T diag(sigma_e^2) E. It needs no ROS."""

import math
from typing import Any

import torch
from numpy.typing import ArrayLike
from rsl_rl.models import MLPModel
from rsl_rl.modules.distribution import Distribution
from tensordict import TensorDict
from torch import nn

from eigendex_ros.learning.covariance import Covariance, full_precision

MIN_JOINT_SIGMA = 1e-3  # Keeps Sigma invertible.
_LOG_2PI = math.log(2 * math.pi)


class EigenDEXploreDistribution(Distribution):
    """A Gaussian over raw, unclipped actions. `basis` is E, (k, actions), and stays fixed.

    Both sigmas are learned and shared by the batch, so one small float64 inverse serves
    every sample. `noise.eigendexplore_noise` makes the arguments from a prior.
    """

    basis: torch.Tensor

    def __init__(
        self, output_dim: int, basis: ArrayLike, joint_sigma: ArrayLike, eigen_sigma: ArrayLike
    ) -> None:
        super().__init__(output_dim)
        rows, joint, eigen = (
            torch.tensor(values, dtype=torch.float32)
            for values in (basis, joint_sigma, eigen_sigma)
        )
        if rows.shape != (eigen.numel(), output_dim) or joint.numel() not in (1, output_dim):
            raise ValueError(
                f"expected a basis of shape (k, {output_dim}), k eigen sigmas, and 1 or "
                f"{output_dim} joint sigmas; got {tuple(rows.shape)}, {eigen.numel()} and "
                f"{joint.numel()}"
            )
        if not (rows.isfinite().all() and (joint > 0).all() and (eigen > 0).all()):
            raise ValueError("expected a finite basis and sigmas above 0")
        self.register_buffer("basis", rows)
        self.log_joint_sigma = nn.Parameter(joint.log().expand(output_dim).clone())
        self.log_eigen_sigma = nn.Parameter(eigen.log())

    @property
    def joint_sigma(self) -> torch.Tensor:
        return self.log_joint_sigma.exp().clamp(min=MIN_JOINT_SIGMA)

    @property
    def eigen_sigma(self) -> torch.Tensor:
        return self.log_eigen_sigma.exp()

    def update(self, mlp_output: torch.Tensor) -> None:
        self._mean, self._fresh_sigma = mlp_output.float(), self.eigen_sigma
        self._whole = self._fresh = Covariance(self.basis, self.joint_sigma, self._fresh_sigma)

    def condition(self, previous: torch.Tensor, correlation: float) -> None:
        """After `update`: eigen noise that keeps `correlation` of the last step's (batch, k)."""
        with full_precision(previous):
            self._mean = self._mean + (correlation * previous * self.eigen_sigma) @ self.basis
        self._fresh_sigma = self.eigen_sigma * math.sqrt(1 - correlation**2)
        self._fresh = Covariance(self.basis, self.joint_sigma, self._fresh_sigma)

    @torch.no_grad()
    def sample(self) -> torch.Tensor:
        self.eigen_draw = self._mean.new_empty(*self._mean.shape[:-1], len(self.basis)).normal_()
        with full_precision(self._mean):
            eigen = (self.eigen_draw * self._fresh_sigma) @ self.basis
        return self._mean + self.joint_sigma * torch.randn_like(self._mean) + eigen

    def log_prob(self, outputs: torch.Tensor) -> torch.Tensor:
        distance = self._fresh.squared_distance(self._mean - outputs)
        return -0.5 * (distance + (self.output_dim * _LOG_2PI + self._fresh.log_determinant))

    @property
    def entropy(self) -> torch.Tensor:
        """Not conditioned on earlier noise, as in the release."""
        entropy = 0.5 * (self.output_dim * (1 + _LOG_2PI) + self._whole.log_determinant)
        return entropy.expand(self._mean.shape[:-1])

    def kl_divergence(
        self, old_params: tuple[torch.Tensor, ...], new_params: tuple[torch.Tensor, ...]
    ) -> torch.Tensor:
        """KL(old || new), as rsl_rl expects."""
        old, new = (
            Covariance(self.basis, *(sigma.flatten(0, -2)[0] for sigma in params[1:]))
            for params in (old_params, new_params)
        )
        trace = torch.linalg.solve(new.matrix, old.matrix).trace().float()
        shape = trace - self.output_dim + new.log_determinant - old.log_determinant
        return 0.5 * (shape + new.squared_distance(old_params[0] - new_params[0]))

    @property
    def params(self) -> tuple[torch.Tensor, ...]:
        """The mean and both sigmas, each with the batch axes that rsl_rl's storage needs."""
        batch = self._mean.shape[:-1]
        return self._mean, self.joint_sigma.expand(*batch, -1), self._fresh_sigma.expand(*batch, -1)

    @property
    def mean(self) -> torch.Tensor:
        return self._mean

    @property
    def std(self) -> torch.Tensor:
        return self._whole.matrix.diagonal().sqrt().float().expand_as(self._mean)

    @property
    def input_dim(self) -> int:
        return self.output_dim

    def deterministic_output(self, mlp_output: torch.Tensor) -> torch.Tensor:
        return mlp_output

    def as_deterministic_output_module(self) -> nn.Module:
        return nn.Identity()


class CorrelatedActor(MLPModel):
    """An actor whose eigen noise persists over time: eta <- rho eta + sqrt(1 - rho^2) xi.

    The update needs the eta that each action was conditioned on, and rsl_rl hands it nothing but
    observations. So eta is stored among them, in a group that no network reads.
    """

    GROUP = "eigen_noise"
    distribution: EigenDEXploreDistribution

    def __init__(self, obs: TensorDict, *args: Any, correlation: float, **kwargs: Any) -> None:
        super().__init__(obs, *args, **kwargs)
        if not 0 <= correlation < 1:
            raise ValueError(f"correlation must be at least 0 and below 1, got {correlation}")
        self._correlation = correlation
        self._eta = obs[self.GROUP] = torch.randn(len(obs), len(self.distribution.basis))

    def forward(
        self,
        obs: TensorDict,
        masks: Any = None,
        hidden_state: Any = None,
        stochastic_output: bool = False,
    ) -> torch.Tensor:
        mean = super().forward(obs, masks, hidden_state)
        if not stochastic_output:
            return mean
        acting = not torch.is_grad_enabled()
        if acting:
            if len(self._eta) != len(obs):
                self._eta = torch.randn(len(obs), self._eta.shape[1])
            self._eta = obs[self.GROUP] = self._eta.to(mean.device)
        self.distribution.update(mean)
        self.distribution.condition(obs[self.GROUP], self._correlation)
        action = self.distribution.sample()
        if acting:
            fresh = math.sqrt(1 - self._correlation**2) * self.distribution.eigen_draw
            self._eta = self._correlation * self._eta + fresh
        return action

    def reset(self, dones: torch.Tensor | None = None, hidden_state: Any = None) -> None:
        fresh = torch.randn_like(self._eta)
        self._eta = fresh if dones is None else torch.where(dones[:, None] > 0, fresh, self._eta)
