"""Aggregates and plots the learning curves of a study."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from eigendex_ros.learning.comparison import mean_interval, paired_summary

_BINS = 10


def compare_curves(
    curves: dict[str, list[np.ndarray]], score: str, out_dir: Path
) -> dict[str, Any]:
    """`curves` holds (iterations, 2) samples and scores for each formulation and seed.

    `final` compares the last tenth of training, and `whole` the mean over all of it.
    """
    figure = Figure(figsize=(7, 4.2), layout="constrained")
    panel = figure.subplots()
    final, whole = {}, {}
    for name, seeds in curves.items():
        runs = np.array(seeds)
        bins = np.array_split(runs, min(_BINS, runs.shape[1]), axis=1)
        samples, scores = np.array([part.mean(axis=1) for part in bins]).T
        low, mean, high = mean_interval(scores)
        panel.plot(samples[0], mean, label=name)
        panel.fill_between(samples[0], low, high, alpha=0.15)
        final[name], whole[name] = scores[:, -1], runs[:, :, 1].mean(axis=1)
    panel.set(xlabel="samples", ylabel=score, title="In training: mean and 95% interval")
    panel.legend()
    figure.savefig(picture := out_dir / "curves.png", dpi=100)
    return {
        "picture": str(picture),
        "score": score,
        "final": paired_summary(final),
        "whole": paired_summary(whole),
    }
