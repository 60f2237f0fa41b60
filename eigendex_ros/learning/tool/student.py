"""A network without memory, in the shape of SimToolReal's: LSTM, LayerNorm, then ELU layers."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import nn

_EMBEDDING = (6, 32)  # SAPG's, which the student does not use.
_FORGET_BIAS = -30.0
_VARIANCE_FLOOR = 1e-5  # rl_games adds this.


class Student(nn.Module):
    """Trains on shuffled steps. An LSTM cell that forgets at once is just a gated layer."""

    center: torch.Tensor

    def __init__(self, features: int, widths: Sequence[int], actions: int) -> None:
        super().__init__()
        self.register_buffer("center", torch.zeros(features))
        self.gates = nn.Linear(features, 3 * widths[0])
        self.layer_norm = nn.LayerNorm(widths[0])
        layers = ((nn.Linear(*sizes), nn.ELU()) for sizes in pairwise(widths))
        self.actor_mlp = nn.Sequential(*(module for layer in layers for module in layer))
        self.mu = nn.Linear(widths[-1], actions)

    def forward(self, features: torch.Tensor, bfloat16: bool = False) -> torch.Tensor:
        admit, value, emit = self.gates(features - self.center).chunk(3, dim=-1)
        hidden = emit.sigmoid() * (admit.sigmoid() * value.tanh()).tanh()
        with torch.autocast("cpu", enabled=bfloat16):
            hidden = self.actor_mlp(self.layer_norm(hidden))
        return self.mu(hidden.float())

    @torch.no_grad()
    def rl_games_checkpoint(self, feature_map: np.ndarray, moments: np.ndarray) -> dict:
        """`moments` holds the sums of the training observations to the powers 0, 1 and 2."""
        count, mean, square = moments[0, 0], *torch.tensor(moments[1:] / moments[0])
        variance = (square - mean**2).clamp(min=0)
        from_observation = self.gates.weight.double() @ torch.tensor(feature_map)
        bias = self.gates.bias + from_observation @ mean - self.gates.weight @ self.center
        weight = from_observation * (variance + _VARIANCE_FLOOR).sqrt()

        def with_forget_gate(rows: torch.Tensor, fill: float) -> torch.Tensor:
            admit, value, emit = rows.float().chunk(3)
            return torch.cat([admit, torch.full_like(admit, fill), value, emit])

        width = len(bias) // 3
        network = {
            "extra_params": torch.zeros(_EMBEDDING),
            "rnn.rnn.weight_ih_l0": with_forget_gate(
                nn.functional.pad(weight, (0, _EMBEDDING[1])), 0
            ),
            "rnn.rnn.bias_ih_l0": with_forget_gate(bias, _FORGET_BIAS),
            "rnn.rnn.weight_hh_l0": torch.zeros(4 * width, width),
            "rnn.rnn.bias_hh_l0": torch.zeros(4 * width),
        }
        network |= {
            k: v for k, v in self.state_dict().items() if not k.startswith(("gates", "center"))
        }
        normalizer = {"running_mean": mean, "running_var": variance, "count": torch.tensor(count)}
        return {
            "model": {f"a2c_network.{key}": value for key, value in network.items()}
            | {f"running_mean_std.{key}": value for key, value in normalizer.items()}
        }
