"""A table's cells on their way in: written a batch of rows at a time, read back by columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from models.data.ingest.archives import check_unpacked
from models.errors import Invalid
from models.limits import Limits

_MOST_COLUMNS = 100_000
_CELLS_IN_MEMORY = 8_000_000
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
    """Cells kept in `scratch`, so that memory holds only a batch or a few columns."""

    def __init__(self, scratch: Path, limits: Limits) -> None:
        self.scratch = scratch
        self.rows = 0
        self.sample = pl.Series(dtype=pl.String)
        self._limits = limits
        self._bytes = 0
        self._parts: dict[Path, tuple[int, int]] = {}

    def add(self, batch: pl.DataFrame) -> None:
        """A batch may be wider than those before it."""
        if batch.is_empty():
            return
        self._bytes += int(batch.estimated_size())
        check_unpacked(self._bytes, self._limits)
        if not self.rows:
            head = batch.head(max(1, _SAMPLE_CELLS // batch.width))
            self.sample = pl.concat([self.sample, *(c for c in head if c.dtype == pl.String)])
        path = self.scratch / f"rows_{len(self._parts)}.arrow"
        batch.write_ipc(path)
        self._parts[path] = batch.shape
        self.rows += batch.height

    def column_groups(self, width: int) -> Iterator[pl.DataFrame]:
        step = max(1, _CELLS_IN_MEMORY // self.rows)
        for start in range(0, width, step):
            wanted = range(start, min(width, start + step))
            yield pl.concat(self._read(path, wanted) for path in self._parts)

    def _read(self, path: Path, wanted: range) -> pl.DataFrame:
        height, width = self._parts[path]
        held = [position for position in wanted if position < width]
        with path.open("rb") as file:
            columns = pl.read_ipc(file, columns=held).get_columns() if held else []
        blank = pl.Series(dtype=pl.String).extend_constant(None, height)
        return pl.DataFrame(columns + [blank.alias(str(p)) for p in wanted[len(held) :]])


@dataclass(frozen=True)
class Table:
    """What a format's reader found. A column's name is empty where the file gives none."""

    grid: Grid
    names: Sequence[str]
    header: bool = True
    delimiter: str | None = None
    warnings: Sequence[str] = field(default_factory=list)
