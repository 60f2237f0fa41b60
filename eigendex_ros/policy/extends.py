"""Reads a contract file together with the files that it `extends`."""

from pathlib import Path
from typing import Any

from eigendex_ros.config import find, read_document, user_path
from eigendex_ros.errors import InputError

_MAX_EXTENDS = 8


def read_extended(path: Path, depth: int = _MAX_EXTENDS) -> Any:
    """The document, merged over those that it extends. Raises InputError."""
    document = read_document(path)
    if not isinstance(document, dict):
        return document
    # Paths are beside the file that names them, and not beside one that extends it.
    if isinstance(robot := _lower_keys(document).get("robot"), str) and Path(robot).suffix:
        document["robot"] = user_path(robot, path.absolute().parent)
    if "folder" in (prior := _lower_keys(_lower_keys(document.get("action")).get("prior"))):
        prior["folder"] = user_path(str(prior["folder"]), path.parent)
    if "extends" not in document:
        return document
    if depth == 0:
        raise InputError(f"{path}: `extends` goes more than {_MAX_EXTENDS} files deep")
    parent = find("contracts", str(document.pop("extends")), base=path.parent)
    return _merge(read_extended(parent, depth - 1), document)


def _lower_keys(mapping: Any) -> dict[str, Any]:
    """Changes a mapping in place, and returns it. Anything else gives an empty one."""
    if not isinstance(mapping, dict):
        return {}
    lowered = {str(key).strip().lower(): value for key, value in mapping.items()}
    if len(lowered) == len(mapping):  # Or else validation names the key that is given twice.
        mapping.clear()
        mapping.update(lowered)
    return mapping


def _merge(base: Any, change: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(change, dict)):
        return change
    keys = {str(key).lower(): key for key in base}
    change = {keys.get(str(key).lower(), key): value for key, value in change.items()}
    # Naming every key gives them that order: this is how a contract reorders the joints.
    order = change if change.keys() >= base.keys() else base | change
    return {
        key: _merge(base.get(key), change[key]) if key in change else base[key] for key in order
    }
