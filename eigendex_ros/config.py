"""Reads the files that users write, and finds the ones that ship with the package."""

import os
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_origin

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from eigendex_ros.documents import parse_json, parse_yaml
from eigendex_ros.errors import InputError, one_line, unknown
from eigendex_ros.text import printable

ASSETS = Path(str(files("eigendex_ros"))) / "assets"
MAX_JSON_BYTES = 16 << 20
MAX_YAML_BYTES = 1 << 20
_MAX_COMPLAINTS = 50_000

Vector3 = tuple[float, float, float]


class Settings(BaseModel):
    """Frozen settings. Unknown keys and NaN are errors; keys and choices ignore letter case.

    The default of a `format_version` field is the newest version that is read.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _match_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        fields = cls.model_fields
        if newest := fields.get("format_version"):  # First: a newer one may have unknown keys.
            check_version(lookup(data, "format_version", 1), newest.default)
        names = {name.lower(): name for name in fields}
        matched = {}
        for key, value in data.items():
            name = names.get(str(key).strip().lower(), key)
            if name in matched:
                raise ValueError(f"{name} is given twice")
            if name not in fields:
                if cls.model_config["extra"] == "forbid":
                    raise unknown("key", key, fields)
            elif isinstance(value, str) and get_origin(fields[name].annotation) is Literal:
                value = value.strip().lower()
            matched[name] = value
        return matched


def lookup(document: Any, key: str, default: Any = None) -> Any:
    """A value of a document that is not yet validated, whatever its key's letter case."""
    items = document.items() if isinstance(document, dict) else ()
    return next((value for name, value in items if str(name).strip().lower() == key), default)


def check_version(version: object, newest: int) -> None:
    """Raises InputError unless this release reads `version`."""
    if str(version) not in map(str, range(1, newest + 1)):
        raise InputError(
            f"format version {version} cannot be read by this release, which reads up to "
            f"{newest}; upgrade eigendex_ros"
        )


def user_path(path: str | Path, base: Path = Path()) -> Path:
    """A path as a user wrote it, in a file in the folder `base`. Raises InputError."""
    if "\0" in str(path):
        raise InputError(f"{str(path)!r} is not a path")
    # Not Path.expanduser, which raises for a name like ~draft.yaml.
    return base / os.path.expanduser(path)  # noqa: PTH111


def beside_source(path: Path, info: ValidationInfo) -> Path:
    """A path as written in the file that is being validated, made absolute."""
    return user_path(path, Path(info.context or "")).absolute()


def may_read(info: ValidationInfo) -> bool:
    """False inside a policy or a log: these stand alone, so nothing that they name is opened."""
    return not isinstance(info.context, str)


UserPath = Annotated[Path, AfterValidator(beside_source)]
"""A path that, when relative, resolves against the file that names it."""

S = TypeVar("S", bound=BaseModel)


def load(model: type[S], path: Path) -> S:
    """Reads a YAML or JSON file as `model`. Raises InputError, naming the file and the key."""
    return validate(model, read_document(path), path)


def validate(model: type[S], data: Any, source: Path | str) -> S:
    """Checks `data` against `model`. `source` is its file, or else a label for messages."""
    try:
        return model.model_validate(data, context=source.parent if isinstance(source, Path) else "")
    except ValidationError as error:
        raise InputError(f"{source}: {describe(error)}") from None


def describe(error: ValidationError) -> str:
    """The first of pydantic's complaints, as one line."""
    if error.error_count() > _MAX_COMPLAINTS:  # Listing them would take gigabytes.
        return f"{error.error_count():,} values are wrong; is this the right file?"
    first = error.errors()[0]
    key, value = ".".join(map(str, first["loc"])), first["input"]
    found = "nothing" if value is None else repr(str(value)[:60])
    if first["type"] == "missing":
        return printable(f"{key} is missing")
    if first["type"] == "value_error":
        problem = first["msg"].removeprefix("Value error, ")
    elif first["type"] == "model_type":
        problem = f"expected keys and values, found {found}"
    elif first["type"] == "string_type" and isinstance(value, int | float):
        problem = f"expected text, but this reads as the value {found}; put it in quotes"
    else:
        problem = f"{first['msg'].removeprefix('Input ')}, got {found}"
    return printable(f"{key}: {problem}" if key else problem)


def read_bytes(path: Path, max_bytes: int) -> bytes:
    """A whole file. Raises InputError if it is unreadable or longer than `max_bytes`."""
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: expected a file")
        if (size := path.stat().st_size) > max_bytes:
            raise InputError(f"{path}: {size:,} bytes is over the limit of {max_bytes:,}")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except MemoryError:
        raise InputError(f"{path}: its {size:,} bytes do not fit in memory") from None


def read_document(path: Path) -> Any:
    """The plain data in a `.json` file, or in any other file as YAML."""
    is_json = path.suffix.lower() == ".json"
    content = read_bytes(path, MAX_JSON_BYTES if is_json else MAX_YAML_BYTES)
    try:
        return parse_json(content) if is_json else parse_yaml(content)
    except ValueError as error:
        raise InputError(f"{path}: {one_line(error)}") from None


def shipped_names(folder: str) -> list[str]:
    """The names of the files in `config/<folder>`, without suffixes."""
    return sorted({path.stem for path in (ASSETS / "config" / folder).glob("*.*")})


def find(folder: str, name_or_path: str | Path, suffix: str = ".yaml", base: Path = Path()) -> Path:
    """The shipped file of that name in `config/<folder>`, or else the user's own file."""
    names = shipped_names(folder)
    if (name := str(name_or_path).strip().lower()) in names:
        return ASSETS / "config" / folder / f"{name}{suffix}"
    path = user_path(name_or_path, base)
    if not path.suffix and not path.is_file():
        raise unknown(folder.removesuffix("s"), str(name_or_path), [*names, "or a file"])
    return path
