"""Fits a prior: mirror, retarget, PCA."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from eigendex_ros.errors import InputError
from eigendex_ros.files import check_empty
from eigendex_ros.learning.prior.hand import Hand
from eigendex_ros.learning.prior.postures import load_postures
from eigendex_ros.learning.prior.retarget import retarget
from eigendex_ros.policy.prior_file import BOUND_QUANTILES, Prior, PriorOrigin, write_prior
from eigendex_ros.text import slug

MAX_BONE_ERROR_RAD = 0.8  # Hands with six joints reach about half of this.


def fit_pca(joint_names: tuple[str, ...], q_rad: np.ndarray) -> Prior:
    """All components of (postures, joints), each signed so that its largest weight is positive."""
    mean_rad = q_rad.mean(axis=0)
    variance, columns = np.linalg.eigh(np.atleast_2d(np.cov(q_rad, rowvar=False)))
    variance, components = variance[::-1].clip(min=0), columns.T[::-1]
    components = components * np.sign(components.max(1) + components.min(1) + 1e-12)[:, None]
    low_rad, high_rad = np.quantile((q_rad - mean_rad) @ components.T, BOUND_QUANTILES, axis=0)
    return Prior(
        joint_names=joint_names,
        mean_rad=mean_rad,
        components=components,
        std_rad=np.sqrt(variance),
        explained_variance=variance,
        low_rad=low_rad.clip(max=0),
        high_rad=high_rad.clip(min=0),
    )


def fit_prior(
    postures_path: Path,
    hand: Hand,
    out_dir: Path,
    *,
    side: str | None = None,
    k: int | None = None,
    variance_share: float = 0.9,
) -> dict[str, Any]:
    """Writes the prior and a picture of it into a new or empty folder, and returns a summary.

    All components are stored; `k`, or else `variance_share`, says how many are used by default.
    """
    joints = len(hand.joint_names)
    if k is not None and not 1 <= k <= joints:
        raise InputError(f"k must be from 1 to {joints} for {hand.name}, got {k}")
    if not 0 < variance_share <= 1:
        raise InputError(f"the variance share must be above 0 and at most 1, got {variance_share}")
    check_empty(out_dir)
    postures = load_postures(postures_path, side)
    if (count := len(postures.keypoints)) <= joints:
        raise InputError(f"{postures_path}: {count} usable postures, expected more than {joints}")

    result = retarget(hand, postures.keypoints)
    if not (error_rad := float(result.error_rad.mean())) < MAX_BONE_ERROR_RAD:
        raise InputError(
            f"{hand.name}'s bones stay {error_rad:.2f} rad from the human's, expected under "
            f"{MAX_BONE_ERROR_RAD}; check the finger map"
        )
    prior = fit_pca(hand.joint_names, result.q_rad)
    if prior.std_rad[0] < 1e-3:
        raise InputError(f"{postures_path}: all postures are alike, expected a moving hand")
    k = k or prior.rank(variance_share)
    origin = PriorOrigin(
        hand=slug(hand.name),
        limits_rad=hand.limits_rad,
        dataset=postures_path.stem,
        sequences=len(np.unique(postures.sequence)),
        frames=count,
        skipped_frames=postures.skipped,
    )
    write_prior(out_dir, prior, origin, k)
    picture = out_dir / "components.png" if find_spec("matplotlib") else None
    if picture:
        from eigendex_ros.learning.prior.picture import draw_components

        draw_components(hand, prior, k, picture)
    shares = prior.explained_variance / prior.explained_variance.sum()
    return {
        "folder": str(out_dir),
        "picture": picture and str(picture),
        "joint_names": hand.joint_names,
        "postures": count,
        "skipped": postures.skipped,
        "k": k,
        "explained_variance": float(shares[:k].sum()),
        "component_shares": shares.tolist(),
        "bone_error_rad": error_rad,
    }
