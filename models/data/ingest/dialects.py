"""Finding what separates the cells of a text table."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from models.data.ingest.layout import COMMENT_MARKS
from models.errors import Invalid

if TYPE_CHECKING:
    from _csv import Reader

_NUMBER = re.compile(r"\s*[+-]?(\d+([.,]\d*)?|\.\d+)([eE][+-]?\d+)?\s*")
_JOINED_NUMBERS = re.compile(r"[\d.]([;|\t]| +|,\d+,|,-?\d+\.)[+-]?\d|\d\.\d+,-?\d")
_WIDE_GAP = re.compile(r"\s{2,}|\t")

csv.field_size_limit(1 << 24)


@dataclass(frozen=True)
class Dialect:
    """`tidy` rewrites a line of space-aligned text to have one `delimiter` between cells."""

    delimiter: str
    tidy: Callable[[str], str] | None = None

    def reader(self, lines: Iterable[str], *, strict: bool = False) -> Reader:
        lines = map(self.tidy, lines) if self.tidy else lines
        return csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True, strict=strict)


def _split_at_spaces(line: str) -> str:
    # A comment mark stays with the first cell, joined by a no-break space.
    return re.sub("^# ", "#\xa0", " ".join(line.split()), count=1) + "\n"


def _split_at_gaps(line: str) -> str:
    return _WIDE_GAP.sub("\t", line.strip()) + "\n"


_MARKED = [Dialect(delimiter) for delimiter in "\t;|,"]
_ALIGNED = [Dialect(" ", _split_at_spaces), Dialect("\t", _split_at_gaps)]


class _Fit(NamedTuple):
    """How well a dialect splits some lines. Better fits compare greater."""

    even: float
    """The share of rows with the commonest number of cells, if that is more than one."""
    whole: float
    """The share of cells that are not several numbers run together, or half a quotation."""
    numeric: float


def find_dialect(lines: list[str], delimiter: str | None) -> Dialect:
    if delimiter and delimiter != " ":
        return Dialect(delimiter)
    lines = [line for line in lines if not line.startswith(COMMENT_MARKS)] or lines
    fits = {dialect: _fit(dialect, lines) for dialect in _MARKED + _ALIGNED}
    aligned = max(_ALIGNED, key=fits.__getitem__)
    if delimiter:
        return aligned
    best, second, *_ = sorted(_MARKED, key=fits.__getitem__, reverse=True)
    marked, spaced = fits[best], fits[aligned]
    if spaced.even > 0.5 and spaced.numeric and spaced.whole > 0.9:
        run_together = marked.whole < spaced.whole and marked.numeric < spaced.numeric
        if marked.even < spaced.even / 2 or (run_together and marked.even <= spaced.even):
            return aligned
    if marked.even and marked == fits[second]:
        raise Invalid.at(
            "/delimiter",
            f"The lines split equally well at {best.delimiter!r} and at {second.delimiter!r}. "
            "Upload with the option delimiter.",
        )
    return best


def _fit(dialect: Dialect, lines: list[str]) -> _Fit:
    rows = [row for row in dialect.reader(lines) if any(map(str.strip, row))]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    # With a title and notes, most rows of a short table may have one cell, but not nine in ten.
    if widths.total() <= len(rows) / 10:
        return _Fit(0, 0, 0)
    width, count = max(widths.items(), key=lambda item: item[::-1])
    sample = [cell for row in rows if len(row) == width for cell in row[:100]]
    words = [cell for cell in sample if not _NUMBER.fullmatch(cell)]
    broken = sum(bool(cell.count('"') % 2 or _JOINED_NUMBERS.search(cell)) for cell in words)
    return _Fit(count / len(rows), 1 - broken / len(sample), 1 - len(words) / len(sample))
