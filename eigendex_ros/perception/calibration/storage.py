"""Writes calibration files and pictures, and reads images."""

from pathlib import Path

import cv2
import numpy as np
import yaml
from pydantic import BaseModel

from eigendex_ros.config import read_bytes
from eigendex_ros.errors import InputError
from eigendex_ros.files import write_whole
from eigendex_ros.perception.camera import MAX_SIDE_PX

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".pgm", ".tif", ".tiff")
MAX_IMAGE_BYTES = 64 << 20


def save(model: BaseModel, path: Path, overwrite: bool = False) -> None:
    """As JSON for a `.json` name, otherwise as YAML."""
    if path.suffix.lower() == ".json":
        text = model.model_dump_json(indent=1, exclude_none=True)
    else:
        data = model.model_dump(mode="json", exclude_none=True)
        text = yaml.safe_dump(data, sort_keys=False, default_flow_style=None)
    write_whole(path, text.encode(), overwrite)


def check_image_name(path: Path) -> None:
    if path.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise InputError(f"{path}: expected a name that ends in .png or .jpg")


def save_image(image: np.ndarray, path: Path, overwrite: bool = False) -> None:
    """`image` is grey or BGR."""
    check_image_name(path)
    write_whole(path, cv2.imencode(path.suffix.lower(), image)[1].tobytes(), overwrite)


def read_gray(path: Path) -> np.ndarray:
    """The sensor's own rows and columns: a phone's note to turn the picture is ignored."""
    content = np.frombuffer(read_bytes(path, MAX_IMAGE_BYTES), np.uint8)
    try:
        gray = cv2.imdecode(content, cv2.IMREAD_GRAYSCALE | cv2.IMREAD_IGNORE_ORIENTATION)
    except cv2.error:
        gray = None
    if gray is None or max(gray.shape) > MAX_SIDE_PX:
        raise InputError(f"{path}: expected an image of at most {MAX_SIDE_PX} pixels a side")
    return gray
