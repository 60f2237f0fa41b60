"""Log-probability and entropy, forward and backward, beside the class that the release uses."""

import numpy as np
import torch
from torch.distributions import LowRankMultivariateNormal

from benchmarks.common import timed_ms, times
from eigendex_ros.learning.distribution import EigenDEXploreDistribution

_JOINTS, _RANK, _BATCH = 22, 9, 16_384


def measure() -> dict:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    ours = EigenDEXploreDistribution(
        _JOINTS, torch.randn(_RANK, _JOINTS).tolist(), 0.7, [0.3] * _RANK
    )
    mean, action = torch.randn(_BATCH, _JOINTS, requires_grad=True), torch.randn(_BATCH, _JOINTS)

    def our_step() -> torch.Tensor:
        ours.update(mean)
        return _backward(ours.log_prob(action), ours.entropy)

    def peer_step() -> torch.Tensor:  # Its sigmas are shared by the batch, which is its fast case.
        factor, diagonal = ours.basis.T * ours.eigen_sigma, ours.joint_sigma**2
        peer = LowRankMultivariateNormal(mean, factor, diagonal, validate_args=False)
        return _backward(peer.log_prob(action), peer.entropy())

    def _backward(log_prob: torch.Tensor, entropy: torch.Tensor) -> torch.Tensor:
        mean.grad = None
        (log_prob.mean() + entropy.mean()).backward()
        return log_prob.detach()

    error = float((our_step() - peer_step()).abs().max())

    def medians_ms(turns: int, calls: int) -> np.ndarray:
        sides = our_step, peer_step
        found = [[[timed_ms(side) for _ in range(calls)] for side in sides] for _ in range(turns)]
        return np.median(found, axis=(0, 2))

    cold_ms = medians_ms(100, 1)  # Each call finds the caches full of the other side's work.
    square = torch.eye(_JOINTS)  # The floor: the one product that every sample needs.
    floor_ms = np.median([timed_ms(lambda: action @ square) for _ in range(200)])
    also = {"floor_ms": floor_ms, "max_error": error, "cold_ratio": cold_ms[1] / cold_ms[0]}
    return times(*medians_ms(10, 20), "ms", **also)
