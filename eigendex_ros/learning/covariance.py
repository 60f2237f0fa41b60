"""The algebra of Sigma = A^T diag(v) A, where A stacks the joint axes on the eigen directions."""

from typing import Any

import torch
from torch.nn.functional import pad

_FLOAT32_CONDITION = 300  # Up to here, float32 keeps a squared distance within about 1e-4.
_LANES = 16  # A product with a whole number of vector registers in each row is 40% faster.


def full_precision(tensor: torch.Tensor) -> torch.autocast:
    return torch.autocast(tensor.device.type, enabled=False)


class Covariance:
    """Inverts once, in float64. The gradients for the variances v are in closed form."""

    def __init__(
        self, basis: torch.Tensor, joint_sigma: torch.Tensor, eigen_sigma: torch.Tensor
    ) -> None:
        spare = -sum(basis.shape) % _LANES
        self._variances = torch.cat([joint_sigma, eigen_sigma, basis.new_zeros(spare)]).square()
        axes = pad(basis.double(), (0, 0, len(joint_sigma), spare)).fill_diagonal_(1)
        self.matrix = (axes.T * self._variances) @ axes
        with torch.no_grad():
            factor = torch.linalg.cholesky(self.matrix)
            self._pull = torch.cholesky_solve(axes.T, factor)  # Sigma^-1 A^T
            slope = (self._pull.T * axes).sum(1).float()  # d log det / d v
            rest = (2 * factor.diagonal().log().sum()).float()
            if self.matrix.max() * self._pull.max() < _FLOAT32_CONDITION:
                self._pull = self._pull.float()
        self.log_determinant = rest + slope.dot(self._variances - self._variances.detach())

    def squared_distance(self, offset: torch.Tensor) -> torch.Tensor:
        """offset^T Sigma^-1 offset, along the last axis."""
        return _SquaredDistance.apply(offset, self._variances, self._pull)


class _SquaredDistance(torch.autograd.Function):
    """With z = A Sigma^-1 offset, it is v . z^2, and its slope in v is -z^2: one product in all."""

    @staticmethod
    def forward(
        ctx: Any, offset: torch.Tensor, variances: torch.Tensor, pull: torch.Tensor
    ) -> torch.Tensor:
        with full_precision(offset):
            z = offset.to(pull.dtype) @ pull
            ctx.save_for_backward(z[..., : len(pull)], squares := z * z)
            return (squares @ variances.to(pull.dtype)).float()

    @staticmethod
    def backward(ctx: Any, grad: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, None]:
        z_joint, squares = ctx.saved_tensors
        with full_precision(grad):
            slope = -grad.flatten().to(squares.dtype) @ squares.view(-1, squares.shape[-1])
        return z_joint * (2 * grad[..., None]), slope, None
