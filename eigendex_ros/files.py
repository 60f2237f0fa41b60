"""Writes files so that a crash leaves no half of one, and nothing is lost by accident."""

import os
import uuid
from pathlib import Path

from eigendex_ros.errors import InputError


def check_free(path: Path, overwrite: bool) -> None:
    """Call before slow work, so that a refusal comes early."""
    if path.is_dir():
        raise InputError(f"{path} is a folder; expected the name of a file")
    if path.exists() and not overwrite:
        raise InputError(f"{path} already exists; choose another name, or pass --force")


def check_empty(folder: Path) -> None:
    """For a command that fills a folder."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} exists; expected a new or empty folder")


def write_whole(path: Path, content: bytes, overwrite: bool = False) -> None:
    """The file appears complete or not at all. Missing folders are made."""
    check_free(path, overwrite)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        check_free(path, overwrite)  # Again: another command may have written it meanwhile.
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
