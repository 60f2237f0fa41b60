"""Posture priors on disk, in the EigenDEXplore release's format: a manifest and six tensors."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors.numpy
from pydantic import ConfigDict

from eigendex_ros.config import Settings, load, read_bytes
from eigendex_ros.errors import InputError, one_line, unknown

SCHEMA_VERSION = 4
MAX_TENSOR_BYTES = 16 << 20


@dataclass(frozen=True)
class Prior:
    joint_names: tuple[str, ...]
    mean_rad: np.ndarray  # (d,)
    components: np.ndarray  # (d, d), orthonormal rows, strongest first.
    std_rad: np.ndarray
    explained_variance: np.ndarray
    low_rad: np.ndarray  # The 1st percentile of each coefficient.
    high_rad: np.ndarray  # The 99th.

    def rank(self, variance_share: float = 0.9) -> int:
        """How many components hold that share of the variance."""
        held = np.cumsum(self.explained_variance) / self.explained_variance.sum()
        return min(int(np.searchsorted(held, variance_share)) + 1, len(held))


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

    return Prior(
        joint_names=names,
        mean_rad=tensor("mean") * signs,
        components=tensor("components", axes=2) * signs,
        std_rad=tensor("component_std"),
        explained_variance=tensor("explained_variance"),
        low_rad=tensor("coefficient_low"),
        high_rad=tensor("coefficient_high"),
    )
