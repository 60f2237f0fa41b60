"""The steps of an export, and its checks."""

import hashlib
from collections.abc import Mapping
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime, timezone
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from eigendex_ros import __version__
from eigendex_ros.config import read_bytes
from eigendex_ros.errors import Fault, InputError
from eigendex_ros.files import check_free, write_whole
from eigendex_ros.policy.contract import Contract
from eigendex_ros.policy.export.foreign import convert_onnx
from eigendex_ros.policy.export.graph import Converted
from eigendex_ros.policy.export.rollout import verify_rollout
from eigendex_ros.policy.export.statistics import check_statistics
from eigendex_ros.policy.metadata import (
    MAX_POLICY_BYTES,
    MAX_SOURCE_BYTES,
    METADATA_KEY,
    Metadata,
    Probe,
)
from eigendex_ros.policy.network import Network
from eigendex_ros.policy.pipeline import Pipeline

EPISODE_STEPS = 500
MAX_ERROR = 1e-5
_PROBES = 4
_CHECKPOINT_MAGIC = (b"PK", b"\x80")  # torch's zip format, and its older bare pickle.


@dataclass(frozen=True)
class Exported:
    path: Path
    sha256: str
    max_error: float
    verified_steps: int  # Of the user's rollout.
    metadata: Metadata


def export_policy(
    source: Path,
    contract: Contract,
    out: Path,
    *,
    simulation_only: bool = False,
    provenance: Mapping[str, Any] | None = None,
    overwrite: bool = False,
    ignore_statistics: bool = False,
    rollout: Path | None = None,
) -> Exported:
    """Writes `out` only if every check passes. Raises InputError, or Fault for a failed check."""
    check_free(out, overwrite)
    if out.resolve() == source.resolve():
        raise InputError(f"{out} is the source itself; choose another name for the policy")
    content = read_bytes(source, MAX_SOURCE_BYTES)
    pipeline = Pipeline(contract)
    try:
        converted = _convert(source, content, contract)
        expected = (pipeline.observer.size, pipeline.action_rule.size)
        if converted.sizes != expected:
            raise InputError(
                f"the network maps {converted.sizes[0]} observations to {converted.sizes[1]} "
                f"actions, but contract {contract.name} maps {expected[0]} to {expected[1]}"
            )
        if converted.statistics and not ignore_statistics:
            check_statistics(contract, converted.statistics)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None

    network = Network(converted.model, converted.ports, converted.sizes[0])
    with ThreadPoolExecutor(1) as beside:
        max_error, probes = _compare(network, converted, beside)
    verified_steps = verify_rollout(rollout, contract, network) if rollout else 0
    metadata = Metadata(
        contract=contract,
        ports=converted.ports,
        simulation_only=simulation_only or converted.simulation_only,
        input_statistics=converted.statistics,
        probes=probes,
        provenance={
            "source": source.name,
            "source_format": converted.source_format,
            "source_sha256": hashlib.sha256(content).hexdigest(),
            "exported_at": datetime.now(timezone.utc).isoformat(timespec="seconds"),
            "exported_by": f"eigendex_ros {__version__}",
            "max_error": max_error,
            "statistics_checked": bool(converted.statistics) and not ignore_statistics,
            "verified_steps": verified_steps,
            **(provenance or {}),
        },
    )
    notes = onnx.ModelProto()
    notes.metadata_props.add(key=METADATA_KEY, value=metadata.model_dump_json())
    policy = converted.model + notes.SerializeToString()  # Joined messages are merged on reading.
    if len(policy) > MAX_POLICY_BYTES:
        raise InputError(f"{source}: its network is over the limit of {MAX_POLICY_BYTES:,} bytes")
    write_whole(out, policy, overwrite)
    return Exported(out, hashlib.sha256(policy).hexdigest(), max_error, verified_steps, metadata)


def _convert(source: Path, content: bytes, contract: Contract) -> Converted:
    if not content.startswith(_CHECKPOINT_MAGIC):
        return convert_onnx(source, contract)
    if find_spec("torch") is None:
        raise InputError("exporting a checkpoint needs torch; install the `train` extra")
    from eigendex_ros.policy.export.checkpoint import convert_checkpoint

    return convert_checkpoint(content, contract)


def _compare(
    network: Network, converted: Converted, beside: Executor
) -> tuple[float, tuple[Probe, ...]]:
    """Runs an episode in ONNX Runtime, and repeats each step from the same state in the source.

    Sharing the state keeps a recurrent network from amplifying rounding into a false alarm.
    """
    rng, statistics = np.random.default_rng(0), converted.statistics
    mean, std = (np.array(statistics.mean), np.array(statistics.std)) if statistics else (0, 0.3)
    drift = rng.standard_normal((1, converted.sizes[0]))
    max_error = 0.0
    probes: list[Probe] = []
    for _ in range(EPISODE_STEPS):
        drift = 0.95 * drift + 0.31 * rng.standard_normal(drift.shape)
        observation = (mean + std * drift).astype(np.float32)
        state = {name: array.copy() for name, array in network.state.items()}
        expected = beside.submit(converted.reference, observation, state)
        action = network.step(observation)
        for ours, theirs in zip([action, *network.state.values()], expected.result(), strict=True):
            if not np.isfinite(ours).all():
                raise InputError("the network's output is not finite; its weights may hold NaN")
            error = np.abs(ours - theirs) / np.maximum(1, np.abs(theirs))
            max_error = max(max_error, float(error.max()))
        if len(probes) < _PROBES:
            probes.append(Probe(observation=observation[0].tolist(), action=action[0].tolist()))
    if max_error > MAX_ERROR:
        raise Fault(f"the export differs from its source by {max_error:.2g}; at most {MAX_ERROR:g}")
    return max_error, tuple(probes)
