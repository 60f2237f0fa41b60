"""Reads the files that users write, and finds the ones that ship with the package."""

import json
import re
from collections.abc import Hashable
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_origin

import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from eigendex_ros.errors import InputError, one_line, unknown

ASSETS = Path(str(files("eigendex_ros"))) / "assets"
MAX_JSON_BYTES = 16 << 20
MAX_YAML_BYTES = 1 << 20
MAX_DEPTH = 32
MAX_YAML_VALUES = 200_000  # With aliases expanded.

Vector3 = tuple[float, float, float]


class Settings(BaseModel):
    """Frozen settings. Unknown keys and NaN are errors; keys and choices ignore letter case."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _match_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        fields = cls.model_fields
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


def check_version(version: object, newest: int) -> None:
    """Raises InputError unless this release reads `version`."""
    if str(version) not in map(str, range(1, newest + 1)):
        raise InputError(
            f"format version {version} cannot be read by this release, which reads up to "
            f"{newest}; upgrade eigendex_ros"
        )


def beside_source(path: Path, info: ValidationInfo) -> Path:
    """A path as written in the file that is being validated, made absolute."""
    return (Path(info.context or "") / path.expanduser()).absolute()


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
    """Checks `data` against `model`. `source` is its file, or else a label for messages.

    The default of a model's `format_version` field is the newest version that it reads.
    """
    try:
        if isinstance(data, dict) and "format_version" in data.keys() & model.model_fields.keys():
            # First, because a newer format may have keys that this release does not know.
            check_version(data["format_version"], model.model_fields["format_version"].default)
        return model.model_validate(data, context=source.parent if isinstance(source, Path) else "")
    except ValidationError as error:
        raise InputError(f"{source}: {describe(error)}") from None
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def describe(error: ValidationError) -> str:
    """The first of pydantic's complaints, as one line."""
    first = error.errors()[0]
    key = ".".join(map(str, first["loc"]))
    if first["type"] == "missing":
        return f"{key} is missing"
    if first["type"] == "value_error":
        problem = first["msg"].removeprefix("Value error, ")
    elif first["type"] == "model_type":
        found = "nothing" if first["input"] is None else repr(str(first["input"])[:60])
        problem = f"expected keys and values, found {found}"
    else:
        problem = f"{first['msg'].removeprefix('Input ')}, got {str(first['input'])[:60]!r}"
    return f"{key}: {problem}" if key else problem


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


def read_document(path: Path) -> Any:
    """The plain data in a `.json` file, or in any other file as YAML."""
    try:
        if path.suffix.lower() == ".json":
            return json.loads(read_bytes(path, MAX_JSON_BYTES))
        return yaml.load(read_bytes(path, MAX_YAML_BYTES), _Loader)
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise InputError(f"{path}: {line}{error.problem}") from None
    except RecursionError:
        raise InputError(f"{path}: nested more than {MAX_DEPTH} deep") from None
    except InputError:
        raise
    except (ValueError, yaml.YAMLError) as error:
        raise InputError(f"{path}: {one_line(error)}") from None


def shipped_names(folder: str) -> list[str]:
    """The names of the files in `config/<folder>`, without suffixes."""
    return sorted({path.stem for path in (ASSETS / "config" / folder).glob("*.*")})


def find(folder: str, name_or_path: str | Path, suffix: str = ".yaml", base: Path = Path()) -> Path:
    """The shipped file of that name in `config/<folder>`, or else the user's own file."""
    names = shipped_names(folder)
    if (name := str(name_or_path).strip().lower()) in names:
        return ASSETS / "config" / folder / f"{name}{suffix}"
    path = base / Path(name_or_path).expanduser()
    if not path.suffix and not path.is_file():
        raise unknown(folder.removesuffix("s"), str(name_or_path), [*names, "or a file"])
    return path


class _Loader(yaml.SafeLoader):
    """Safe YAML that reads 1e-3 as a number, and refuses repeated keys and runaway aliases."""

    def construct_document(self, node: yaml.Node) -> Any:
        level, count = [node], 0
        for _ in range(MAX_DEPTH):
            children = []
            for parent in level:
                if isinstance(parent, yaml.MappingNode):
                    children += [value for _, value in parent.value]
                elif isinstance(parent, yaml.SequenceNode):
                    children += parent.value
                if count + len(children) > MAX_YAML_VALUES:
                    raise ValueError(f"more than {MAX_YAML_VALUES:,} values")
            level, count = children, count + len(children)
        if level:
            raise RecursionError
        return super().construct_document(node)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                problem = f"{key.value} is given twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def _construct_int(loader: _Loader, node: yaml.ScalarNode) -> int | str:
    # YAML 1.1 reads 0123 as octal and 1:30 as 90. As text, a serial number keeps its zeros.
    text = str(node.value)
    return text if re.match(r"[-+]?0\d|.*:", text) else loader.construct_yaml_int(node)


_Loader.add_constructor("tag:yaml.org,2002:int", _construct_int)
_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"^[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$"), "-+.0123456789"
)
