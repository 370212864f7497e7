"""Reading CSV and its kin: even blocks with Polars, and the rest with the forgiving `csv`."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TextIO

import polars as pl

from models.data import cells
from models.data.ingest.body import keep_data_rows
from models.data.ingest.dialects import Dialect, find_dialect
from models.data.ingest.grid import Grid, Table, fields
from models.data.ingest.layout import COMMENT_MARKS, HEAD_ROWS, Layout, find_layout
from models.data.ingest.options import UploadOptions
from models.data.ingest.text import open_text
from models.errors import Invalid

_BLOCK_CHARACTERS = 1 << 22
_HEAD_CHARACTERS = 1 << 18
_SEP_LINE = re.compile(r'"?sep=([\x01-\x7f])"?\1*[\r\n]*', re.IGNORECASE)


def read_delimited(source: Path, encoding: str, options: UploadOptions, grid: Grid) -> Table:
    with open_text(source, encoding) as file:
        declared = _SEP_LINE.fullmatch(file.readline(100))
    above = max(options.skip_rows or 0, bool(declared))
    with open_text(source, encoding) as file:
        lines = _head_lines(islice(file, above, None))
    try:
        dialect = find_dialect(lines, options.delimiter or (declared[1] if declared else None))
        reader = dialect.reader(lines)
        numbered = [(row, reader.line_num) for row in reader]
    except csv.Error:
        raise Invalid.at("", "The file is not a table: it has a cell of over 16 MB.") from None
    rows = [row for row, _ in numbered]
    layout = find_layout(rows, header=options.header, titles=options.skip_rows is None)
    if not (options.delimiter or declared):
        _refuse_split_column(rows, layout, dialect)
    names = _names(layout, rows[layout.start :])
    above += numbered[layout.start - 1][1] if layout.start else 0
    with open_text(source, encoding) as file:
        for _ in range(above):
            file.readline()
        body = _Body(file, dialect, len(names), above)
        warnings = keep_data_rows(body.batches(), layout.names, grid)
    return Table(
        grid,
        names,
        header=layout.names is not None,
        delimiter=dialect.delimiter,
        warnings=layout.warnings + body.warnings() + warnings,
    )


def _head_lines(lines: Iterator[str]) -> list[str]:
    head, size = [], 0
    for line in islice(lines, HEAD_ROWS):
        head.append(line)
        size += len(line)
        if size > _HEAD_CHARACTERS and len(head) >= 10:
            break
    return head


def _refuse_split_column(rows: list[list[str]], layout: Layout, dialect: Dialect) -> None:
    """One column of cells such as `1,5` or `A 1` looks like a title above two."""
    data = [row for row in rows[layout.start :] if row]
    if dialect.delimiter == " " and _are_single_values(data):
        raise Invalid.at(
            "/delimiter",
            f"{' '.join(data[0])[:60]!r} could be one cell, or several. Upload with "
            "delimiter=semicolon for one column, or with delimiter=space for several.",
        )
    if layout.names is not None or layout.start != 1 or len(rows[0]) != 1:
        return
    decimals = all(re.fullmatch(r"[+-]?[\d.]+(,\d+)?", ",".join(row)) for row in data)
    if dialect.delimiter == " " or (dialect.delimiter == "," and decimals):
        raise Invalid.at(
            "/delimiter",
            f"{rows[0][0][:60]!r} could name one column, or be a title above several. Upload with "
            "delimiter=semicolon for one column, or with the delimiter that sets them apart.",
        )


def _are_single_values(data: list[list[str]]) -> bool:
    """Whether each row is a date such as `31 Jan 2024`, or a number with the column's one unit."""
    if not data:
        return False
    units = {" ".join(row[1:]) for row in data}
    if len(data) > 1 and len(units) == 1 and re.fullmatch(r"[^\d ]+", units.pop()):
        return cells.numbers(pl.Series([row[0] for row in data])).is_not_null().any()
    lines = pl.Series([" ".join(row) for row in data])
    named = lines.str.contains("[A-Za-z]{3}").all()
    return named and cells.dates(lines, "dmy").is_not_null().all()


def _names(layout: Layout, data: list[list[str]]) -> list[str]:
    """A name, or an empty one, for each cell of a row."""
    data = [row for row in data if any(map(str.strip, row))]
    widths = Counter(map(len, data))
    width = max(widths, key=lambda width: (widths[width], width), default=0)
    if layout.names is None:
        return [""] * width
    if width == len(layout.names) + 1 and _has_row_names([r for r in data if len(r) == width]):
        return ["", *layout.names]
    trailing = all(not "".join(row[len(layout.names) :]).strip() for row in data)
    return layout.names + [""] * (width - len(layout.names) if trailing else 0)


