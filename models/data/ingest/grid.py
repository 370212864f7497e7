"""A table's cells on their way in: written a batch of rows at a time, read back by columns."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import polars as pl

from models.data.ingest.archives import check_unpacked
from models.errors import Invalid
from models.limits import Limits

_MOST_COLUMNS = 100_000
_CELLS_IN_MEMORY = 16_000_000
_SAMPLE_CELLS = 20_000


def fields(width: int) -> list[str]:
    """What the columns of a batch are called."""
    if width > _MOST_COLUMNS:
        raise Invalid.at(
            "",
            f"The table has {width:,} columns, and {_MOST_COLUMNS:,} is the most. "
            "Upload data this wide as arrays in an NPZ.",
        )
    return [str(position) for position in range(width)]


class Grid:
    """Past a size, cells are kept in `scratch`, so that memory holds only a few columns."""

    def __init__(self, scratch: Path, limits: Limits) -> None:
        self._scratch = scratch
        self.rows = 0
        self.sample = pl.Series(dtype=pl.String)
        self._limits = limits
        self._bytes = 0
        self._shelved = 0
        self._numbers = count()
        self._parts: list[pl.LazyFrame] = []

    def add(self, batch: pl.DataFrame) -> None:
        """A batch may be wider than those before it."""
        if batch.is_empty():
            return
        self._bytes += int(batch.estimated_size())
        check_unpacked(self._bytes, self._limits)
        if not self.rows:
            head = batch.head(max(1, _SAMPLE_CELLS // batch.width))
            self.sample = pl.concat([self.sample, *(c for c in head if c.dtype == pl.String)])
        self.rows += batch.height
        self._parts.append(batch.lazy())
        if self.rows * batch.width > _CELLS_IN_MEMORY:
            self._parts[self._shelved :] = map(self.shelve, self._parts[self._shelved :])
            self._shelved = len(self._parts)

    def column_groups(self, width: int) -> Iterator[pl.DataFrame]:
        names = fields(width)
        step = max(1, _CELLS_IN_MEMORY // self.rows)
        for start in range(0, width, step):
            wanted = names[start : start + step]
            yield pl.concat(pl.collect_all(_select(part, wanted) for part in self._parts))

    def shelve(self, frame: pl.LazyFrame) -> pl.LazyFrame:
        """The same frame, on disk."""
        path = self._scratch / f"{next(self._numbers)}.parquet"
        frame.collect().write_parquet(path, compression="uncompressed", statistics=False)
        return pl.scan_parquet(path, glob=False)


def _select(part: pl.LazyFrame, names: list[str]) -> pl.LazyFrame:
    held = part.collect_schema()
    if held.names() == names:
        return part
    absent = {name: pl.lit(None, pl.String) for name in names if name not in held}
    return part.with_columns(**absent).select(names)


@dataclass(frozen=True)
class Table:
    """What a format's reader found. A column's name is empty where the file gives none.

    `typed` has the positions of the columns whose numbers the format stores as numbers.
    """

    grid: Grid
    names: Sequence[str]
    header: bool = True
    delimiter: str | None = None
    typed: Collection[int] = ()
    warnings: Sequence[str] = field(default_factory=list)
