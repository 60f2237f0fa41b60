"""Sampling model-predictive control: perturb the plan at its knots, and follow the best samples."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from eigendex_ros.errors import Fault
from eigendex_ros.learning.noise import random_directions, scale_to_rms
from eigendex_ros.learning.optimizer.problem import Problem
from eigendex_ros.learning.optimizer.settings import STEP_S, Noise, Search

_TIMID_SHARE = 0.01  # This share of the samples gets this share of the noise.


@dataclass(frozen=True)
class Solution:
    cost: float  # The mean over the executed steps.
    controls: np.ndarray  # (steps, controls)
    states: np.ndarray  # (steps, size), after each control.


class KnotNoise:
    """Every kind has the same total variance, and one seed gives every kind the same draws."""

    def __init__(
        self, search: Search, kind: Noise, rows: np.ndarray, spectrum: np.ndarray, seed: list[int]
    ) -> None:
        """`rows` and `spectrum` are those of `PriorSource.directions`."""
        self._search = search
        self._rng, basis_rng = np.random.default_rng(seed).spawn(2)
        if kind == "random_basis":
            rows = random_directions(rows, basis_rng)
        self._unit_eigen = scale_to_rms(rows, spectrum, 1.0)[:, None] * rows
        self._eigen_share = {"joint_space": 0.0, "eigen_only": 1.0}.get(kind, search.eigen_share)

    def draw(self, iteration: int) -> np.ndarray:
        """(samples, knots, controls). The first sample is the plan itself."""
        search, share = self._search, self._eigen_share
        decay = search.final_noise ** (iteration / search.iterations)
        joint_rad, eigen_rad = decay * search.finger_sigma_rad * np.sqrt([1 - share, share])
        if share and search.added_eigen_rms_rad:
            joint_rad = decay * search.finger_sigma_rad * (share < 1)
            eigen_rad = search.added_eigen_rms_rad / search.knot_factors[1]
        wrist, eigen, joint = (
            self._rng.standard_normal((search.samples, search.knots, width))
            for width in (6, *self._unit_eigen.shape)
        )
        wrist *= decay * np.repeat([search.wrist_sigma_m, search.wrist_sigma_rad], 3)
        fingers = joint_rad * joint + eigen_rad * eigen @ self._unit_eigen
        noise = (
            np.dstack([wrist, fingers]) * np.geomspace(*search.knot_factors, search.knots)[:, None]
        )
        noise[0] = 0
        noise[len(noise) - int(_TIMID_SHARE * len(noise)) :] *= _TIMID_SHARE
        return noise


def elite_weights(costs: np.ndarray, search: Search) -> np.ndarray:
    """A softmax over the cheapest samples' standardised costs. NaN counts as the worst cost."""
    if np.isnan(costs).all():
        raise Fault("the simulation became unstable for every sample")
    costs = np.nan_to_num(costs, nan=np.nanmax(costs))
    elite = np.argsort(costs, kind="stable")[: max(1, int(search.elite_share * len(costs)))]
    best = costs[elite]
    weights = np.zeros(len(costs))
    weights[elite] = np.exp((best[0] - best) / (best.std() + 0.01) / search.temperature)
    return weights / weights.sum()


def solve(
    problem: Problem, search: Search, noise: KnotNoise, stopped: Callable[[], bool] = bool
) -> Solution | None:
    """None if it was stopped."""
    horizon, execute = round(search.horizon_s / STEP_S), round(search.execute_s / STEP_S)
    position = np.linspace(0, search.knots - 1, horizon)
    interpolate = np.maximum(1 - np.abs(position[:, None] - np.arange(search.knots)), 0)
    state, plan = problem.start, problem.reference_controls(0, horizon)
    controls, states, total = [], [], 0.0
    for step in range(0, problem.steps, execute):
        for iteration in range(search.iterations):
            if stopped():
                return None
            samples = problem.clip(plan + interpolate @ noise.draw(iteration))
            weights = elite_weights(problem.simulate(state, step, samples)[1], search)
            plan = np.tensordot(weights, samples, axes=1)
        controls.append(plan[: min(execute, problem.steps - step)])
        (reached,), (cost,) = problem.simulate(state, step, controls[-1][None])
        if np.isnan(cost):
            raise Fault("the simulation became unstable")
        states.append(reached)
        state, total = reached[-1], total + cost * len(reached)
        plan = np.vstack([plan[execute:], problem.reference_controls(step + horizon, execute)])
    return Solution(float(total / problem.steps), np.vstack(controls), np.vstack(states))
