"""Finds the actor among the tensors of an rl_games or rsl_rl checkpoint."""

import re
from typing import Any

import numpy as np

from eigendex_ros.errors import InputError
from eigendex_ros.policy.contract import Activation
from eigendex_ros.policy.export.graph import Actor, Affine, Recurrent
from eigendex_ros.policy.metadata import InputStatistics

# Tensors that the mean does not use: noise scales, bases, critics and counters.
_RL_GAMES_UNUSED = (
    r"value_mean_std\.|running_mean_std\.count|a2c_network\."
    r"(sigma|value\.|critic_|c_rnn\.|c_layer_norm\.|eigendexplore|noise_eigadd)"
)
_RSL_RL_UNUSED = r"distribution\.|(log_)?std$|critic|memory_c\.|.*normalizer\.(_var|count)$"


class _Tensors:
    """Hands out each tensor once, so that whatever is left over can be refused."""

    def __init__(self, state: Any) -> None:
        if not isinstance(state, dict):
            raise InputError(f"expected a dictionary of tensors, found {type(state).__name__}")
        # torch.compile wraps a model, and puts its own name in the keys.
        self.left = {str(key).replace("_orig_mod.", ""): value for key, value in state.items()}

    def take(self, key: str, axes: int = 1) -> np.ndarray:
        tensor = self.left.pop(key, None)
        if not isinstance(tensor, np.ndarray) or tensor.ndim != axes or not tensor.size:
            raise InputError(f"expected a tensor {key} with {axes} axes")
        if not np.isfinite(tensor).all():
            raise InputError(f"tensor {key} holds NaN or infinity")
        return tensor

    def affine(self, prefix: str, suffix: str = "", axes: int = 2) -> Affine:
        weight, bias = (
            self.take(f"{prefix}weight{suffix}", axes),
            self.take(f"{prefix}bias{suffix}"),
        )
        if len(weight) != len(bias):
            raise InputError(f"{prefix}weight{suffix} has {len(weight)} rows, its bias {len(bias)}")
        return weight, bias

    def dense(self, prefix: str) -> list[Affine]:
        found = (re.fullmatch(rf"{re.escape(prefix)}(\d+)\.weight", key) for key in self.left)
        return [self.affine(f"{prefix}{i}.") for i in sorted(int(m[1]) for m in found if m)]

    def recurrent(self, prefix: str) -> list[Recurrent]:
        layers: list[Recurrent] = []
        while f"{prefix}weight_ih_l{len(layers)}" in self.left:
            parts = [self.affine(prefix, f"_{part}_l{len(layers)}") for part in ("ih", "hh")]
            layers.append(layer := Recurrent(*parts))
            if {len(weight) / layer.width for weight, _ in parts} not in ({3}, {4}):
                raise InputError(f"{prefix} is neither an LSTM nor a GRU")
        return layers

    def finish(self, unused: str) -> None:
        if others := [key for key in self.left if not re.match(unused, key)]:
            raise InputError(
                f"unsupported layers: {', '.join(others[:4])}; export this network to ONNX in "
                "your trainer, and pass that file"
            )


def read_actor(checkpoint: Any, activation: Activation) -> Actor:
    """`checkpoint` holds float32 arrays in place of tensors. Widths come from their shapes."""
    if not isinstance(checkpoint, dict):
        raise InputError(f"expected a dictionary, found {type(checkpoint).__name__}")
    checkpoint = checkpoint[0] if isinstance(checkpoint.get(0), dict) else checkpoint
    if "model" in checkpoint:
        actor = _rl_games(checkpoint, activation)
    elif "actor_state_dict" in checkpoint or "model_state_dict" in checkpoint:
        actor = _rsl_rl(checkpoint, activation)
    else:
        raise InputError(
            "expected the key model (rl_games), or actor_state_dict or model_state_dict (rsl_rl); "
            f"found {', '.join(map(str, list(checkpoint)[:6]))}"
        )
    _check_widths(actor)
    return actor


