"""Splits off the part of a recurrent graph that needs no new observation.

In the paper's networks that is h W_hh, over half of the weights, and it can run between ticks.
"""

import onnx

from eigendex_ros.policy.metadata import Ports


def split_state_work(model_bytes: bytes, ports: Ports) -> tuple[bytes, bytes] | None:
    """Two graphs, the first of which feeds the second; None if there is nothing to move."""
    model = onnx.load_from_string(model_bytes)
    graph = model.graph
    state = {port.input for port in ports.state}
    weights = {tensor.name: tensor for tensor in graph.initializer}
    ahead, rest, known = [], [], set(state)
    for node in graph.node:
        if any(attribute.HasField("g") for attribute in node.attribute):
            return None  # A subgraph reads tensors that its node does not list.
        needs = set(node.input) - weights.keys() - {""}
        if needs and needs <= known and node.op_type in ("MatMul", "Gemm"):
            ahead.append(node)
            known.update(node.output)
        else:
            rest.append(node)
    if not ahead:
        return None

    handed = [
        onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None)
        for name in sorted(known - state)
    ]

    def build(nodes: list, inputs: list, outputs: list) -> bytes:
        used = {name for node in nodes for name in node.input}
        part = onnx.helper.make_model(
            onnx.helper.make_graph(nodes, graph.name, inputs, outputs),
            opset_imports=model.opset_import,
            ir_version=model.ir_version,
            functions=model.functions,
        )
        for name, tensor in weights.items():  # Added last, since each helper copies what it gets.
            if name in used:
                part.graph.initializer.add().CopyFrom(tensor)
        return part.SerializeToString()

    fed = [port for port in graph.input if port.name not in weights]
    return (
        build(ahead, [port for port in fed if port.name in state], handed),
        build(rest, [*fed, *handed], list(graph.output)),
    )
