"""Small random policies, for tests that need a valid file and no skill."""

from pathlib import Path

import numpy as np
import onnx

from eigendex_ros.policy.contract import Contract, load_contract
from eigendex_ros.policy.export import export_policy
from eigendex_ros.policy.export.graph import Actor, Recurrent, build_graph
from eigendex_ros.policy.pipeline import Pipeline


def random_actor(contract: Contract, seed: int = 0, width: int = 16, gain: float = 1.0) -> Actor:
    """An LSTM and a linear head, so that a mistake in the state shows in the targets."""
    rng, pipeline = np.random.default_rng(seed), Pipeline(contract)

    def affine(rows, columns, scale=1.0):
        weight = rng.normal(0, scale * columns**-0.5, (rows, columns))
        return weight.astype(np.float32), np.zeros(rows, np.float32)

    lstm = Recurrent(affine(4 * width, pipeline.observer.size), affine(4 * width, width))
    head = affine(pipeline.action_rule.size, width, gain)
    return Actor("test", None, None, None, np.zeros(0), [lstm], None, [head], "elu", None)


def random_policy(path: Path, contract: Contract | str, *, simulation_only=False, **actor) -> Path:
    """Writes an exported policy to `path`. Needs no torch."""
    contract = load_contract(contract) if isinstance(contract, str) else contract
    source = path.with_suffix(".source.onnx")
    onnx.save(build_graph(random_actor(contract, **actor))[0], source)
    export_policy(source, contract, path, simulation_only=simulation_only)
    source.unlink()
    return path
