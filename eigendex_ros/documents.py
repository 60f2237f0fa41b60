"""YAML and JSON as plain data, within limits. Both parsers raise ValueError with one line."""

import json
import re
from collections.abc import Callable, Hashable, Iterable
from typing import Any

import yaml

from eigendex_ros.errors import one_line

MAX_DEPTH = 32
MAX_YAML_VALUES = 200_000  # With aliases expanded.
MAX_JSON_VALUES = 2_000_000
_TOO_DEEP = f"nested more than {MAX_DEPTH} deep"
_NOT_UTF8 = "not UTF-8 text; save it as UTF-8"
# Causes that an editor does not show, or that the parser reports at another line.
_YAML_SLIPS = {
    rb"^ *\t": "a tab in the indentation; use spaces",
    rb"^( *-?|[^#\n]*:)\xc2\xa0": "a no-break space, as copied from a web page; use a plain one",
    rb"^```": "a code fence; remove it",
}


def parse_json(content: bytes | str) -> Any:
    try:
        data = json.loads(content, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise ValueError(f"line {error.lineno}: not JSON: {error.msg}") from None
    except UnicodeDecodeError:
        raise ValueError(_NOT_UTF8) from None
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    _check_size(data, _json_values, MAX_JSON_VALUES)
    return data


def parse_yaml(content: bytes) -> Any:
    try:
        return yaml.load(content, _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        for pattern, slip in _YAML_SLIPS.items():
            found = re.search(pattern, content, re.MULTILINE)
            if found and (at := content.count(b"\n", 0, found.start()) + 1) <= line:
                raise ValueError(f"line {at}: {slip}") from None
        raise ValueError(f"line {line}: {error.problem}") from None
    except yaml.reader.ReaderError:
        raise ValueError(_NOT_UTF8) from None
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    except (LookupError, TypeError, AttributeError) as error:  # Such as `!!bool maybe`.
        raise ValueError(f"a value does not fit its tag: {one_line(error)[:60]}") from None


def _check_size(root: Any, values_of: Callable[[Any], Iterable], max_values: int) -> None:
    level, count = [root], 0
    for _ in range(MAX_DEPTH):
        children: list[Any] = []
        for parent in level:
            children += values_of(parent)
            if count + len(children) > max_values:
                raise ValueError(f"more than {max_values:,} values")
        level, count = children, count + len(children)
    if level:
        raise ValueError(_TOO_DEEP)


def _json_values(data: Any) -> Iterable:
    return data.values() if isinstance(data, dict) else data if isinstance(data, list) else ()


def _yaml_values(node: yaml.Node | None) -> Iterable:
    if isinstance(node, yaml.MappingNode):
        return [value for _, value in node.value]
    if isinstance(node, yaml.ScalarNode):
        return [None] * (len(node.value) // 100)  # An alias repeats a long text too.
    return node.value if isinstance(node, yaml.SequenceNode) else ()


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in pairs:
        if key in mapping:
            raise ValueError(f"{key[:60]!r} is given twice")
        mapping[key] = value
    return mapping


class _Loader(yaml.SafeLoader):
    """Safe YAML that reads 1e-3 as a number, and refuses repeated keys and runaway aliases."""

    def __init__(self, content: bytes) -> None:
        # Parsing is slow, so a file that is clearly too long is not even begun.
        if max(content.count(b","), content.count(b"- ")) > MAX_YAML_VALUES:
            raise ValueError(f"more than {MAX_YAML_VALUES:,} values")
        super().__init__(content)

    def fetch_flow_collection_start(self, token: type) -> None:
        if self.flow_level > MAX_DEPTH:  # Scanning is quadratic in the depth.
            raise ValueError(_TOO_DEEP)
        super().fetch_flow_collection_start(token)

    def construct_document(self, node: yaml.Node) -> Any:
        _check_size(node, _yaml_values, MAX_YAML_VALUES)
        return super().construct_document(node)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if not isinstance(key, yaml.ScalarNode) or key.value.startswith("\N{NO-BREAK SPACE}"):
                problem = "expected a name as the key"
            elif key.value in seen:
                problem = f"{key.value[:60]} is given twice"
            else:
                seen.add(key.value)
                continue
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
        return super().construct_mapping(node, deep)


def _construct_int(loader: _Loader, node: yaml.ScalarNode) -> int | str:
    # YAML 1.1 reads 0123 as octal and 1:30 as 90. As text, a serial number keeps its zeros.
    text = str(node.value)
    return text if re.match(r"[-+]?0\d|.*:", text) else loader.construct_yaml_int(node)


_Loader.add_constructor("tag:yaml.org,2002:int", _construct_int)
_Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)  # As a name.
_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float",
    re.compile(r"^[-+]?(\d+(\.\d*)?|\.\d+)[eE][-+]?\d+$"),
    "-+.0123456789",
)
