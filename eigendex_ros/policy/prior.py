"""The part of a posture prior that the Eigen-Space and Eigen-Residual action rules need."""

from pathlib import Path
from typing import Any

import numpy as np
from pydantic import NonNegativeFloat, NonPositiveFloat, model_validator

from eigendex_ros.config import Settings
from eigendex_ros.policy.prior_file import read_prior


class ActionPrior(Settings):
    """Stored inside the policy. A contract file may give `folder`, `k` and `layout` instead."""

    joint_names: tuple[str, ...]
    mean_rad: tuple[float, ...]
    components: tuple[tuple[float, ...], ...]  # (k, joints), orthonormal rows.
    low_rad: tuple[NonPositiveFloat, ...]  # The coefficient at action -1.
    high_rad: tuple[NonNegativeFloat, ...]  # The coefficient at action +1.

    @model_validator(mode="wrap")
    @classmethod
    def _from_folder(cls, data: Any, handler: Any) -> Any:
        # Never text, so a policy's JSON cannot name a folder. `load_contract` makes the Path.
        if isinstance(data, dict) and isinstance(data.get("folder"), Path):
            source = _Source.model_validate(data)
            prior = read_prior(source.folder, source.layout)
            k = source.k or prior.rank()
            if not 1 <= k <= len(prior.components):
                raise ValueError(f"k must be from 1 to {len(prior.components)}, got {k}")
            data = {
                "joint_names": source.joint_names or prior.joint_names,
                "mean_rad": prior.mean_rad.tolist(),
                "components": prior.components[:k].tolist(),
                "low_rad": prior.low_rad[:k].tolist(),
                "high_rad": prior.high_rad[:k].tolist(),
            }
        return handler(data)

    @model_validator(mode="after")
    def _check(self) -> "ActionPrior":
        d, k = len(set(self.joint_names)), len(self.components)
        widths = {len(self.joint_names), len(self.mean_rad), *map(len, self.components)}
        if not k or widths != {d} or {len(self.low_rad), len(self.high_rad)} != {k}:
            raise ValueError(f"expected {k} bounds, and a mean and components of {d} values each")
        rows = np.array(self.components)
        if not np.allclose(rows @ rows.T, np.eye(k), atol=1e-3):
            raise ValueError("the components are not orthonormal rows")
        return self


class _Source(Settings):
    folder: Path
    k: int | None = None  # None: enough for 90% of the variance.
    layout: str | None = None
    joint_names: tuple[str, ...] | None = None  # The contract's names for the prior's columns.
