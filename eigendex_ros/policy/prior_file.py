"""Posture priors on disk, in the EigenDEXplore release's format: a manifest and six tensors.

The release's manifest refuses unknown keys, so the number of components to use is in `rank.yaml`.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors.numpy
import yaml
from pydantic import ConfigDict, PositiveInt

from eigendex_ros.config import Settings, load, read_bytes
from eigendex_ros.errors import InputError, one_line, unknown
from eigendex_ros.files import write_whole

SCHEMA_VERSION = 4
MAX_TENSOR_BYTES = 16 << 20
BOUND_QUANTILES = (0.01, 0.99)


@dataclass(frozen=True)
class Prior:
    joint_names: tuple[str, ...]
    mean_rad: np.ndarray  # (d,)
    components: np.ndarray  # (d, d), orthonormal rows, strongest first.
    std_rad: np.ndarray
    explained_variance: np.ndarray
    low_rad: np.ndarray  # The 1st percentile of each coefficient.
    high_rad: np.ndarray  # The 99th.
    k: int | None = None  # How many components to use, if that was chosen when it was fitted.

    def rank(self, variance_share: float | None = None) -> int:
        """How many components hold that share of the variance; by default `k`, or else 90%."""
        if variance_share is None:
            return self.k or self.rank(0.9)
        held = np.cumsum(self.explained_variance) / self.explained_variance.sum()
        return min(int(np.searchsorted(held, variance_share)) + 1, len(held))


@dataclass(frozen=True)
class PriorOrigin:
    """What a manifest records about a fit."""

    hand: str  # Lower-case letters, digits and underscores.
    limits_rad: np.ndarray  # (d, 2)
    dataset: str
    sequences: int
    frames: int
    skipped_frames: int


class _Rank(Settings):
    format_version: int = 1
    k: PositiveInt


class _Layout(Settings):
    model_config = ConfigDict(extra="ignore")

    hand_layout: str
    joint_names: tuple[str, ...]
    joint_signs: tuple[int, ...]


class _Manifest(Settings):
    model_config = ConfigDict(extra="ignore")

    schema_version: int
    joint_names: tuple[str, ...]
    deployment_layouts: tuple[_Layout, ...] = ()


def read_prior(folder: Path, layout: str | None = None) -> Prior:
    """The prior for one of the manifest's deployment layouts, or by default as it was fitted."""
    manifest = load(_Manifest, folder / "manifest.yaml")
    if manifest.schema_version != SCHEMA_VERSION:
        raise InputError(
            f"{folder}: schema_version is {manifest.schema_version}, expected {SCHEMA_VERSION}"
        )
    names, signs = manifest.joint_names, np.ones(len(manifest.joint_names))
    if layout is not None:
        layouts = {each.hand_layout: each for each in manifest.deployment_layouts}
        if layout not in layouts:
            raise unknown(f"layout of {folder}", layout, layouts)
        names, signs = layouts[layout].joint_names, np.array(layouts[layout].joint_signs)

    path = folder / "pca.safetensors"
    try:
        tensors = safetensors.numpy.load(read_bytes(path, MAX_TENSOR_BYTES))
    except safetensors.SafetensorError as error:
        raise InputError(f"{path}: {one_line(error)}") from None

    def tensor(key: str, axes: int = 1) -> np.ndarray:
        shape = (len(signs),) * axes
        if key not in tensors or tensors[key].shape != shape or not np.isfinite(tensors[key]).all():
            raise InputError(f"{path}: expected a finite tensor {key} of shape {shape}")
        return tensors[key].astype(float)

    rank_path = folder / "rank.yaml"
    return Prior(
        joint_names=names,
        mean_rad=tensor("mean") * signs,
        components=tensor("components", axes=2) * signs,
        std_rad=tensor("component_std"),
        explained_variance=tensor("explained_variance"),
        low_rad=tensor("coefficient_low"),
        high_rad=tensor("coefficient_high"),
        k=load(_Rank, rank_path).k if rank_path.exists() else None,
    )


def write_prior(folder: Path, prior: Prior, origin: PriorOrigin, k: int) -> None:
    """Writes a folder that the release's loader accepts too."""
    names = list(prior.joint_names)
    manifest = {
        "schema_version": SCHEMA_VERSION,
        "id": f"{origin.hand}_pca",
        "kind": "pca",
        "producer_revision": "eigendex_ros",
        "construction": "single_layout",
        "canonical_hand_layout": origin.hand,
        "deployment_layouts": [
            {"hand_layout": origin.hand, "joint_names": [*names], "joint_signs": [1] * len(names)}
        ],
        "dataset": origin.dataset,
        "source_corpora": [origin.dataset],
        "source_validation_protocols": ["finite_distinct_keypoints"],
        "joint_names": names,
        "joint_lower": origin.limits_rad[:, 0].tolist(),
        "joint_upper": origin.limits_rad[:, 1].tolist(),
        "component_count": len(names),
        "fit": {
            "split": "all",
            "weighting": "equal_frame",
            "lower_quantile": BOUND_QUANTILES[0],
            "upper_quantile": BOUND_QUANTILES[1],
        },
        "fit_summary": {
            "source_trajectory_count": origin.sequences,
            "source_frame_count": origin.frames + origin.skipped_frames,
            "source_sequence_count": origin.sequences,
            "fit_trajectory_count": origin.sequences,
            "fit_frame_count": origin.frames,
            "fit_source_sequence_count": origin.sequences,
        },
        "payload": "pca.safetensors",
    }
    tensors = {
        "mean": prior.mean_rad,
        "components": prior.components,
        "component_std": prior.std_rad,
        "explained_variance": prior.explained_variance,
        "coefficient_low": prior.low_rad,
        "coefficient_high": prior.high_rad,
    }
    payload = {key: np.ascontiguousarray(value, np.float32) for key, value in tensors.items()}
    write_whole(folder / "pca.safetensors", safetensors.numpy.save(payload))
    for name, document in (("rank", _Rank(k=k).model_dump()), ("manifest", manifest)):
        text = yaml.safe_dump(document, sort_keys=False, default_flow_style=None, width=100)
        write_whole(folder / f"{name}.yaml", text.encode())
