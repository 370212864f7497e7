"""Finding the table among a sheet's first rows: titles, then a header, then units, then data."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import polars as pl

from models.data import cells
from models.errors import Invalid

HEAD_ROWS = 200
COMMENT_MARKS = ("#", "//", "```")

_BLANK, _GAP, _NUMBER, _DATE, _WORD = "blank", "gap", "number", "date", "word"


@dataclass(frozen=True)
class Layout:
    """Data begin at row `start`. `names` is None without a header."""

    names: list[str] | None
    start: int
    warnings: list[str]


def find_layout(rows: Sequence[Sequence[str]], *, header: bool | None, titles: bool) -> Layout:
    """`header` says whether there is one, if known; `titles`, whether rows may lie above it."""
    head = _Head(rows)
    if not head.filled:
        raise Invalid.at("", "The file holds no table: it has no cell with anything in it.")
    first = head.first_of_table(header) if titles else head.filled[0]
    if not (head.is_header(first) if header is None else header):
        start = head.first_of_data(first) if titles else first
        return Layout(None, start, head.skipped(range(start)))
    block = [first]
    for row in head.after(first):
        if len(block) == 3 or not head.continues_header(row):
            break
        block.append(row)
    chosen = max(block, key=lambda row: len(set(head.text[row]) - {""}))
    start = block[-1] + 1
    names = head.text[chosen][: len(rows[chosen])]
    names[0] = names[0].removeprefix("# ")
    return Layout(names, start, head.skipped([row for row in range(start) if row != chosen]))


class _Head:
    """The first rows, each cell with its kind, and the kind of each column that holds values."""

    def __init__(self, rows: Sequence[Sequence[str]]) -> None:
        width = max(map(len, rows), default=0) or 1
        flat = [cell for row in rows for cell in (*row, *[""] * (width - len(row)))]
        clean = cells.clean(pl.Series(flat, dtype=pl.String))
        text, kinds = clean.fill_null("").to_list(), _kinds(clean)
        starts = range(0, len(flat), width)
        self.text: list[list[str]] = [text[start : start + width] for start in starts]
        self.kinds = [kinds[start : start + width] for start in starts]
        self.counts = [width - row.count(_BLANK) for row in self.kinds]
        self.filled = [row for row, count in enumerate(self.counts) if count]
        plain = [row for row in self.filled if not self._is_comment(row)] or self.filled
        widest = max((self.counts[row] for row in plain), default=0)
        self.wide = [row for row in plain if self.counts[row] > widest / 2]
        self.typed = self._typed_columns(self.wide[1:] or self.wide)

    def after(self, row: int) -> list[int]:
        return [later for later in self.filled if later > row]

    def first_of_table(self, header: bool | None) -> int:
        """The first row that is as wide as the table, and is not a note set apart from it."""
        first = self.wide[0]
        if header is False:
            return first
        above = [row for row in self.filled if row < first]
        if above and self._is_comment(above[-1]) and not self._misfit(first):
            comment = above[-1]
            if self.counts[comment] == self.counts[first] and not self._is_prose(comment):
                return comment
        for row in self.wide[1:20]:
            labelled = self.text[first][0].endswith(":") or self.counts[first] < self.counts[row]
            apart = not self.counts[row - 1] and row + 1 in self.wide
            if self._misfit(row) == 1 and (apart or (labelled and self._all_words(row))):
                earlier = [r for r in self.wide if r < row]
                if apart or all(self.counts[r] < self.counts[row] for r in earlier):
                    return row
        return first

    def first_of_data(self, row: int) -> int:
        """Rows with many empty cells are data too, when what they hold fits its columns."""
        while row and not self._misfit(row - 1):
            if not (self._has_values(row - 1) or self._recurs(row - 1)):
                break
            row -= 1
        return row

    def is_header(self, row: int) -> bool:
        if not self.after(row):
            return self._all_words(row)
        if not self._has_values(row) and not self._misfit(row):
            # Only a first column, of row numbers, often goes unnamed.
            if set(self.typed) - {0} and not self._recurs(row):
                raise self._unsure(row, "nothing above the columns of numbers or dates")
            return not self._recurs(row)
        misfit = self._misfit(row)
        if misfit > 0.5 or self._numbers_are_names(row):
            return True
        if misfit == 0.5 and not self._recurs(row):
            raise self._unsure(row, "both words and numbers above columns of numbers")
        return False

    def continues_header(self, row: int) -> bool:
        """Whether a row under the header holds units or more names, and no data."""
        if self._has_values(row) or not any(map(self._has_values, self.after(row))):
            return False
        marks = [self.text[row][column] for column in self.typed]
        marks = [mark for mark in marks if mark and mark not in cells.MISSING]
        labels = [cell for column, cell in enumerate(self.text[row]) if column not in self.typed]
        if not any(label.strip("-:") for label in labels):
            return len(marks) >= min(2, len(self.typed) + len(labels)) or (
                bool(marks) and bool(labels)
            )
        return len(set(marks)) > 1 and not self._recurs(row)

    def skipped(self, rows: Sequence[int]) -> list[str]:
        quoted = [self._quote(row) for row in rows if self.counts[row]]
        if not quoted:
            return []
        return [
            f"Skipped rows above the data: {', '.join(quoted[:5])}. "
            "The options skip_rows and header say where the table starts."
        ]

    def _unsure(self, row: int, has: str) -> Invalid:
        return Invalid.at(
            "/header",
            f"The row {self._quote(row)} has {has}, so it could be the header or data. "
            "Upload with header=true or header=false.",
        )

    def _typed_columns(self, rows: list[int]) -> dict[int, str]:
        typed = {}
        for column, kinds in enumerate(zip(*(self.kinds[row] for row in rows), strict=True)):
            counts = Counter(kinds)
            kind = max((_NUMBER, _DATE), key=counts.__getitem__)
            if counts[kind] >= max(1, counts[_WORD]):
                typed[column] = kind
        return typed

    def _misfit(self, row: int) -> float:
        """The share of a row's cells, in columns of values, that are not such values."""
        fits = [
            self.kinds[row][column] == kind
            for column, kind in self.typed.items()
            if self.kinds[row][column] not in (_BLANK, _GAP)
        ]
        return fits.count(False) / len(fits) if fits else 0

    def _has_values(self, row: int) -> bool:
        return any(self.kinds[row][column] == kind for column, kind in self.typed.items())

    def _all_words(self, row: int) -> bool:
        return not {_NUMBER, _DATE} & set(self.kinds[row])

    def _is_comment(self, row: int) -> bool:
        """`#` alone heads a column of row numbers, and `#ff0000` is a colour."""
        start = self.text[row][0]
        return start.startswith(("# ", "// ")) or (
            start.startswith(COMMENT_MARKS) and self.counts[row] == 1
        )

    def _is_prose(self, row: int) -> bool:
        return any(":" in cell for cell in self.text[row]) or not self._all_words(row)

    def _recurs(self, row: int) -> bool:
        """Whether the row's labels come again in their columns, as data do and names do not."""
        later = [self.text[other] for other in self.after(row)]
        later = [other for other in later if other != self.text[row]] or later
        recurs = []
        for column, label in enumerate(self.text[row]):
            seen = [other[column] for other in later]
            if label and column not in self.typed and (label in seen or len(set(seen)) < len(seen)):
                recurs.append(label in seen)
        return bool(recurs) and sum(recurs) >= len(recurs) / 2

    def _numbers_are_names(self, row: int) -> bool:
        """Whether a row's numbers name columns, as 0, 1, 2 or years or wavelengths do."""
        columns = [column for column in self.typed if self.kinds[row][column] == _NUMBER]
        names, *data = (self._numbers(r, columns) for r in (row, *self.after(row)[:20]))
        if len(names) < 2 or not _rises(names) or self._recurs(row):
            return False
        data = [values for values in data if len(values) == len(names)]
        if not data:
            return False
        outside = all(
            not min(values) - 2 * (spread := max(values) - min(values))
            <= name
            <= max(values) + 2 * spread
            for name, values in zip(names, zip(*data, strict=True), strict=True)
        )
        if sum(map(_rises, data)) > len(data) / 2:
            return _are_years(names) and outside and not any(map(_are_years, data))
        counting = all(later - earlier == 1 for earlier, later in pairwise(names))
        if counting and names[0] == 0 and not all(x.is_integer() for r in data for x in r):
            return True
        return (outside and _are_years(names)) or (
            len(names) >= 5 and (counting or (outside and len(data) > 4))
        )

    def _numbers(self, row: int, columns: list[int]) -> list[float]:
        text = pl.Series([self.text[row][column] for column in columns], dtype=pl.String)
        return cells.numbers(text.str.replace(",", ".")).drop_nulls().to_list()

    def _quote(self, row: int) -> str:
        return repr(", ".join(filter(None, self.text[row]))[:60])


def _kinds(text: pl.Series) -> list[str]:
    words = text.set(text.cast(pl.Float64, strict=False).is_not_null(), None)
    number = cells.numbers(text).is_not_null() | cells.numbers(words, ",").is_not_null()
    words = text.set(number, None)
    date = cells.dates(words, "dmy").is_not_null() | cells.dates(words, "mdy").is_not_null()
    tests = {_BLANK: text.is_null(), _GAP: cells.is_gap(text), _NUMBER: number, _DATE: date}
    kinds = [pl.when(test).then(pl.lit(kind)) for kind, test in tests.items()]
    return pl.select(pl.coalesce(*kinds, pl.lit(_WORD))).to_series().to_list()


def _rises(values: list[float]) -> bool:
    return all(earlier < later for earlier, later in pairwise(values))


def _are_years(values: list[float]) -> bool:
    return all(value.is_integer() and 1900 <= value <= 2100 for value in values)
