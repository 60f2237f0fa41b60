"""SOAP (Vyas et al., 2024): Adam in the eigenbasis of Shampoo's preconditioner."""

from collections.abc import Iterable
from typing import Any

import torch

_MOMENTUM, _MEMORY = 0.9, 0.99
_REFRESH_STEPS = 20


class Soap(torch.optim.Optimizer):
    """Matrices are rotated on both sides; other parameters get plain Adam."""

    def __init__(self, params: Iterable[torch.Tensor], lr: float) -> None:
        super().__init__(params, {"lr": lr})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for param in group["params"]:
                if param.grad is not None:
                    param.sub_(_direction(self.state[param], param.grad), alpha=group["lr"])


def _direction(state: dict[str, Any], grad: torch.Tensor) -> torch.Tensor:
    if not state:
        state.update(step=0, mean=torch.zeros_like(grad), square=torch.zeros_like(grad))
    state["step"] += 1
    mean = state["mean"].lerp_(grad, 1 - _MOMENTUM) / (1 - _MOMENTUM ** state["step"])
    if grad.ndim != 2:
        return mean / _spread(state, grad)
    left, right = _basis(state, 0, grad @ grad.T), _basis(state, 1, grad.T @ grad)
    return left @ (left.T @ mean @ right / _spread(state, left.T @ grad @ right)) @ right.T


def _spread(state: dict[str, Any], grad: torch.Tensor) -> torch.Tensor:
    square = state["square"].lerp_(grad.square(), 1 - _MEMORY)
    return (square / (1 - _MEMORY ** state["step"])).sqrt_().add_(1e-8)


def _basis(state: dict[str, Any], axis: int, outer: torch.Tensor) -> torch.Tensor:
    """The eigenvectors of the gradient's running covariance along one axis, strongest first."""
    covariance = state.setdefault(f"covariance_{axis}", torch.zeros_like(outer))
    covariance.lerp_(outer, 1 - _MEMORY)
    key = f"basis_{axis}"
    if key not in state:
        state[key] = torch.linalg.eigh(covariance.double())[1].flip(1).to(outer.dtype)
    elif state["step"] % _REFRESH_STEPS == 0:
        # One power iteration keeps each vector near the one that its second moment belongs to.
        product = covariance @ state[key]
        order = (state[key] * product).sum(dim=0).argsort(descending=True)
        state["square"] = state["square"].index_select(axis, order)
        state[key] = torch.linalg.qr(product[:, order])[0]
    return state[key]
