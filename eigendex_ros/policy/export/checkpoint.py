"""Opens a torch checkpoint without running its code, and runs its actor in torch for comparison."""

import io
import pickle
import re
import warnings
import zipfile
from typing import Any

import numpy as np
import torch

from eigendex_ros.arrays import check_unpacked
from eigendex_ros.errors import InputError, one_line
from eigendex_ros.policy.contract import Contract
from eigendex_ros.policy.export.graph import LAYER_NORM_EPSILON, Actor, Converted, build_graph
from eigendex_ros.policy.export.layouts import read_actor
from eigendex_ros.policy.metadata import MAX_SOURCE_BYTES

_ACTIVATIONS = {
    "elu": torch.nn.ELU,
    "relu": torch.nn.ReLU,
    "tanh": torch.nn.Tanh,
    "selu": torch.nn.SELU,
    "swish": torch.nn.SiLU,
}


def convert_checkpoint(content: bytes, contract: Contract) -> Converted:
    if contract.activation is None:
        raise InputError(
            f"a checkpoint does not name its activation; add `activation:` "
            f"({', '.join(_ACTIVATIONS)}) to contract {contract.name}"
        )
    actor = read_actor(_as_arrays(_load(content)), contract.activation)
    reference = _TorchActor(actor)
    model, ports = build_graph(actor)
    graph = model.SerializeToString()
    return Converted(actor.source_format, graph, ports, actor.sizes, actor.statistics, reference)


def _load(content: bytes) -> Any:
    # Trainers store NumPy numbers beside the weights, under NumPy 1's module name or NumPy 2's.
    scalar, array = np.float32(0).__reduce__()[0], np.zeros(0).__reduce__()[0]
    allowed: list[Any] = [np.dtype, np.ndarray, *(type(np.dtype(code)) for code in "?bBhilefd")]
    for core in ("numpy.core", "numpy._core"):
        allowed += [
            (scalar, f"{core}.multiarray.scalar"),
            (array, f"{core}.multiarray._reconstruct"),
        ]
    try:
        if content.startswith(b"PK"):
            check_unpacked(zipfile.ZipFile(io.BytesIO(content)), MAX_SOURCE_BYTES)
        with torch.serialization.safe_globals(allowed), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return torch.load(io.BytesIO(content), map_location="cpu", weights_only=True)
    except InputError:
        raise
    except pickle.UnpicklingError as error:
        found = re.search(r"GLOBAL (\S+)", str(error))
        raise InputError(
            f"it holds {found[1] if found else 'Python objects'}, which could run code; expected "
            "tensors and numbers only. Save the model's state_dict alone in your trainer"
        ) from None
    except Exception as error:  # A damaged archive fails in many ways.
        if "TorchScript" in str(error):
            raise InputError(
                "a TorchScript file holds code; export the checkpoint instead"
            ) from None
        raise InputError(f"truncated, or not a checkpoint: {one_line(error)[:120]}") from None


def _as_arrays(value: Any, depth: int = 3) -> Any:
    if isinstance(value, torch.Tensor):
        if 4 * value.numel() > MAX_SOURCE_BYTES:  # A view may be far larger than its file.
            raise InputError(f"a tensor is over the limit of {MAX_SOURCE_BYTES:,} bytes")
        return value.detach().float().numpy()
    if isinstance(value, dict) and depth:
        return {key: _as_arrays(each, depth - 1) for key, each in value.items()}
    return value


class _TorchActor:
    """Built from torch's own layers, so that it shares no arithmetic with the ONNX graph."""

    def __init__(self, actor: Actor) -> None:
        self._actor = actor
        self._cells: list[torch.nn.RNNCellBase] = []
        layers: list[torch.nn.Module] = []
        for layer in actor.recurrent:
            kind = torch.nn.LSTMCell if layer.is_lstm else torch.nn.GRUCell
            (w_ih, b_ih), (w_hh, b_hh) = layer.from_input, layer.from_state
            cell = kind(w_ih.shape[1], layer.width)
            self._cells.append(
                _fill(cell, weight_ih=w_ih, weight_hh=w_hh, bias_ih=b_ih, bias_hh=b_hh)
            )
        if actor.layer_norm:
            weight, bias = actor.layer_norm
            norm = torch.nn.LayerNorm(len(weight), LAYER_NORM_EPSILON)
            layers.append(_fill(norm, weight=weight, bias=bias))
        for weight, bias in actor.dense:
            layers.append(_fill(torch.nn.Linear(*weight.shape[::-1]), weight=weight, bias=bias))
            layers.append(_ACTIVATIONS[actor.activation]())
        self._head = torch.nn.Sequential(*layers[:-1])

    @torch.no_grad()
    def __call__(self, observation: np.ndarray, state: dict[str, np.ndarray]) -> list[np.ndarray]:
        actor, x = self._actor, torch.tensor(observation)
        carried, new = map(torch.tensor, state.values()), []
        if actor.mean is not None:
            x = (x - torch.tensor(actor.mean)) / torch.tensor(actor.divisor)
        if actor.clip:
            x = x.clamp(-actor.clip, actor.clip)
        x = torch.cat([x, torch.tensor(actor.embedding)[None]], dim=1)
        for cell in self._cells:
            if isinstance(cell, torch.nn.LSTMCell):
                x, c = cell(x, (next(carried), next(carried)))
                new += [x, c]
            else:
                x = cell(x, next(carried))
                new.append(x)
        return [tensor.numpy() for tensor in (self._head(x), *new)]


def _fill(module: Any, **arrays: np.ndarray) -> Any:
    module.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
    return module
