"""Reads and writes pictures."""

import io
import warnings
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from eigendex_ros.config import read_bytes
from eigendex_ros.errors import InputError
from eigendex_ros.files import write_whole
from eigendex_ros.perception.camera import MAX_SIDE_PX

SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".pgm", ".tif", ".tiff")
_FORMATS = ("PNG", "JPEG", "BMP", "PPM", "TIFF")
_MAX_BYTES = 64 << 20
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # They are refused.


def images_in(folder: Path) -> list[Path]:
    """Sorted by name, without hidden files."""
    return sorted(path for path in folder.glob("[!.]*") if path.suffix.lower() in SUFFIXES)


def read_image(path: Path, mode: int) -> np.ndarray:
    """In one of OpenCV's IMREAD modes. A phone's note to turn the picture is ignored, because a
    calibration is of the sensor's own rows and columns. Raises InputError."""
    content, image = read_bytes(path, _MAX_BYTES), None
    # A small file can unpack to gigabytes, and OpenCV cannot tell the size without unpacking it.
    with suppress(OSError, ValueError, cv2.error, Image.DecompressionBombError):
        if max(Image.open(io.BytesIO(content), formats=_FORMATS).size) <= MAX_SIDE_PX:
            flags = mode | cv2.IMREAD_IGNORE_ORIENTATION
            image = cv2.imdecode(np.frombuffer(content, np.uint8), flags)
    if image is None:
        raise InputError(f"{path}: not a readable image of at most {MAX_SIDE_PX} pixels a side")
    return image


def check_image_name(path: Path) -> None:
    if path.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise InputError(f"{path}: expected a name that ends in .png or .jpg")


def save_image(image: np.ndarray, path: Path, overwrite: bool = False) -> None:
    """`image` is grey or BGR."""
    check_image_name(path)
    write_whole(path, cv2.imencode(path.suffix.lower(), image)[1].tobytes(), overwrite)
