"""Draws a prior's components as stick hands."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from eigendex_ros.learning.prior.hand import Hand
from eigendex_ros.policy.prior_file import Prior

_COLUMNS = 5
_ENDS = ((-2, "#2b6cb0"), (2, "#dd6b20"))  # Standard deviations, and their colours.
# From the palm's side, turned towards the thumb so that both spread and curl show.
_VIEW = np.array([[-0.77, 0.64, 0], [-0.13, -0.15, 0.98]])


def draw_components(hand: Hand, prior: Prior, k: int, path: Path) -> None:
    """One panel for each of the first `k` components, with the hand at both ends of it."""
    columns, rows = min(k, _COLUMNS), -(-k // _COLUMNS)
    figure = Figure(figsize=(max(2.2 * columns, 6), 2.3 * rows + 0.4), layout="constrained")
    figure.suptitle(
        f"{hand.name}: the mean posture -2 (blue) and +2 (orange) deviations", parse_math=False
    )
    panels = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).ravel()
    project = (_VIEW @ hand.palm_axes()).T
    wrist = hand.posed(prior.mean_rad).xpos[hand.palm] @ project
    shares = prior.explained_variance / prior.explained_variance.sum()
    for panel in panels:
        panel.set_axis_off()
    for i, panel in enumerate(panels[:k]):
        panel.set(title=f"{i + 1}: {shares[i]:.1%}", aspect="equal")
        for deviations, colour in _ENDS:
            q_rad = prior.mean_rad + deviations * prior.std_rad[i] * prior.components[i]
            fingers = [f @ project for f in hand.finger_points_m(q_rad.clip(*hand.limits_rad.T))]
            for finger in fingers:
                panel.plot(*finger.T, "o-", color=colour, linewidth=3, markersize=4, alpha=0.8)
        panel.fill(*np.array([wrist, *(f[0] for f in fingers)]).T, color="0.88", zorder=0)
    figure.savefig(path, dpi=80)
