"""Which rows train, validate and test. Planning and loading share this, so they always agree."""

from dataclasses import dataclass

import numpy as np

from models.data.dataset import Dataset
from models.data.info import DatasetInfo
from models.data.interface import Indices
from models.data.prepare import units as ties
from models.data.prepare.reading import suffixes
from models.data.prepare.split import hold_out, thin
from models.data.prepare.targets import Targets, labelled
from models.spec.data import DataSpec


@dataclass(frozen=True)
class Division:
    """Sorted row numbers for each split, and for every row its unit, twin and group."""

    train: Indices
    validation: Indices
    test: Indices
    units: Indices
    twins: Indices
    groups: Indices | None


def divide(dataset: Dataset, data: DataSpec, targets: Targets) -> Division:
    """Split the labelled rows as the resolved `data` says."""
    split = data.split
    assert split.method is not None
    assert split.seed is not None
    twins = ties.twins(dataset, data.features or [])
    groups = ties.groups(dataset, split.group_by)
    units = _units(dataset, data, twins, groups)

    own = _own_split(dataset.info, np.flatnonzero(labelled(targets)))
    pool = own.get("_train", own.get(""))
    assert pool is not None
    shares = {"_test": split.test, "_val": split.validation}
    counts = [0 if suffix in own else _count(share, len(pool)) for suffix, share in shares.items()]
    drawn = hold_out(targets[pool], units[pool], split.method, counts, split.seed)
    test, validation = (
        own[suffix] if share and suffix in own else pool[rows]
        for (suffix, share), rows in zip(shares.items(), drawn, strict=False)
    )
    train = pool[drawn[-1]]
    if split.train_rows and split.train_rows < len(train):
        train = train[thin(targets[train], split.method, split.train_rows, split.seed)]
    return Division(train, validation, test, units, twins, groups)


def _units(dataset: Dataset, data: DataSpec, twins: Indices, groups: Indices | None) -> Indices:
    units = ties.copies(twins, dataset, data.features or [])
    if groups is not None and data.split.method != "random":
        units = ties.merged(groups, units)
        # A row that many groups share, such as one of zeros, would leave nothing to split.
        if np.bincount(units).max() > max(len(units) / 2, int(np.bincount(groups).max())):
            units = groups
    return ties.runs(units) if data.split.method == "ordered" else units


def _own_split(info: DatasetInfo, rows: Indices) -> dict[str, Indices]:
    """`rows` by the suffix of the arrays that hold them."""
    if info.kind == "table":
        return {"": rows}
    ends = np.cumsum([info.arrays[f"x{suffix}"].shape[0] for suffix in suffixes(info)])
    return dict(zip(suffixes(info), np.split(rows, np.searchsorted(rows, ends[:-1])), strict=True))


def _count(share: float, rows: int) -> int:
    return max(1, int(share * rows + 0.5)) if share and rows else 0
