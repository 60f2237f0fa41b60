"""A test and an interval that stay valid however often they are looked at.

A gambler bets a fixed share of a fortune on each pair's difference. With no true difference the
game is fair, and by Ville's inequality the fortune ever grows 1 / alpha times with probability at
most alpha. This is exact for bounded scores. For unbounded ones the stakes are scaled by the
differences so far, which is exact when the differences are symmetric, as between equal policies.
"""

from math import inf, log

import numpy as np

from eigendex_ros.trials.study.statistics import Bounds, Contrast, Sample

_SHARES = np.array([0.1, 0.25, 0.5, 0.7, 0.9])  # One fortune each, for and against.
_MAX_LOSS = 0.9


def sequential_contrast(base: Sample, other: Sample, bounds: Bounds, alpha: float) -> Contrast:
    """`other` minus `base`, from pairs in the order in which they were completed.

    Only whole rounds of one pair a task are used: a part of a round would weigh tasks unequally.
    """
    rounds = min(map(len, base))
    by_task = [b[:rounds] - a[:rounds] for a, b in zip(base, other, strict=True)]
    differences, span = np.stack(by_task, axis=1).ravel(), bounds[1] - bounds[0]
    mean = float(differences.mean())

    def rejects(null: float) -> bool:
        return log_fortune(differences, null, span)[-1] >= -log(alpha)

    def end(side: int) -> float:
        far = side * span if span < inf else mean + side * 1e6 * (float(np.ptp(differences)) or 1)
        near = mean
        if span == inf and not rejects(far):
            return side * inf
        for _ in range(50):
            middle = (near + far) / 2
            near, far = (near, middle) if rejects(middle) else (middle, far)
        return far

    p_value = float(np.exp(-max(0.0, log_fortune(differences, 0.0, span)[-1])))
    interval = end(-1), end(1)
    return Contrast(mean, interval if np.isfinite(interval).all() else None, p_value)


def log_fortune(differences: np.ndarray, null: float, span: float) -> np.ndarray:
    """After each pair: the evidence against a true difference of `null`."""
    gains = differences - null
    if span < inf:  # The largest possible loss is the stake.
        units = np.array([[span + null], [span - null]])
    else:
        units = np.sqrt(np.cumsum(gains**2) / np.arange(1, len(gains) + 1))
    odds = np.array([gains, -gains]) / np.maximum(units, 1e-12)
    returns = _SHARES[:, None, None] * odds
    if span == inf:
        returns = returns.clip(-_MAX_LOSS, _MAX_LOSS)
    fortunes = np.log1p(returns).cumsum(axis=-1).reshape(-1, len(gains))
    return np.logaddexp.reduce(fortunes) - log(len(fortunes))