def _rl_games(checkpoint: dict, activation: Activation) -> Actor:
    tensors = _Tensors(checkpoint["model"])
    for key, value in _Tensors(checkpoint.get("running_mean_std", {})).left.items():
        tensors.left[f"running_mean_std.{key}"] = value  # SimToolReal lets this copy win.
    mean = divisor = statistics = layer_norm = None
    if "running_mean_std.running_mean" in tensors.left:
        mean = tensors.take("running_mean_std.running_mean")
        variance = np.maximum(tensors.take("running_mean_std.running_var"), 0)
        divisor, statistics = np.sqrt(variance + 1e-5), _statistics(mean, np.sqrt(variance))
    embedding = np.zeros(0, np.float32)
    if "a2c_network.extra_params" in tensors.left:  # SAPG's six policies; upstream deploys row 0.
        embedding = tensors.take("a2c_network.extra_params", 2)[0]
    side = "a_" if any(key.startswith("a2c_network.a_rnn.") for key in tensors.left) else ""
    recurrent = tensors.recurrent(f"a2c_network.{side}rnn.rnn.")
    if f"a2c_network.{side}layer_norm.weight" in tensors.left:
        layer_norm = tensors.affine(f"a2c_network.{side}layer_norm.", axes=1)
    dense = [*tensors.dense("a2c_network.actor_mlp."), tensors.affine("a2c_network.mu.")]
    tensors.finish(_RL_GAMES_UNUSED)
    clip = None if mean is None else 5.0
    return Actor(
        "rl_games",
        mean,
        divisor,
        clip,
        embedding,
        recurrent,
        layer_norm,
        dense,
        activation,
        statistics,
    )


def _rsl_rl(checkpoint: dict, activation: Activation) -> Actor:
    if "actor_state_dict" in checkpoint:
        tensors, prefixes = _Tensors(checkpoint["actor_state_dict"]), ("", "rnn.rnn.", "mlp.")
    else:  # Versions 2 and 3 keep the actor and the critic together.
        tensors = _Tensors(checkpoint["model_state_dict"])
        prefixes = ("actor_", "memory_a.rnn.", "actor.")
        for key, value in _Tensors(checkpoint.get("obs_norm_state_dict", {})).left.items():
            tensors.left[f"actor_obs_normalizer.{key}"] = value
    mean = divisor = statistics = None
    if (normalizer := f"{prefixes[0]}obs_normalizer.") + "_mean" in tensors.left:
        mean, std = (tensors.take(normalizer + key, 2)[0] for key in ("_mean", "_std"))
        divisor, statistics = std + 0.01, _statistics(mean, std)
    recurrent, dense = tensors.recurrent(prefixes[1]), tensors.dense(prefixes[2])
    tensors.finish(_RSL_RL_UNUSED)
    if not dense:
        raise InputError(f"expected the actor's layers under {prefixes[2]}")
    embedding = np.zeros(0, np.float32)
    return Actor(
        "rsl_rl", mean, divisor, None, embedding, recurrent, None, dense, activation, statistics
    )


def _statistics(mean: np.ndarray, std: np.ndarray) -> InputStatistics | None:
    if not mean.any() and (std == 1).all():
        return None  # A normaliser that never saw data.
    return InputStatistics(mean=mean.tolist(), std=std.tolist())


def _check_widths(actor: Actor) -> None:
    inputs = [layer.from_input[0].shape[1] for layer in actor.recurrent]
    outputs = [layer.width for layer in actor.recurrent]
    if actor.layer_norm:
        inputs, outputs = ([*widths, len(actor.layer_norm[0])] for widths in (inputs, outputs))
    inputs += [weight.shape[1] for weight, _ in actor.dense]
    outputs += [len(weight) for weight, _ in actor.dense]
    normalised = {len(each) for each in (actor.mean, actor.divisor) if each is not None}
    if inputs[1:] != outputs[:-1] or normalised - {actor.sizes[0]}:
        found = ", ".join(f"{a} to {b}" for a, b in zip(inputs, outputs, strict=True))
        raise InputError(
            f"expected a normaliser, recurrent layers and dense layers that fit in that order; "
            f"found {found}. Export this network to ONNX in your trainer, and pass that file"
        )
