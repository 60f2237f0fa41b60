"""Adopts an ONNX file that another exporter wrote. Its graph is kept as it is."""

from pathlib import Path

import numpy as np
import onnx

from eigendex_ros.config import validate
from eigendex_ros.errors import InputError, one_line
from eigendex_ros.policy.contract import Contract
from eigendex_ros.policy.export.graph import Converted
from eigendex_ros.policy.metadata import METADATA_KEY, Ports, parse_metadata
from eigendex_ros.policy.network import first_run, open_session


def convert_onnx(path: Path, contract: Contract) -> Converted:
    """The first input is the observation and the first output the mean; the rest are state."""
    try:
        model = onnx.load(path, format="protobuf")  # With any weights that lie beside it.
        notes = {entry.key: entry.value for entry in model.metadata_props}
        onnx.helper.set_model_props(model, {k: v for k, v in notes.items() if k != METADATA_KEY})
        session = open_session(content := model.SerializeToString())
    except Exception as error:  # Protobuf, ONNX and ONNX Runtime each have their own errors.
        raise InputError(
            f"neither a checkpoint nor a whole ONNX file: {one_line(error)[:200]}"
        ) from None

    inputs, outputs = session.get_inputs(), session.get_outputs()
    found = ", ".join(f"{port.name} {port.type} {port.shape}" for port in (*inputs, *outputs))
    unfit = InputError(
        "expected float32 ports: an observation (1, n) and an action (1, m), then one output "
        f"for each state input, in the same order; found {found}"
    )
    if not 0 < len(inputs) <= len(outputs) or any(port.type != "tensor(float)" for port in inputs):
        raise unfit
    shapes = [tuple(n if isinstance(n, int) else 1 for n in port.shape) for port in inputs]
    # Outputs between the action and the state, such as a value, are not used.
    carried = zip(inputs[1:], outputs[len(outputs) - len(inputs) + 1 :], shapes[1:], strict=True)
    state = [{"input": a.name, "output": b.name, "shape": shape} for a, b, shape in carried]
    names = {"observation": inputs[0].name, "action": outputs[0].name}
    ports = validate(Ports, names | {"state": state}, "its ports")
    wanted = [ports.action, *(port.output for port in ports.state)]

    def reference(observation: np.ndarray, state: dict[str, np.ndarray]) -> list[np.ndarray]:
        return first_run(session, wanted, {ports.observation: observation, **state})

    try:
        zeros = {port.input: np.zeros(port.shape, np.float32) for port in ports.state}
        action, *after = reference(np.zeros(shapes[0], np.float32), zeros)
    except InputError:
        raise
    except Exception:
        raise unfit from None
    if {shapes[0][:-1], action.shape[:-1]} != {(1,)} or [a.shape for a in after] != shapes[1:]:
        raise unfit
    if any(node.op_type.startswith(("Random", "Multinomial")) for node in model.graph.node):
        raise InputError("the graph draws random numbers; export the deterministic mean")

    earlier = None
    if METADATA_KEY in notes:  # One of ours, being given another contract.
        earlier = parse_metadata(notes[METADATA_KEY], "an earlier export")
    elif "joint_names" in notes:  # Written by mjlab and Isaac Lab.
        _check_joint_order([name.strip() for name in notes["joint_names"].split(",")], contract)
    return Converted(
        "onnx",
        content,
        ports,
        (shapes[0][1], action.shape[1]),
        earlier.input_statistics if earlier else None,
        reference,
        simulation_only=bool(earlier and earlier.simulation_only),
    )


def _check_joint_order(names: list[str], contract: Contract) -> None:
    if sorted(names) == sorted(contract.joint_names) and tuple(names) != contract.joint_names:
        raise InputError(
            f"it was trained with joints in the order {', '.join(names)}, but contract "
            f"{contract.name} has {', '.join(contract.joint_names)}"
        )
