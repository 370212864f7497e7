"""Units: sets of rows that no split or fold may part. A unit's id is its first row."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from models.data.dataset import Dataset
from models.data.interface import Indices
from models.data.prepare.reading import Array, each_block, each_column, input_dtype, nameless, parts
from models.data.prepare.targets import factorize

FEW_VALUES = 20
_ODD = np.uint64(0x9E3779B97F4A7C15)


def twins(dataset: Dataset, features: Sequence[str]) -> Indices:
    """Tie the rows whose features are identical."""
    if dataset.info.kind != "table":
        dtype = input_dtype(dataset.info)
        blocks = (block for part in parts(dataset, "x") for block in each_block(part))
        return first_rows(np.concatenate([_hash(block, dtype) for block in blocks]))
    hashes = np.zeros(dataset.info.rows, np.uint64)
    for column in each_column(dataset.table, features, dataset.info.rows):
        hashes = hashes * _ODD + nameless(column).hash().to_numpy()
    return first_rows(hashes)


def copies(twins: Indices, dataset: Dataset, features: Sequence[str]) -> Indices:
    """Untie the twins that are too common to be copies.

    New data will repeat those too, and holding them together would test only on rows of a kind
    that the model was denied.
    """
    alone, sizes = np.arange(len(twins)), np.bincount(twins)[twins]
    if sizes.max() == 1 or _twins_by_chance(dataset, features):
        return alone
    return np.where(sizes > max(len(twins) / 3, FEW_VALUES), alone, twins)


def _twins_by_chance(dataset: Dataset, features: Sequence[str]) -> bool:
    """Whether the features allow so few different rows that most would have a twin anyway."""
    expected_twins = float(dataset.info.rows)
    for column in _columns(dataset, features):
        shares = column.unique_counts().to_numpy() / len(column)
        expected_twins *= float(shares @ shares)
        if len(shares) > max(FEW_VALUES, len(column) / 10) or expected_twins < 1:
            return False
    return True


def groups(dataset: Dataset, column: str | None) -> Indices | None:
    """Tie the rows of each group, if there are groups. Rows without one form a single group."""
    if column is not None:
        return first_rows(factorize(dataset.text([column]).to_series()).codes)
    if "groups" in dataset.info.arrays:
        return first_rows(dataset.arrays()["groups"].ravel())
    return None


def merged(one: Indices, other: Indices) -> Indices:
    """Tie rows that either ties, directly or through other rows."""
    root = one
    while (apart := root != root[other]).any():
        here, there = root[apart], root[other][apart]
        root = root.copy()
        np.minimum.at(root, np.maximum(here, there), np.minimum(here, there))
        while ((above := root[root]) != root).any():
            root = above
    return root


def runs(units: Indices) -> Indices:
    """Tie only neighbours, which is all that keeping the rows in order allows."""
    starts = np.diff(units, prepend=-1) != 0
    return np.maximum.accumulate(np.where(starts, np.arange(len(units)), 0))


def first_rows(keys: Array) -> Indices:
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return first[inverse]


def _hash(block: Array, dtype: np.dtype[np.generic]) -> NDArray[np.uint64]:
    """A hash of each row's bytes, as the model will see them."""
    # Adding zero turns -0.0 into 0.0.
    rows = np.add(block, 0, dtype=dtype, casting="unsafe", order="C")
    cells = pl.Series(rows.view(f"V{rows[0].nbytes}").ravel().tolist(), dtype=pl.Binary)
    return cells.hash().to_numpy()


def _columns(dataset: Dataset, features: Sequence[str]) -> Iterator[pl.Series]:
    if dataset.info.kind == "table":
        yield from map(nameless, each_column(dataset.table, features, dataset.info.rows))
        return
    x = parts(dataset, "x")
    for place in np.ndindex(x[0].shape[1:]):
        yield pl.Series(np.concatenate([part[:, *place] for part in x], dtype=np.float64))