def _has_row_names(data: list[list[str]]) -> bool:
    """R and pandas print a name or a number before each row, and nothing above them."""
    first = [row[0] for row in data]
    counted = first in [[str(n + start) for n in range(len(data))] for start in (0, 1)]
    named = len(set(first)) == len(first) > 2 and all(name[:1].isalpha() for name in first)
    return (counted or named) and any(row[-1].strip() for row in data)


class _Body:
    """The rows below the header, as batches of text."""

    def __init__(self, file: TextIO, dialect: Dialect, width: int, line: int) -> None:
        self._file = file
        self._dialect = dialect
        self._fields = fields(width)
        self._line = line
        self._short: list[int] = []
        self._comments = 0

    def batches(self) -> Iterator[pl.DataFrame]:
        while block := self._file.read(_BLOCK_CHARACTERS) + self._file.readline():
            batch = self._even_rows(block)
            yield self._any_rows(block) if batch is None else batch

    def warnings(self) -> list[str]:
        warnings = [f"Skipped {self._comments:,} comment lines."] if self._comments else []
        if self._short:
            lines = ", ".join(map(str, self._short[:5]))
            warnings.append(
                f"{len(self._short):,} rows have fewer than {len(self._fields)} cells, and their "
                f"last cells count as missing. See line {lines}."
            )
        return warnings

    def _even_rows(self, block: str) -> pl.DataFrame | None:
        """The block's rows, if each has every cell and quotes are as RFC 4180 has them."""
        if self._dialect.tidy:
            block = "".join(map(self._dialect.tidy, io.StringIO(block, newline="")))
        data = block.encode()
        delimiter = self._dialect.delimiter.encode()
        marks = data.translate(None, bytes(set(range(256)) - set(delimiter + b'"\r\n')))
        quoted = b'"' in marks and delimiter != b" " and delimiter + b' "' in data
        if quoted or not marks.endswith(b"\n") or data.startswith(b"#") or b"\n#" in data:
            return None
        unquoted = b"".join(marks.replace(b'""', b"").split(b'"')[::2]).replace(b"\r\n", b"\n")
        row = delimiter * (len(self._fields) - 1) + b"\n"
        if unquoted != row * (len(unquoted) // len(row)):
            return None
        with suppress(pl.exceptions.PolarsError):
            schema = dict.fromkeys(self._fields, pl.String)
            rows = pl.read_csv(data, has_header=False, separator=delimiter.decode(), schema=schema)
            self._line += marks.count(b"\n")
            return rows
        return None

    def _any_rows(self, block: str) -> pl.DataFrame:
        rows = [row for row in self._records(io.StringIO(block, newline="").readlines()) if row]
        columns = zip(*rows, strict=True) if rows else [()] * len(self._fields)
        batch = pl.DataFrame(list(columns), dict.fromkeys(self._fields, pl.String), orient="col")
        return batch.select(pl.all().replace("", None))

    def _records(self, lines: list[str]) -> Iterator[list[str]]:
        """The records that begin in `lines`. The last may run on into the file."""
        reader = self._dialect.reader(self._continued(lines))
        while (start := reader.line_num) < len(lines):
            number = self._line + start + 1
            try:
                row = next(reader)
                if reader.line_num > start + 1:
                    # Read loosely, a stray quote would swallow the rows up to the next one.
                    next(self._dialect.reader(lines[start : reader.line_num], strict=True))
            except csv.Error, EOFError:
                raise Invalid.at(
                    "",
                    f"A quote that opens on line {number} is not closed at the end of a cell. "
                    "The file may be cut short, or a quote inside a cell may need doubling.",
                ) from None
            if len(row) != len(self._fields):
                row = self._fitted(row, number, lines[reader.line_num - 1])
            yield row
        self._line += len(lines)

    def _continued(self, lines: list[str]) -> Iterator[str]:
        yield from tuple(lines)
        while line := self._file.readline():
            lines.append(line)
            yield line
        raise EOFError

    def _fitted(self, row: list[str], number: int, line: str) -> list[str]:
        """A row with too few or too many cells, at the table's width; empty if it is not data."""
        width = len(self._fields)
        if not "".join(row).strip():
            return []
        if row[0].startswith(COMMENT_MARKS) and not row[0][1:2].isalnum():
            self._comments += 1
            return []
        found = f"Line {number} has {len(row)} cells, but the table has {width} columns."
        if "".join(row[width:]).strip():
            raise Invalid.at(
                "/delimiter",
                f"{found} Put quotes around a cell that holds {self._dialect.delimiter!r}, or "
                "upload with the option delimiter or skip_rows.",
            )
        remark = len(row) == 1 and any(map(str.isalpha, row[0]))
        if len(row) < width and not remark:
            if not self._short and not line.endswith(("\n", "\r")):
                raise Invalid.at("", f"{found} The file seems to be truncated there.")
            if self._dialect.tidy:
                raise Invalid.at("", f"{found} Spaces cannot show an empty cell: write ? in it.")
            self._short.append(number)
        return (row + [""] * width)[:width]
