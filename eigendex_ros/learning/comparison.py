"""Compares kinds of exploration noise on paired runs."""

import numpy as np
from scipy import stats

BASELINE = "joint_space"


def mean_interval(values: np.ndarray) -> np.ndarray:
    """Low, mean and high along axis 0, by Student's t at 95%. One value has no width."""
    mean, count = np.mean(values, axis=0), len(values)
    half = stats.t.ppf(0.975, count - 1) * stats.sem(values, axis=0) if count > 1 else 0
    return np.array([mean - half, mean, mean + half])


def paired_summary(scores: dict[str, np.ndarray]) -> dict[str, dict]:
    """Each kind's mean, and its difference from Joint-Space's in the same position."""
    summary: dict[str, dict] = {}
    for name, values in scores.items():
        summary[name] = {"n": len(values), **_estimate("mean", "interval", values)}
        if name != BASELINE and BASELINE in scores:
            summary[name] |= _estimate(
                "difference", "difference_interval", values - scores[BASELINE]
            )
    return summary


def _estimate(mean_key: str, interval_key: str, values: np.ndarray) -> dict:
    low, mean, high = mean_interval(values).tolist()
    return {mean_key: mean, interval_key: [low, high] if len(values) > 1 else None}
