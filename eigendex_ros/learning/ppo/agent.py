"""The networks, their noise and rsl_rl's PPO, for one of the formulations."""

from typing import Any

import numpy as np
import torch
from rsl_rl.algorithms import PPO
from rsl_rl.models import MLPModel
from rsl_rl.storage import RolloutStorage
from tensordict import TensorDict

from eigendex_ros.config import validate
from eigendex_ros.learning.distribution import CorrelatedActor, EigenDEXploreDistribution
from eigendex_ros.learning.envs.base import Env
from eigendex_ros.learning.noise import eigendexplore_noise, random_directions
from eigendex_ros.learning.ppo.settings import Exploration, PpoSettings, Stage
from eigendex_ros.learning.ppo.soap import Soap
from eigendex_ros.policy.action import ActionRule
from eigendex_ros.policy.contract import Contract

_GROUPS = {"actor": ["actor"], "critic": ["critic"]}


def with_formulation(contract: Contract, exploration: Exploration) -> Contract:
    """The contract that the policy is trained and exported with."""
    document, name = contract.model_dump(), exploration.formulation
    document["activation"] = "elu"
    document["action"]["formulation"] = "joint_space" if name == "random_basis" else name
    if (source := exploration.prior) and name in ("eigen_space", "eigen_residual"):
        source.directions(contract.joint_names)  # Refuses another hand's prior.
        keys = source.model_dump(include={"k", "layout", "joint_names"})
        document["action"]["prior"] = {"folder": source.path, **keys}
        if all(spec.term != "prior_coefficients" for spec in contract.observation.terms):
            document["observation"]["terms"] += ({"term": "prior_coefficients"},)
    return validate(Contract, document, contract.name)


def distribution_config(contract: Contract, exploration: Exploration, seed: int) -> dict[str, Any]:
    """rsl_rl's `distribution_cfg`."""
    if not exploration.prior or exploration.formulation not in ("eigendexplore", "random_basis"):
        return {
            "class_name": "GaussianDistribution",
            "init_std": exploration.sigma,
            "std_type": "log",
        }
    rows, spectrum = exploration.prior.directions(contract.joint_names)
    if exploration.formulation == "random_basis":
        rows = random_directions(rows, np.random.default_rng(seed))
    half_rad = (contract.upper_rad - contract.lower_rad) / 2
    scale_rad = np.array(
        [
            contract.group_of(n).scale_rad or h
            for n, h in zip(contract.joints, half_rad, strict=True)
        ]
    )
    noise = eigendexplore_noise(
        rows, spectrum, scale_rad, exploration.sigma, exploration.eigen_share
    )
    return {"class_name": EigenDEXploreDistribution, **noise}


class Agent:
    def __init__(
        self, settings: PpoSettings, env: Env, device: str, processes: dict[str, int] | None
    ) -> None:
        """`processes` is rsl_rl's `multi_gpu_cfg`."""
        self._device, self._actions = device, ActionRule(env.contract).size
        example = self._observations(env)
        shared: dict[str, Any] = {"hidden_dims": settings.hidden, "obs_normalization": True}
        noise = distribution_config(env.contract, settings.exploration, settings.seed)
        own = shared | {"distribution_cfg": noise}
        actor: MLPModel
        if correlation := settings.exploration.correlation:
            actor = CorrelatedActor(
                example, _GROUPS, "actor", self._actions, correlation=correlation, **own
            )
        else:
            actor = MLPModel(example, _GROUPS, "actor", self._actions, **own)
        with torch.no_grad():
            actor.mlp[-1].weight *= 0.1  # At first, the noise alone moves the hand.
        self._widths = {key: value.shape[1] for key, value in example.items()}
        self.ppo = PPO(
            actor,
            MLPModel(example, _GROUPS, "critic", 1, **shared),
            self._storage(1, 1),
            use_clipped_value_loss=False,
            use_mixed_precision=settings.mixed_precision,
            device=device,
            multi_gpu_cfg=processes,
        )
        if settings.optimizer == "soap":
            self.ppo.optimizer = Soap(
                self.ppo.optimizer.param_groups[0]["params"], self.ppo.learning_rate
            )

    def begin(self, stage: Stage) -> None:
        ppo = self.ppo
        ppo.storage = self._storage(stage.envs, stage.rollout_ticks)
        ppo.num_learning_epochs, ppo.num_mini_batches = stage.epochs, stage.minibatches
        ppo.gamma, ppo.lam, ppo.entropy_coef = (
            stage.discount,
            stage.gae_lambda,
            stage.entropy_weight,
        )

    def collect(self, env: Env) -> None:
        """Fills the storage with one rollout."""
        with torch.inference_mode():
            observations = self._observations(env)
            for _ in range(self.ppo.storage.num_transitions_per_env):
                result = env.step(self.ppo.act(observations).cpu().numpy())
                reward, done, timed_out = (
                    torch.as_tensor(x, dtype=torch.float32, device=self._device) for x in result
                )
                observations = self._observations(env)
                self.ppo.process_env_step(observations, reward, done, {"time_outs": timed_out})
            self.ppo.compute_returns(observations)

    def update(self, kl_target: float) -> dict[str, float]:
        """Learns from the rollout, and returns the losses and the size of the noise."""
        self.ppo.desired_kl = kl_target
        losses, _ = self.ppo.update()
        distribution = self.ppo.actor.distribution
        values = {f"{name}_loss": loss for name, loss in losses.items()}
        values["learning_rate"] = self.ppo.learning_rate
        values["noise_rms"] = distribution.std[0].square().mean().sqrt().item()
        if isinstance(distribution, EigenDEXploreDistribution):
            values["joint_noise_rms"] = distribution.joint_sigma.square().mean().sqrt().item()
        return values

    def mean_action(self, env: Env) -> np.ndarray:
        with torch.inference_mode():
            return self.ppo.actor(self._observations(env)).cpu().numpy()

    def _observations(self, env: Env) -> TensorDict:
        groups = {"actor": env.actor_input, "critic": env.critic_input}
        return TensorDict(groups, batch_size=[env.size], device=self._device)

    def _storage(self, envs: int, ticks: int) -> RolloutStorage:
        groups = {key: torch.zeros(envs, width) for key, width in self._widths.items()}
        example = TensorDict(groups, batch_size=[envs])
        return RolloutStorage("rl", envs, ticks, example, [self._actions], self._device)
