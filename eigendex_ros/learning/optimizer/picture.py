"""Draws the costs of an optimiser comparison."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from eigendex_ros.learning.comparison import mean_interval


def draw_costs(costs: dict[str, dict[str, np.ndarray]], path: Path) -> None:
    """A panel for each hand: every run as a dot, and each noise's mean with its 95% interval."""
    figure = Figure(figsize=(1.5 + 1.7 * len(costs), 3.8), layout="constrained")
    panels = figure.subplots(1, len(costs), sharey=True, squeeze=False)[0]
    for panel, (hand, by_noise) in zip(panels, costs.items(), strict=True):
        for x, values in enumerate(by_noise.values()):
            low, mean, _ = mean_interval(values)
            panel.plot(x + np.linspace(-0.25, 0.25, len(values)), values, ".", alpha=0.5)
            panel.errorbar(x, mean, mean - low, fmt="o", color="black", capsize=4)
        panel.set_xticks(range(len(by_noise)), list(by_noise), rotation=30, ha="right")
        panel.set_title(hand, parse_math=False)
    panels[0].set(ylabel="cost (lower is better)", ylim=(0, None))
    figure.savefig(path, dpi=90)
