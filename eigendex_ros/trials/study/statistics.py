"""Intervals and tests for a number of trials that was fixed beforehand.

A sample is one array of scores for each task, and tasks weigh equally.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf, sqrt

import numpy as np
from scipy import special

Sample = Sequence[np.ndarray]
Interval = tuple[float, float]
Bounds = tuple[float, float]  # Of what a trial can score; infinite where there is no limit.
UNBOUNDED = (-inf, inf)
POWER = 0.8
_RESAMPLES = 19_999


@dataclass(frozen=True)
class Contrast:
    difference: float
    interval: Interval | None = None  # None where the trials are too few to give one.
    p_value: float | None = None


def mean_of(sample: Sample) -> float:
    return float(np.mean([scores.mean() for scores in sample]))


def mean_interval(sample: Sample, bounds: Bounds, alpha: float = 0.05) -> Interval | None:
    """Student's interval is too short for scores that pile up at a limit: ten completed trials
    would give it no width. So each end allows for trials at that limit that have not been seen.
    """
    if min(map(len, sample)) < 2:
        return None
    mean = mean_of(sample)
    n = len(sample) ** 2 / sum(1 / len(scores) for scores in sample)
    variance = float(np.mean([scores.var() for scores in sample]))
    z2 = float(special.ndtri(alpha / 2)) ** 2

    def reach(room: float) -> float:
        # Wilson's score interval for any bounded score: a mean that is d nearer to the limit has
        # d / room of its trials there, and so the variance (1 - d / room) variance + d (room - d).
        if room <= 0:
            return 0.0
        half = z2 * (room - variance / room) / 2
        return min(room, (half + sqrt(half**2 + (n + z2) * z2 * variance)) / (n + z2))

    lowest, highest = bounds
    if lowest > -inf and highest < inf:
        return mean - reach(mean - lowest), mean + reach(highest - mean)
    error, df = _standard_error([sample])
    below = above = error * float(special.stdtrit(df, 1 - alpha / 2))
    if lowest > -inf:  # Counts have a long tail, which a small sample seldom shows.
        best = max(float(scores.max()) for scores in sample)
        above = max(above, reach(best - mean + (sqrt(variance) or float(best == lowest))))
    return max(lowest, mean - below), mean + above


def t_contrast(base: Sample, other: Sample, paired: bool, bounds: Bounds, alpha: float) -> Contrast:
    """`other` minus `base`, by the paired t test or by Welch's."""
    difference = mean_of(other) - mean_of(base)
    if min(map(len, [*base, *other])) < 2:
        return Contrast(difference)
    error, df = _standard_error(_independent(base, other, paired))
    if error <= 1e-12 * max(1.0, abs(difference)):  # No spread at all, so t says nothing.
        return Contrast(
            difference,
            newcombe_interval(base, other, bounds, alpha),
            permutation_p(base, other, paired),
        )
    half = error * float(special.stdtrit(df, 1 - alpha / 2))
    span = bounds[1] - bounds[0]
    interval = max(-span, difference - half), min(span, difference + half)
    return Contrast(difference, interval, 2 * float(special.stdtr(df, -abs(difference) / error)))


def permutation_p(base: Sample, other: Sample, paired: bool) -> float:
    """Two-sided. Labels are exchanged within blocks, or else within tasks, with a fixed seed."""
    rng, drawn = np.random.default_rng(0), np.zeros(_RESAMPLES)
    for a, b in zip(base, other, strict=True):
        both = np.concatenate([a, b])
        for part in np.array_split(drawn, 1 + len(both) // 100):  # Bounds the memory.
            if paired:
                part += rng.choice((-1.0, 1.0), (len(part), len(a))) @ (b - a) / len(a)
            else:
                mixed = rng.permuted(np.tile(both, (len(part), 1)), axis=1)
                part += mixed[:, len(a) :].mean(axis=1) - mixed[:, : len(a)].mean(axis=1)
    seen = abs(mean_of(other) - mean_of(base)) * len(base)
    return float(1 + (abs(drawn) >= seen * (1 - 1e-9) - 1e-12).sum()) / (1 + _RESAMPLES)


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values)
    adjusted = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)[np.argsort(order)].tolist()


def difference_sd(base: Sample, other: Sample, paired: bool) -> float:
    """The standard deviation of the difference between one trial of each, within a task."""
    parts = _independent(base, other, paired)
    return sqrt(sum(np.mean([scores.var(ddof=1) for scores in part]) for part in parts))


def trials_needed(effect: float, sd: float, tasks: int, paired: bool, alpha: float) -> int | None:
    """For each policy on each task, so that the t test finds `effect` with probability POWER."""

    def enough(n: int) -> bool:
        df, shift = tasks * (n - 1) * (1 if paired else 2), abs(effect) / sd * sqrt(n * tasks)
        missed = special.nctdtr(df, shift, special.stdtrit(df, 1 - alpha / 2))
        return not missed > 1 - POWER  # NaN far out in the tail.

    if not sd > 0 or abs(effect) < 1e-3 * sd:
        return None
    z = special.ndtri(1 - alpha / 2) + special.ndtri(POWER)
    n = max(2, int((z * sd / effect) ** 2 / tasks))
    while not enough(n):
        n += 1
    return n


def _independent(base: Sample, other: Sample, paired: bool) -> list[Sample]:
    return [[b - a for a, b in zip(base, other, strict=True)]] if paired else [base, other]


def _standard_error(parts: Sequence[Sample]) -> tuple[float, float]:
    """Of a sum or difference of independent samples' means, with Satterthwaite's freedom."""
    terms = [(s.var(ddof=1) / len(s) / len(part) ** 2, len(s) - 1) for part in parts for s in part]
    variance = sum(term for term, _ in terms)
    spread = sum(term**2 / df for term, df in terms)
    return sqrt(variance), variance**2 / spread if spread else 1.0


def newcombe_interval(base: Sample, other: Sample, bounds: Bounds, alpha: float) -> Interval | None:
    """Of the difference between bounded scores, from the intervals of the two means."""
    one, two = (mean_interval(sample, bounds, alpha) for sample in (base, other))
    if not (one and two) or bounds[1] - bounds[0] == inf:
        return None
    a, b = mean_of(base), mean_of(other)
    below, above = np.hypot(b - two[0], one[1] - a), np.hypot(two[1] - b, a - one[0])
    return b - a - float(below), b - a + float(above)
