"""Learns which colours are the object's and which its surroundings', for one camera."""

import cv2
import numpy as np

_BINS, _RANGES = [16, 16, 16], [0, 256] * 3
# The surroundings change quickly. The object does not, and must not absorb a finger's colours.
_RATES = np.reshape([0.05, 0.3], (2, 1, 1, 1))
_MAX_LOG_ODDS = 2.5
_RING = np.ones((25, 25), np.uint8)
_RIM = np.ones((3, 3), np.uint8)


class Colors:
    def __init__(self) -> None:
        self._shares: np.ndarray | None = None
        self.log_odds = np.zeros(_BINS, np.float32)  # Above 0: more likely the object.

    def learn(self, rgb: np.ndarray, silhouette: np.ndarray, clear: np.ndarray) -> None:
        """`clear` marks the silhouette's pixels that really show the object."""
        outline = silhouette.view(np.uint8)
        inside = cv2.erode(outline, _RIM) & clear
        around = cv2.dilate(outline, _RING) - cv2.dilate(outline, _RIM)
        masks = (inside, around)
        counts = np.array([cv2.calcHist([rgb], [0, 1, 2], m, _BINS, _RANGES) for m in masks])
        counts = counts.reshape(2, *_BINS)
        if (totals := counts.sum(axis=(1, 2, 3), keepdims=True)).min() < 30:
            return
        shares = counts / totals
        self._shares = (
            shares if self._shares is None else self._shares * (1 - _RATES) + _RATES * shares
        )
        odds = np.log((self._shares[0] + 2e-4) / (self._shares[1] + 2e-4))
        self.log_odds = odds.clip(-_MAX_LOG_ODDS, _MAX_LOG_ODDS).astype(np.float32)
