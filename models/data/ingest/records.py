"""Reading the formats that name their columns themselves: Parquet and JSON Lines."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

import polars as pl
from pydantic_core import from_json

from models.data import cells
from models.data.ingest.archives import check_unpacked
from models.data.ingest.grid import Grid, Table, fields
from models.data.ingest.layout import COMMENT_MARKS
from models.data.ingest.text import open_text
from models.errors import Invalid
from models.limits import Limits

_BATCH_CELLS = 2_000_000
_BLOCK_CHARACTERS = 1 << 22

Record = dict[str, Any]


def read_parquet(source: Path, grid: Grid, limits: Limits) -> Table:
    scan = pl.scan_parquet(source, glob=False, hive_partitioning=False)
    schema = scan.collect_schema()
    rows = scan.select(pl.len()).collect().item()
    check_unpacked(rows * len(schema) * 8, limits)
    flat = {
        name: _as_cells(pl.nth(position), dtype)
        for position, (name, dtype) in enumerate(schema.items())
        if not dtype.is_nested() and dtype != pl.Binary
    }
    if flat:
        scan = scan.select(**dict(zip(fields(len(flat)), flat.values(), strict=True)))
        for batch in scan.collect_batches(chunk_size=max(1, _BATCH_CELLS // len(flat))):
            grid.add(batch)
    return _table(grid, list(flat), [name for name in schema if name not in flat])


def _as_cells(column: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    if dtype in (pl.Date, pl.Datetime):
        return cells.spell_dates(column.dt.epoch("ms") / cells.MILLISECONDS_A_DAY)
    if dtype == pl.Duration:
        return column.dt.total_milliseconds() / 1000
    if dtype == pl.Float64:
        return column.fill_nan(None)
    if dtype.is_integer():
        return column
    # Going through text keeps a float32's 0.1 from becoming 0.10000000149.
    text = column.cast(pl.String)
    return text.cast(pl.Float64).fill_nan(None) if dtype.is_numeric() else text


def read_json_lines(source: Path, encoding: str, grid: Grid) -> Table:
    names: dict[str, None] = {}
    nested: set[str] = set()
    worded: set[str] = set()
    with open_text(source, encoding) as file:
        for records in _blocks(file):
            names.update(dict.fromkeys(key for record in records for key in record))
            columns = []
            for name, field in zip(names, fields(len(names)), strict=True):
                values = [record.get(name) for record in records]
                kinds = set(map(type, values)) - {type(None)}
                if kinds & {list, dict}:
                    nested.add(name)
                if str in kinds:
                    worded.add(name)
                columns.append(_as_text(values, kinds).alias(field))
            grid.add(pl.DataFrame(columns))
    warnings = [f"Column {name!r} holds lists or objects, kept as text." for name in sorted(nested)]
    typed = {position for position, name in enumerate(names) if name not in worded}
    return Table(grid, list(names), delimiter=",", typed=typed, warnings=warnings)


def _as_text(values: list[Any], kinds: set[type]) -> pl.Series:
    if kinds == {float}:
        return pl.Series(values, dtype=pl.Float64).cast(pl.String)
    if kinds - {str}:
        values = [v if v is None or isinstance(v, str) else _spelled(v) for v in values]
    return pl.Series(values, dtype=pl.String)


def _spelled(value: object) -> str:
    return repr(value) if type(value) in (int, float) else json.dumps(value, ensure_ascii=False)


def _blocks(file: TextIO) -> Iterator[list[Record]]:
    """The objects of a file with one on each line, or with all of them in one array."""
    number = 0
    while lines := file.readlines(_BLOCK_CHARACTERS):
        lines = ["\n" if line.startswith(COMMENT_MARKS) else line for line in lines]
        if not number and next(filter(str.strip, lines), "").lstrip().startswith("["):
            yield _objects("".join(lines) + file.read(), "The file")
            return
        records = []
        for line in lines:
            number += 1
            if line.strip():
                records += _objects(line, f"Line {number}")
        yield records


def _objects(text: str, where: str) -> list[Record]:
    try:
        parsed = from_json(text)
    except ValueError as error:
        raise Invalid.at(
            "", f"{where} is truncated or is not JSON ({error}). Write one object on each line."
        ) from None
    records = parsed if isinstance(parsed, list) else [parsed]
    if not all(isinstance(record, dict) for record in records):
        raise Invalid.at("", f'{where} holds no row. Write each as an object, like {{"age": 31}}.')
    return records


def _table(grid: Grid, names: list[str], nested: list[str]) -> Table:
    left_out = f"The columns {', '.join(map(repr, nested))} hold lists, objects or bytes"
    if nested and not names:
        raise Invalid.at("", f"{left_out}. A table needs one value in each cell.")
    warnings = [f"{left_out}, and were dropped."] if nested else []
    return Table(grid, names, warnings=warnings)
