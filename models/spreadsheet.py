"""Writing CSV that is safe to open in a spreadsheet."""

import re
from collections.abc import Mapping, Sequence

import polars as pl

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)


def to_csv(columns: Mapping[str, Sequence[object]]) -> str:
    """Text that a spreadsheet would run as a formula, such as `=1+1`, gains a leading `'`."""
    safe = [pl.Series(_inert(name), _cells(cells), strict=False) for name, cells in columns.items()]
    return pl.DataFrame(safe).write_csv()


def _cells(cells: Sequence[object]) -> list[object]:
    return [_inert(cell) if isinstance(cell, str) else cell for cell in cells]


def _inert(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
