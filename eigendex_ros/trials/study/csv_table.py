"""Reads a table as spreadsheets save it, and refuses what is ambiguous."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from math import inf, isfinite
from pathlib import Path

from eigendex_ros.config import read_bytes
from eigendex_ros.errors import InputError
from eigendex_ros.text import printable

MAX_CSV_BYTES, MAX_TITLE_ROWS = 16 << 20, 50


def _key(name: str) -> str:
    """The same for two spellings of a name: letter case, spacing, accents' encoding, a period."""
    plain = printable(unicodedata.normalize("NFKC", name)).strip(" .").casefold()
    return re.sub(r"[\s_-]+", "_", plain)


@dataclass(frozen=True)
class CsvTable:
    path: Path
    delimiter: str
    header: list[str]
    rows: list[tuple[int, list[str]]]  # With their line numbers.

    def find(self, *names: str) -> str:
        """The first of these columns that the table has, or nothing."""
        name = next((name for name in map(_key, names) if name in self.header), "")
        if name and self.header.count(name) > 1:
            raise InputError(f"{self.path}: two columns are named {name}")
        return name

    def texts(self, *names: str) -> list[str]:
        """Empty texts if there is no such column. A quote that kept text as text is removed."""
        if not (name := self.find(*names)):
            return [""] * len(self.rows)
        index = self.header.index(name)
        cells = (row[index] if index < len(row) else "" for _, row in self.rows)
        return [re.sub(r"^'(?=[=+@-])", "", cell) for cell in cells]

    def labels(self, *names: str) -> list[str]:
        """Each name in its first spelling."""
        texts, spellings = self.texts(*names), {"": ""}
        for (line, _), text in zip(self.rows, texts, strict=True):
            if not text and self.find(*names):
                raise InputError(f"{self.path}: line {line}: {self.find(*names)} is empty")
        return [spellings.setdefault(_key(text), text) for text in texts]

    def numbers(self, *names: str) -> list[float | None]:
        texts, name = self.texts(*names), self.find(*names)
        filled = [text for text in texts if text]
        commas = [text for text in filled if "," in text]
        thousands = all(re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", text) for text in commas)
        if commas and ((thousands and self.delimiter != ";") or any("." in t for t in filled)):
            raise InputError(
                f"{self.path}: {name} holds {commas[0]!r}, whose comma may mark decimals or "
                "thousands; use one decimal mark, and no thousands separator"
            )
        if len({text.endswith("%") for text in filled}) > 1:
            raise InputError(f"{self.path}: only some values of {name} have a percent sign")
        return [self._number(n, name, t) for (n, _), t in zip(self.rows, texts, strict=True)]

    def _number(self, line: int, name: str, text: str) -> float | None:
        plain = text.lower().removesuffix("%").replace(",", ".").replace("\N{MINUS SIGN}", "-")
        try:
            value = float({"true": "1", "false": "0"}.get(plain, plain)) if text else None
        except ValueError:
            value = inf
        if value is not None and not (isfinite(value) and abs(value) < 1e15):
            raise InputError(
                f"{self.path}: line {line}: {name} is {text[:40]!r}, expected a number"
            )
        return value


def read_table(path: Path, needed: Sequence[Sequence[str]]) -> CsvTable:
    """The header is the first row that, with some delimiter, has one name of each of `needed`."""
    try:
        text = read_bytes(path, MAX_CSV_BYTES).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as CSV UTF-8") from None
    widest: list[str] = []
    for delimiter in ",;\t|":
        rows = _rows(path, text, delimiter)
        for _, cells in islice(rows, MAX_TITLE_ROWS):
            header = [_key(cell) for cell in cells]
            if all(set(map(_key, names)) & set(header) for names in needed):
                body = [(n, row) for n, row in rows if row != cells]  # Pasted tables repeat it.
                return _checked(CsvTable(path, delimiter, header, body))
            widest = max(widest, list(filter(None, cells)), key=len)
    expected = ", and ".join(" or ".join(names) for names in needed)
    raise InputError(
        f"{path}: expected columns named {expected}; found {', '.join(widest)[:300] or 'none'}. "
        "Name yours with --by and --score"
    )


def _rows(path: Path, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"{path}: line {reader.line_num}: {error}") from None


def _checked(table: CsvTable) -> CsvTable:
    if not table.rows:
        raise InputError(f"{table.path}: no trials below the header")
    for line, row in table.rows:
        if any(row[len(table.header) :]):
            raise InputError(
                f"{table.path}: line {line} has {len(row)} cells, but the header has "
                f"{len(table.header)}; a decimal comma needs quotes or another delimiter"
            )
    return table
