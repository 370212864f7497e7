"""Keeping a sheet's data rows: not blank rows, repeats of the header, totals or footnotes."""

import re
from collections.abc import Iterable, Sequence

import polars as pl

from models.data.ingest.grid import Grid
from models.data.ingest.layout import COMMENT_MARKS

_TAIL_ROWS = 50
_SUMMARY = re.compile(
    r"(?i)((grand |sub-?)?totals?|totale|totaal|sum|summe|gesamt|average|mean|合計|合计|итого):?"
)
_NOTE = re.compile(r"(?i)[*†©(]|(source|notes?)\b|\S+:|\S+ \S+ \S+ \S|.+: ")

Row = Sequence[str | None]


def keep_data_rows(
    batches: Iterable[pl.DataFrame], names: list[str] | None, grid: Grid
) -> list[str]:
    """Add the data rows of `batches` to `grid`, and return warnings about the rest."""
    repeats = 0
    held: pl.DataFrame | None = None
    for batch in batches:
        filled = _without(batch, [""] * batch.width)
        rows = _without(filled, names) if names and _are_words(names) else filled
        repeats += filled.height - rows.height
        if held is not None and rows.height >= _TAIL_ROWS:
            grid.add(held)
            held = None
        held = rows if held is None else pl.concat([held, rows])
    if held is None:
        return []
    footer = _footer(held.tail(_TAIL_ROWS).rows())
    grid.add(held.head(held.height - len(footer)))
    warnings = [f"Dropped {repeats:,} repeats of the header."] if repeats else []
    if footer:
        quoted = (repr(", ".join(_filled(row))[:60]) for row in footer[:5])
        warnings.append(f"Skipped rows below the data: {', '.join(quoted)}.")
    return warnings


def _are_words(names: list[str]) -> bool:
    """A row of data could equal a header such as 0, 1, 2."""
    return len(names) > 1 and any(character.isalpha() for name in names for character in name)


def _without(batch: pl.DataFrame, row: Sequence[str]) -> pl.DataFrame:
    """The batch less the rows that equal `row`. A column or two usually rules them all out."""
    same = pl.repeat(True, batch.height, eager=True)
    for column, cell in zip(batch, row, strict=False):
        same &= column.str.strip_chars().fill_null("") == cell
        if not same.any():
            return batch
    return batch.filter(~same)


def _footer(tail: Sequence[Row]) -> Sequence[Row]:
    end = len(tail)
    while end > 1 and (_is_note(tail[end - 1], tail[: end - 1]) or _is_total(tail[:end])):
        end -= 1
    return tail[end:]


def _is_note(row: Row, above: Sequence[Row]) -> bool:
    """One remark in the first column, unlike the cells above it, whose rows have several."""
    text = _filled(row)
    full = [other for other in above if len(_filled(other)) > 1]
    if len(text) > 1 or not full or (column := _start(row)) > min(map(_start, full)):
        return False
    labels = [cell for other in full if (cell := other[column])]
    numbers = all(re.search(r"\d", label) and not _has_word(label) for label in labels)
    usual = sum(map(_is_remark, labels)) > len(labels) / 5
    return not usual and (_is_remark(text[0]) or (bool(labels) and numbers and _has_word(text[0])))


def _is_remark(cell: str) -> bool:
    return cell.startswith(COMMENT_MARKS) or bool(_NOTE.match(cell))


def _start(row: Row) -> int:
    return next(position for position, cell in enumerate(row) if cell and cell.strip())


def _is_total(rows: Sequence[Row]) -> bool:
    """The last row has one label such as `Total`, which no row above it has, and then numbers."""
    *above, (label, *rest) = map(_filled, rows)
    return (
        bool(_SUMMARY.fullmatch(label))
        and not any(map(_has_word, rest))
        and all(label not in other for other in above)
    )


def _filled(row: Row) -> list[str]:
    return [text for cell in row if cell and (text := cell.strip())] or [""]


def _has_word(cell: str) -> bool:
    return re.search(r"[^\W\d]{4}", cell) is not None
