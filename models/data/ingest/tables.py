"""Typing a table's columns, and storing them with a description."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl
from pydantic import JsonValue

from models.data import cells
from models.data.dataset import TABLE, value_field, written_field
from models.data.info import PREVIEW_ROWS, Column, DatasetInfo
from models.data.ingest.columns import ReadColumn, read_column
from models.data.ingest.conventions import Conventions
from models.data.ingest.grid import Table
from models.errors import Invalid

_MOST_WARNINGS = 50
_PREVIEW_LENGTH = 500


def store_table(table: Table, conventions: Conventions, folder: Path) -> DatasetInfo:
    if not table.grid.rows:
        raise Invalid.at(
            "", "The table has no data rows. If its one row is data, set header=false."
        )
    names, warnings = _unique_names(table.names)
    columns, parts = _read_columns(table, names, conventions)
    kept = [position for position, column in enumerate(columns) if not column.empty]
    if not kept:
        raise Invalid.at("", "Every cell of the table is missing.")
    empty = [
        position
        for position, column in enumerate(columns)
        if column.empty and (table.names[position] or not table.header)
    ]
    _gather(parts, kept + empty, folder / TABLE)
    warnings = [*table.warnings, *warnings, *(w for column in columns for w in column.warnings)]
    warnings += conventions.assumptions
    if len(kept) < len(columns):
        dropped = [repr(column.info.name) for column in columns if column.empty]
        warnings.insert(0, f"Dropped the empty columns {', '.join(dropped[:20])}.")
    shown = {names[position]: _shown(columns[position]) for position in kept}
    return DatasetInfo(
        kind="table",
        rows=table.grid.rows,
        columns=[columns[position].info for position in kept],
        empty_columns=[names[position] for position in empty],
        header=table.header,
        notation=conventions.notation(),
        shape=[len(kept)],
        preview=[dict(zip(shown, row, strict=True)) for row in zip(*shown.values(), strict=True)],
        warnings=warnings[:_MOST_WARNINGS],
    )


def _unique_names(given: Sequence[str]) -> tuple[list[str], list[str]]:
    """A name for every column, and a warning for each that had to change."""
    tidy = cells.clean_names(given)
    taken = set(tidy)
    names: dict[str, None] = {}
    warnings = []
    for number, written in enumerate(tidy, 1):
        name = stem = written or f"column_{number}"
        copy = 1
        while name in names or (name != written and name in taken):
            copy += 1
            name = f"{stem}_{copy}"
        if written and name != written:
            warnings.append(f"Column {number} repeats the name {written!r}, and is now {name!r}.")
        names[name] = None
    return list(names), warnings


def _read_columns(
    table: Table, names: list[str], conventions: Conventions
) -> tuple[list[ReadColumn], list[pl.LazyFrame]]:
    """Each column with only its first rows, and the whole of them in groups."""
    pointed = conventions.with_points()
    columns: list[ReadColumn] = []
    parts = []
    for group in table.grid.column_groups(len(names)):
        stored = {}
        for raw in group:
            position = len(columns)
            typed = position in table.typed or raw.dtype != pl.String
            column = read_column(names[position], raw, pointed if typed else conventions)
            stored[value_field(position)] = column.values
            if column.written is not None:
                stored[written_field(position)] = column.written
            head = pl.Series(column.values.head(PREVIEW_ROWS).to_list(), dtype=column.values.dtype)
            columns.append(replace(column, values=head, written=None))
        part = pl.LazyFrame(stored)
        parts.append(part if len(columns) == len(names) else table.grid.shelve(part))
    return columns, parts


def _gather(parts: list[pl.LazyFrame], order: list[int], path: Path) -> None:
    """Join the typed columns into one file, numbered by their place in `order`."""
    joined = pl.concat(parts, how="horizontal")
    present = set(joined.collect_schema())
    joined.select(
        pl.col(field(old)).alias(field(new))
        for new, old in enumerate(order)
        for field in (value_field, written_field)
        if field(old) in present
    ).sink_parquet(path, compression="lz4", statistics=False)


def _shown(column: ReadColumn) -> list[JsonValue]:
    values = column.values
    if column.info.type == "datetime":
        values = pl.select(cells.spell_dates(pl.lit(values))).to_series()
    shown = [_shown_cell(value, column.info) for value in values]
    for stray in column.info.strays:
        if stray.row <= len(shown):
            shown[stray.row - 1] = stray.value
    return shown


def _shown_cell(value: float | str | None, column: Column) -> JsonValue:
    if isinstance(value, str):
        return value if len(value) <= _PREVIEW_LENGTH else f"{value[:_PREVIEW_LENGTH]}…"
    return int(value) if value is not None and column.integer else value
