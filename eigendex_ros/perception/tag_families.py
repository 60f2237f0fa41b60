"""OpenCV's dictionaries of tags, by the names that people give them, and its detector."""

from typing import Annotated

import cv2
import numpy as np
from pydantic import AfterValidator

from eigendex_ros.errors import unknown


def _short(name: str) -> str:
    return name.strip().lower().removeprefix("dict_").removeprefix("apriltag_").removeprefix("tag")


_CODES = {_short(name): code for name, code in vars(cv2.aruco).items() if name.startswith("DICT_")}


def _known(name: str) -> str:
    if _short(name) not in _CODES:
        raise unknown("tag family", name, _CODES)
    return _short(name)


Family = Annotated[str, AfterValidator(_known)]


def dictionary_of(family: Family) -> cv2.aruco.Dictionary:
    return cv2.aruco.getPredefinedDictionary(_CODES[family])


def detect_tags(
    gray: np.ndarray, dictionary: cv2.aruco.Dictionary, window_px: int | None = None
) -> list[tuple[int, np.ndarray]]:
    """Each tag's id and (4, 2) corners. They are rough, and need refining.

    OpenCV thresholds the image with three sizes of window. Given one, it takes a third as long.
    """
    settings = cv2.aruco.DetectorParameters()
    if window_px:
        settings.adaptiveThreshWinSizeMin = settings.adaptiveThreshWinSizeMax = window_px
    corners, ids, _ = cv2.aruco.ArucoDetector(dictionary, settings).detectMarkers(gray)
    if ids is None:
        return []
    return [(int(i), quad.reshape(4, 2)) for i, quad in zip(ids.ravel(), corners, strict=True)]
