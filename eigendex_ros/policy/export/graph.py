"""An actor's weights, and the ONNX graph that runs them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import onnx

from eigendex_ros.policy.contract import Activation
from eigendex_ros.policy.metadata import InputStatistics, Ports, StatePort

LAYER_NORM_EPSILON = 1e-5
Affine = tuple[np.ndarray, np.ndarray]  # A weight and a bias.


@dataclass(frozen=True)
class Converted:
    """A source's network as ONNX, still without a contract."""

    source_format: str
    model: bytes
    ports: Ports
    sizes: tuple[int, int]  # Observation and action.
    statistics: InputStatistics | None
    # The source's own result for an observation and a state: the action, then the next state.
    reference: Callable[[np.ndarray, dict[str, np.ndarray]], list[np.ndarray]]
    simulation_only: bool = False


@dataclass(frozen=True)
class Recurrent:
    """One LSTM or GRU layer, with torch's gate order."""

    from_input: Affine
    from_state: Affine

    @property
    def width(self) -> int:
        return self.from_state[0].shape[1]

    @property
    def is_lstm(self) -> bool:
        return len(self.from_state[0]) == 4 * self.width


@dataclass(frozen=True)
class Actor:
    """The deterministic path through a trainer's network, in float32 and in this order."""

    source_format: str
    mean: np.ndarray | None
    divisor: np.ndarray | None
    clip: float | None
    embedding: np.ndarray  # Appended to the normalised input; may be empty.
    recurrent: list[Recurrent]
    layer_norm: Affine | None
    dense: list[Affine]  # The last has no activation.
    activation: Activation
    statistics: InputStatistics | None

    @property
    def sizes(self) -> tuple[int, int]:
        first = self.recurrent[0].from_input if self.recurrent else self.dense[0]
        return first[0].shape[1] - len(self.embedding), len(self.dense[-1][0])


class _Builder:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.weights: list[onnx.TensorProto] = []

    def many(self, op: str, count: int, *inputs: Any, **attributes: Any) -> list[str]:
        names = [each if isinstance(each, str) else self._weight(each) for each in inputs]
        outputs = [f"{op.lower()}_{len(self.nodes)}_{i}" for i in range(count)]
        self.nodes.append(onnx.helper.make_node(op, names, outputs, **attributes))
        return outputs

    def __call__(self, op: str, *inputs: Any, **attributes: Any) -> str:
        return self.many(op, 1, *inputs, **attributes)[0]

    def name(self, tensor: str, name: str) -> None:
        self.nodes.append(onnx.helper.make_node("Identity", [tensor], [name]))

    def _weight(self, values: Any) -> str:
        name = f"weight_{len(self.weights)}"
        self.weights.append(onnx.numpy_helper.from_array(np.asarray(values, np.float32), name))
        return name


def _without_embedding(actor: Actor) -> Actor:
    """The embedding is constant, so it joins the first bias, and each step reads fewer weights."""
    weight, bias = actor.recurrent[0].from_input if actor.recurrent else actor.dense[0]
    kept, folded = np.hsplit(weight, [actor.sizes[0]])
    first = kept, bias + folded @ actor.embedding.astype(float)
    actor = replace(actor, embedding=actor.embedding[:0])
    if not actor.recurrent:
        return replace(actor, dense=[first, *actor.dense[1:]])
    layer = replace(actor.recurrent[0], from_input=first)
    return replace(actor, recurrent=[layer, *actor.recurrent[1:]])


def build_graph(actor: Actor) -> tuple[onnx.ModelProto, Ports]:
    """Gates are spelt out, not an LSTM node, so that the state's product can run between ticks."""
    op, x, state, actor = _Builder(), "observation", [], _without_embedding(actor)
    if actor.mean is not None:
        x = op("Div", op("Sub", x, actor.mean), actor.divisor)
    if actor.clip:
        x = op("Clip", x, -actor.clip, actor.clip)
    for index, layer in enumerate(actor.recurrent):
        h, c = f"h{index}", f"c{index}"
        from_input = op("Gemm", x, *layer.from_input, transB=1)
        from_state = op("Gemm", h, *layer.from_state, transB=1)
        if layer.is_lstm:
            i, f, g, o = op.many("Split", 4, op("Add", from_input, from_state), axis=1)
            kept, new = op("Mul", op("Sigmoid", f), c), op("Mul", op("Sigmoid", i), op("Tanh", g))
            cell = op("Add", kept, new)
            x = op("Mul", op("Sigmoid", o), op("Tanh", cell))
            carried = {h: x, c: cell}
        else:
            ours, theirs = (op.many("Split", 3, part, axis=1) for part in (from_input, from_state))
            r, z = (op("Sigmoid", op("Add", ours[k], theirs[k])) for k in range(2))
            new = op("Tanh", op("Add", ours[2], op("Mul", r, theirs[2])))
            x = op("Add", new, op("Mul", z, op("Sub", h, new)))
            carried = {h: x}
        for name, tensor in carried.items():
            state.append(StatePort(input=name, output=f"{name}_next", shape=(1, layer.width)))
            op.name(tensor, state[-1].output)
    if actor.layer_norm:
        # Centred first: ONNX Runtime 1.23 takes the variance as a difference of large squares.
        x = op("Sub", x, op("ReduceMean", x, axes=[1]))
        x = op("LayerNormalization", x, *actor.layer_norm, epsilon=LAYER_NORM_EPSILON)
    for affine in actor.dense[:-1]:
        x = op("Gemm", x, *affine, transB=1)
        swish = actor.activation == "swish"
        x = op("Mul", x, op("Sigmoid", x)) if swish else op(actor.activation.capitalize(), x)
    op.name(op("Gemm", x, *actor.dense[-1], transB=1), "action")

    def port(name: str, shape: tuple[int, ...]) -> onnx.ValueInfoProto:
        return onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)

    inputs = [port("observation", (1, actor.sizes[0])), *(port(s.input, s.shape) for s in state)]
    outputs = [port("action", (1, actor.sizes[1])), *(port(s.output, s.shape) for s in state)]
    model = onnx.helper.make_model(
        onnx.helper.make_graph(op.nodes, "policy", inputs, outputs, op.weights),
        opset_imports=[onnx.helper.make_opsetid("", 17)],
        ir_version=8,  # Old enough for every ONNX Runtime that we support.
        producer_name="eigendex_ros",
    )
    return model, Ports(observation="observation", action="action", state=tuple(state))
