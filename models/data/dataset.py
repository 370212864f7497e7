"""A stored dataset: a flat folder of `info.json` with Parquet or NumPy files."""

import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from models.data import cells
from models.data.info import Column, DatasetInfo

INFO = "info.json"
TABLE = "table.parquet"
FILES = "files.json"
# What may follow `x` and `y` in an array's key, in the order that rows are counted.
SUFFIXES = ("", "_train", "_val", "_test")


def value_field(position: int) -> str:
    """Where a column is stored. Polars would read a user's name such as `*` as a pattern."""
    return f"value_{position}"


def written_field(position: int) -> str:
    """Where a column's own spelling is stored, if it is. Empty columns follow the others."""
    return f"written_{position}"


def write_info(info: DatasetInfo, folder: Path) -> None:
    (folder / INFO).write_text(info.model_dump_json(), encoding="utf-8")


class Dataset:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @cached_property
    def info(self) -> DatasetInfo:
        return DatasetInfo.model_validate_json((self.folder / INFO).read_bytes())

    def table(self, columns: Sequence[str]) -> pl.DataFrame:
        """Numbers and days since 1970 as Float64, the rest as String; missing and strays null."""
        found = self._find(columns)
        return self._read(
            [pl.col(value_field(position)).alias(column.name) for position, column in found]
        )

    def text(self, columns: Sequence[str]) -> pl.DataFrame:
        """Cells as String, strays included. Equal values have one spelling: 1.0 is `1`."""
        found = self._find(columns)
        return self._read([_as_text(position, column) for position, column in found])

    def written(self, name: str) -> pl.Series:
        """A column, or an empty one, spelled as in the file where that could name a category.

        One file's `NA` or `1.10` is a gap or a number, and another's a country or a version.
        """
        names = [column.name for column in self.info.columns] + self.info.empty_columns
        field = written_field(names.index(name))
        if field in pl.read_parquet_schema(self.folder / TABLE):
            return self._read([pl.col(field)]).to_series()
        if name in self.info.empty_columns:
            return pl.repeat(None, self.info.rows, dtype=pl.String, eager=True)
        return self.text([name]).to_series()

    def arrays(self) -> dict[str, NDArray[Any]]:
        """Every array by its key, memory-mapped."""
        return {key: np.load(self.folder / f"{key}.npy", mmap_mode="r") for key in self.info.arrays}

    def files(self) -> list[str] | None:
        """For a ZIP of pictures, each row's name in it."""
        path = self.folder / FILES
        return json.loads(path.read_bytes()) if path.exists() else None

    def _find(self, names: Sequence[str]) -> list[tuple[int, Column]]:
        known = {column.name: (i, column) for i, column in enumerate(self.info.columns)}
        return [known[name] for name in dict.fromkeys(names)]

    def _read(self, columns: list[pl.Expr]) -> pl.DataFrame:
        return pl.scan_parquet(self.folder / TABLE, glob=False).select(columns).collect()


def _as_text(position: int, column: Column) -> pl.Expr:
    text = pl.col(value_field(position))
    if column.type == "number":
        text = cells.spell_numbers(text)
    elif column.type == "datetime":
        text = cells.spell_dates(text)
    if column.stray_count:
        text = text.fill_null(pl.col(written_field(position)))
    return text.alias(column.name)
