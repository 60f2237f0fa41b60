"""The paper's tool network at full size, 7.8 M random weights, in torch and as our policy."""

from itertools import pairwise
from pathlib import Path

import torch
from torch import nn

from eigendex_ros.policy.contract import load_contract
from eigendex_ros.policy.export import export_policy


class ToolNetwork(nn.Module):
    """As rl_games builds it, one step at a time."""

    def __init__(self) -> None:
        super().__init__()
        torch.manual_seed(0)
        torch.set_num_threads(1)
        self.extra_params = nn.Parameter(torch.randn(6, 32))
        self.rnn = nn.ModuleDict({"rnn": nn.LSTM(172, 1024)})
        self.layer_norm = nn.LayerNorm(1024)
        widths = pairwise((1024, 1024, 1024, 512, 512))
        self.actor_mlp = nn.Sequential(*(m for w in widths for m in (nn.Linear(*w), nn.ELU())))
        self.mu = nn.Linear(512, 29)
        self._mean, self._var, self._state = torch.zeros(140), torch.ones(140), None

    @torch.no_grad()
    def forward(self, observation: torch.Tensor) -> torch.Tensor:
        x = ((observation - self._mean) / (self._var + 1e-5).sqrt()).clamp(-5, 5)
        x, self._state = self.rnn["rnn"](
            torch.cat([x, self.extra_params[0]])[None, None], self._state
        )
        return self.mu(self.actor_mlp(self.layer_norm(x[0, 0])))

    def export(self, folder: Path) -> Path:
        model = {f"a2c_network.{key}": value for key, value in self.state_dict().items()}
        model["running_mean_std.running_mean"] = self._mean
        model["running_mean_std.running_var"] = self._var
        torch.save({"model": model}, source := folder / "full-size.pth")
        contract = load_contract("eigendexplore-sharpa")
        return export_policy(source, contract, source.with_suffix(".onnx")).path
