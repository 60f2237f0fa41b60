"""Learns which colours are the object's and which its surroundings', for one camera."""

import cv2
import numpy as np

from eigendex_ros.compiled import kernel
from eigendex_ros.perception.raster import index

_BINS = (16, 16, 16)
# The surroundings change quickly. The object does not, and must not absorb a finger's colours.
_RATES = np.reshape([0.05, 0.3], (2, 1, 1, 1)).astype(np.float32)
_MAX_LOG_ODDS = 2.5
_RING = np.ones((25, 25), np.uint8)
_RIM = np.ones((3, 3), np.uint8)


@kernel()
def _bin(rgb: np.ndarray, u: int, v: int) -> tuple[np.uint64, np.uint64, np.uint64]:
    return index(rgb[v, u, 0] >> 4), index(rgb[v, u, 1] >> 4), index(rgb[v, u, 2] >> 4)


@kernel()
def color_odds(rgb: np.ndarray, log_odds: np.ndarray, u: int, v: int) -> float:
    return log_odds[_bin(rgb, u, v)]


@kernel("i8(u1[:, :, ::1], u1[:, ::1], f4[:, :, ::1])")
def _count(rgb: np.ndarray, mask: np.ndarray, counts: np.ndarray) -> int:
    total = 0
    for v in range(mask.shape[0]):
        for u in range(mask.shape[1]):
            if mask[v, u]:
                counts[_bin(rgb, u, v)] += 1
                total += 1
    return total


class Colors:
    def __init__(self) -> None:
        self._shares: np.ndarray | None = None
        self.log_odds = np.zeros(_BINS, np.float32)  # Above 0: more likely the object.

    def learn(self, rgb: np.ndarray, silhouette: np.ndarray, clear: np.ndarray) -> None:
        """`clear` marks the silhouette's pixels that really show the object."""
        outline, shares = silhouette.view(np.uint8), np.zeros((2, *_BINS), np.float32)
        inside = cv2.erode(outline, _RIM) & clear.view(np.uint8)
        around = cv2.dilate(outline, _RING) - cv2.dilate(outline, _RIM)
        for mask, counts in zip((inside, around), shares, strict=True):
            if (total := _count(rgb, mask, counts)) < 30:
                return
            counts /= total
        if self._shares is not None:
            shares = self._shares + _RATES * (shares - self._shares)
        self._shares = shares
        odds = np.log((shares[0] + 2e-4) / (shares[1] + 2e-4))
        self.log_odds = odds.clip(-_MAX_LOG_ODDS, _MAX_LOG_ODDS)
