"""Plain text for terminals."""

import re
from collections.abc import Iterable, Sequence


def printable(value: object) -> str:
    """A user's text without the control characters that a terminal would obey."""
    return "".join(char if char.isprintable() else " " for char in str(value))


def slug(name: str) -> str:
    """A name in lower-case ASCII letters, digits and underscores."""
    return re.sub("[^a-z0-9]+", "_", name.lower()).strip("_") or "unnamed"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Aligned columns. Nothing is wrapped or cut, so a path can be copied whole."""
    cells = [list(header), *(["-" if c is None else printable(c) for c in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
