"""Writes calibration files without touching any that exist."""

from pathlib import Path

import yaml
from pydantic import BaseModel

from eigendex_ros.errors import InputError


def refuse_existing(*paths: Path | None) -> None:
    """Call before the work starts, so that an operator does not collect samples in vain."""
    for path in paths:
        if path is not None and path.exists():
            raise InputError(f"{path} exists already; choose another name, or remove it first")


def write_new(path: Path, content: bytes) -> None:
    refuse_existing(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("xb") as file:
        file.write(content)


def dump(model: BaseModel, path: Path) -> bytes:
    """The content for `path`: JSON for a `.json` name, otherwise YAML."""
    if path.suffix.lower() == ".json":
        return model.model_dump_json(indent=1, exclude_none=True).encode()
    data = model.model_dump(mode="json", exclude_none=True)
    return yaml.safe_dump(data, sort_keys=False, default_flow_style=None, encoding="utf-8")


def save(model: BaseModel, path: Path) -> None:
    write_new(path, dump(model, path))
