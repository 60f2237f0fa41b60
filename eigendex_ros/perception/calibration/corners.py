"""Moves detected corners to a fraction of a pixel, which sets a calibration's accuracy."""

import cv2
import numpy as np
from scipy.spatial.distance import pdist

_CRITERIA = (cv2.TERM_CRITERIA_EPS | cv2.TERM_CRITERIA_COUNT, 40, 0.001)
_ALONG = np.linspace(0.15, 0.85, 24)[:, None, None]
_ACROSS = np.linspace(-1, 1, 17)


def refine_saddles(gray: np.ndarray, pixels: np.ndarray, clear_share: float) -> np.ndarray:
    """A board's corners. Around each, `clear_share` of a square holds no other edge."""
    half_px = max(2, round(clear_share * pdist(pixels).min()))
    start = pixels.astype(np.float32).reshape(-1, 1, 2)
    refined = cv2.cornerSubPix(gray, start, (half_px, half_px), (-1, -1), _CRITERIA)
    return refined.reshape(-1, 2).astype(float)


def refine_quad(gray: np.ndarray, quad: np.ndarray, cells: int) -> np.ndarray:
    """A tag's clockwise corners, as the crossings of lines fitted to its four outer edges.

    Blur rounds the corners themselves inwards, which would put the tag too far away.
    """
    image, quad = gray.astype(np.float32), quad.astype(float)
    reach_px = float(np.clip(0.6 * pdist(quad).min() / cells, 1.5, 6))
    for _ in range(3):
        sides = zip(quad, np.roll(quad, -1, axis=0), strict=True)
        lines = np.array([_fit_edge(image, start, end, reach_px) for start, end in sides])
        crossings = np.cross(np.roll(lines, 1, axis=0), lines)
        quad = crossings[:, :2] / crossings[:, 2:]
    return quad


def _fit_edge(image: np.ndarray, start: np.ndarray, end: np.ndarray, reach_px: float) -> np.ndarray:
    """The homogeneous line along which the image turns from black to white, going outwards."""
    side = end - start
    outwards = np.array([side[1], -side[0]]) / np.linalg.norm(side)
    pixels = start + _ALONG * side + (reach_px * _ACROSS)[:, None] * outwards
    x, y = pixels.astype(np.float32).transpose(2, 0, 1)
    profiles = cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    rise = np.diff(profiles).clip(min=1e-3)[..., None] ** 2
    edge = (rise * (pixels[:, 1:] + pixels[:, :-1]) / 2).sum(axis=1) / rise.sum(axis=1)
    dx, dy, x0, y0 = cv2.fitLine(edge.astype(np.float32), cv2.DIST_HUBER, 0, 0.01, 0.01).ravel()
    return np.cross([x0, y0, 1.0], [dx, dy, 0.0])
