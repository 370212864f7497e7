"""Reading a dataset piece by piece, so that memory does not grow with its width."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from models.data.dataset import Dataset
from models.data.info import DatasetInfo

Array = NDArray[Any]

BLOCK_CELLS = 1 << 22


def each_column(
    read: Callable[[Sequence[str]], pl.DataFrame], names: Sequence[str], rows: int
) -> Iterator[pl.Series]:
    """The columns `names`, through `Dataset.table` or `Dataset.text`."""
    step = max(1, BLOCK_CELLS // rows)
    for start in range(0, len(names), step):
        yield from read(names[start : start + step])


def nameless(cells: pl.Series) -> pl.Series:
    """A series that is safe to compute on: Polars reads a name such as `^x$` as a pattern."""
    return cells.alias("value")


def each_block(array: Array) -> Iterator[Array]:
    """Runs of rows, each flattened to [rows, values]."""
    step = max(1, BLOCK_CELLS // array[0].size)
    for start in range(0, len(array), step):
        block = array[start : start + step]
        yield block.reshape(len(block), -1)


def suffixes(info: DatasetInfo) -> list[str]:
    """What follows `x` and `y` in the arrays' keys. Rows are numbered through them in order."""
    return [suffix for suffix in ("", "_train", "_val", "_test") if f"x{suffix}" in info.arrays]


def parts(dataset: Dataset, letter: str) -> list[Array]:
    """The `x` or `y` arrays, in the order of their rows."""
    arrays = dataset.arrays()
    return [np.asarray(arrays[letter + suffix]) for suffix in suffixes(dataset.info)]


def input_dtype(info: DatasetInfo) -> np.dtype[np.float32 | np.uint8]:
    """Bytes stay bytes until they are scaled, which takes a quarter of the memory."""
    stored = {info.arrays[f"x{suffix}"].dtype for suffix in suffixes(info)}
    return np.dtype(np.uint8 if stored == {"uint8"} else np.float32)
