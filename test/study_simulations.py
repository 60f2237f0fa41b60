"""How often intervals cover and tests cry wolf. `python test/study_simulations.py` prints it."""

from math import inf, log

import numpy as np

from eigendex_ros.trials.study.sequential import log_fortune, sequential_contrast
from eigendex_ros.trials.study.statistics import mean_interval, mean_of, t_contrast

_POOL = 20_000


def _progress(rng, completed):
    """Like the paper's tool trials: completed, or else lost early."""
    return np.where(rng.random(_POOL) < completed, 1, rng.beta(1, 3, _POOL))


def populations():
    """By name: two policies' scores on each task, the bounds, and the trials a task."""
    rng = np.random.default_rng(0)
    tools = [[_progress(rng, p) for p in ps] for ps in ((0.3, 0, 0.2, 0.1), (0.3, 0.6, 0.9, 0.8))]
    counts = [[rng.geometric(1 / (mean + 1), _POOL) - 1.0] for mean in (8.45, 11.9)]
    return {
        "progress, 4 tasks x 10": (*tools, (0, 1), 10),
        "progress, 1 task x 10": (tools[0][3:], tools[1][3:], (0, 1), 10),
        "success, 20": (*([1.0 * (rng.random(_POOL) < p)] for p in (0.5, 0.8)), (0, 1), 20),
        "goals, 40": (*counts, (0, inf), 40),
        "goals, 10": (*counts, (0, inf), 10),
        "normal, 10": (*([rng.normal(sd, sd, _POOL)] for sd in (1, 2)), (-inf, inf), 10),
    }


def coverage(base, other, bounds, n, runs):
    """Of a mean's interval, Welch's, and the paired one."""
    rng, hits, difference = np.random.default_rng(1), np.zeros(3), mean_of(other) - mean_of(base)
    truths = (mean_of(other), difference, difference)
    for _ in range(runs):
        a, b = ([rng.choice(task, n) for task in policy] for policy in (base, other))
        contrasts = (t_contrast(a, b, paired, bounds, 0.05).interval for paired in (False, True))
        intervals = [mean_interval(b, bounds), *contrasts]
        hits += [low <= x <= high for (low, high), x in zip(intervals, truths, strict=True)]
    return hits / runs


def sequential_coverage(base, other, bounds, n, runs):
    rng, hits, truth = np.random.default_rng(2), 0, mean_of(other) - mean_of(base)
    for _ in range(runs):
        a, b = ([rng.choice(task, n) for task in policy] for policy in (base, other))
        low, high = sequential_contrast(a, b, bounds, 0.05).interval or (-inf, inf)
        hits += low <= truth <= high
    return hits / runs


def stopping_pairs(base, other, bounds, pairs, runs):
    """With a look after every pair: when each run found a difference, or infinity."""
    rng, span, stops = np.random.default_rng(3), bounds[1] - bounds[0], np.full(runs, inf)
    for run in range(runs):
        tasks = zip(base, other, strict=True)
        rounds = [rng.choice(b, pairs) - rng.choice(a, pairs) for a, b in tasks]
        differences = np.stack(rounds, axis=1).ravel()[:pairs]
        found = np.flatnonzero(log_fortune(differences, 0, span) >= -log(0.05))
        stops[run] = found[0] + 1 if len(found) else inf
    return stops


if __name__ == "__main__":
    print("Scores: mean, Welch, paired, anytime | false positives in 200 looks | median stop")
    for name, (base, other, bounds, n) in populations().items():
        covered = [*coverage(base, other, bounds, n, 10_000)]
        covered.append(sequential_coverage(base, other, bounds, n, 400))
        wolf = np.mean(stopping_pairs(other, other, bounds, 200, 10_000) < inf)
        stop = np.median(stopping_pairs(base, other, bounds, 600, 1000))
        print(f"{name}: {', '.join(f'{c:.1%}' for c in covered)} | {wolf:.1%} | {stop:g}")
