"""Opens an exported policy, and proves that it still computes what it did at export."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from eigendex_ros.config import read_bytes, user_path
from eigendex_ros.errors import InputError, one_line
from eigendex_ros.policy.contract import Contract
from eigendex_ros.policy.metadata import MAX_POLICY_BYTES, METADATA_KEY, Metadata, parse_metadata
from eigendex_ros.policy.network import Network, open_session
from eigendex_ros.policy.pipeline import Pipeline

_PROBE_TOLERANCE = 1e-4  # Another CPU rounds differently.
_EXPORT_HINT = "make one with `eigendex export FILE --contract NAME -o OUT.onnx`"


@dataclass(frozen=True, eq=False)
class Policy:
    path: Path
    sha256: str
    metadata: Metadata
    network: Network  # Holds the recurrent state, so one controller uses it at a time.

    @property
    def contract(self) -> Contract:
        return self.metadata.contract


def load_policy(path: str | Path, *, split: bool = True) -> Policy:
    """Raises InputError for anything but a whole policy that fits its own contract.

    One that will not control anything loads twice as fast if its network is not `split`.
    """
    path = user_path(path)
    model = read_bytes(path, MAX_POLICY_BYTES)
    try:
        session = open_session(model)
    except Exception:  # ONNX Runtime's errors share no base class.
        if path.suffix.lower() in (".pth", ".pt"):
            raise InputError(f"{path}: a checkpoint, not a policy; {_EXPORT_HINT}") from None
        raise InputError(f"{path}: not a valid ONNX file; it may be truncated") from None
    text = session.get_modelmeta().custom_metadata_map.get(METADATA_KEY)
    if text is None:
        raise InputError(f"{path}: this ONNX file holds no contract; {_EXPORT_HINT}")
    metadata = parse_metadata(text, str(path))
    try:
        network = Network(
            model, metadata.ports, len(metadata.probes[0].observation), session, split
        )
        _run_probes(network, metadata)
    except Exception as error:
        raise InputError(f"{path}: {one_line(error)}") from None
    return Policy(path.absolute(), hashlib.sha256(model).hexdigest(), metadata, network)


def _run_probes(network: Network, metadata: Metadata) -> None:
    pipeline = Pipeline(metadata.contract)
    expected = (pipeline.observer.size, pipeline.action_rule.size)
    for probe in metadata.probes:
        mean = network.step(np.array([probe.observation], dtype=np.float32))
        if (found := (len(probe.observation), mean.size)) != expected:
            raise InputError(
                f"the network maps {found[0]} values to {found[1]}, but its contract maps "
                f"{expected[0]} to {expected[1]}"
            )
        if not np.allclose(mean, [probe.action], rtol=_PROBE_TOLERANCE, atol=_PROBE_TOLERANCE):
            error = np.abs(mean - [probe.action]).max()
            raise InputError(f"damaged: its output is {error:.2g} off its own test vectors")
    network.reset()
