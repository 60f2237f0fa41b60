"""Writes calibration files."""

from pathlib import Path

import yaml
from pydantic import BaseModel

from eigendex_ros.files import write_whole


def save(model: BaseModel, path: Path, overwrite: bool = False) -> None:
    """As JSON for a `.json` name, otherwise as YAML."""
    if path.suffix.lower() == ".json":
        text = model.model_dump_json(indent=1, exclude_none=True)
    else:
        data = model.model_dump(mode="json", exclude_none=True)
        text = yaml.safe_dump(data, sort_keys=False, default_flow_style=None)
    write_whole(path, text.encode(), overwrite)
