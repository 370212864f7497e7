"""Telling row numbers and ids from measurements.

Either mistake is costly: an id can give a perfect, worthless model, and a price that is thrown
away gives a poor one. So each rule asks for something that measurements do not do.
"""

import re
from collections.abc import Sequence

import numpy as np

from models.data.dataset import Dataset
from models.data.info import Column
from models.data.prepare.reading import Array, each_column, nameless
from models.data.prepare.targets import Targets, labelled

MANY_VALUES = 20

NAMED = "the name and the many different values are those of an id"
UNIQUE = "most values are different, as with names, ids and free text"
COUNTER = "the values number the rows"
ISSUED = "the values look like serial numbers"

_ID_WORDS = {"id", "uuid", "guid", "rowid", "rownames", "identifier"}
_COUNTER_WORDS = {
    "#", "code", "idx", "index", "key", "no", "nr", "num", "number", "row", "serial", "unnamed",
}  # fmt: skip
_MEASURE_WORDS = {
    "age", "amount", "area", "balance", "cost", "count", "day", "days", "depth", "distance",
    "dose", "duration", "height", "hour", "hours", "income", "length", "mass", "mileage",
    "minutes", "month", "population", "pressure", "price", "revenue", "salary", "sales",
    "score", "seconds", "size", "temperature", "time", "timestamp", "total", "value", "volume",
    "week", "weight", "width", "year", "years",
}  # fmt: skip


def find_ids(columns: Sequence[Column], dataset: Dataset, targets: Targets) -> dict[str, str]:
    """The columns that only tell rows apart, each with the reason to think so."""
    rows = dataset.info.rows
    reasons, suspects = {}, []
    for column in columns:
        if column.distinct < 2 or not (column.integer or column.type in ("category", "text")):
            continue
        share = column.distinct / (rows - column.missing - column.stray_count)
        many = column.distinct > MANY_VALUES
        words = _words(column.name) or [""]
        if named_as_id(column.name) and (many or share > 0.5):
            reasons[column.name] = NAMED
        elif column.type == "text" or (column.type == "category" and many and share > 0.5):
            reasons[column.name] = UNIQUE
        elif column.type != "number" or _MEASURE_WORDS.intersection(words):
            continue
        elif words[-1] in _COUNTER_WORDS and share >= 0.9:
            reasons[column.name] = NAMED
        elif share == 1 or (many and (share >= 0.1 or column.monotonic)):
            suspects.append(column.name)
    for cells in each_column(dataset.table, suspects, rows):
        values = nameless(cells).drop_nulls().to_numpy()
        if _counts_rows(values):
            reasons[cells.name] = COUNTER
        elif _issued(values) and not _measures_target(cells.to_numpy(), targets):
            reasons[cells.name] = ISSUED
    return reasons


def named_as_id(name: str) -> bool:
    words = _words(name)
    return not _ID_WORDS.isdisjoint(words[:1] + words[-1:])


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|#", name)]


def _counts_rows(values: Array) -> bool:
    """Whether these are a counter's values, even after filtering, shuffling or repeating rows."""
    distinct, rows = np.unique(values), len(values)
    span = distinct[-1] - distinct[0] + 1
    if rows < 5 or span > 2**53:
        return False
    if span == len(distinct) == rows:
        return True
    steps = np.diff(values)
    # A counter may start again where files were joined. Hours and days do too, but much sooner.
    if (steps == 1).mean() >= 0.9 and len(distinct) > min(60, rows / 3):
        return True
    if distinct[0] in (0, 1) and len(distinct) >= rows / 10 and np.isin(steps, (0, 1)).all():
        return True
    # Measurements this crowded would often coincide, unless they were set at even steps.
    spacing = np.gcd.reduce(np.diff(distinct).astype(np.int64))
    expected = _chance_repeats(rows, span)
    return bool(spacing == 1 and rows - len(distinct) <= (expected - 10) / 3)


def _issued(values: Array) -> bool:
    """Whether these look handed out, as serial numbers are, and not measured or rounded."""
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) < max(MANY_VALUES, len(values) / 3) or distinct[0] < 0:
        return False
    if np.bincount((distinct % 10).astype(np.int64)).max() > 0.35 * len(distinct):
        return False
    low, middle, high = np.quantile(distinct, [0.25, 0.5, 0.75])
    if middle < 10_000:
        return bool((np.diff(values) > 0).all())
    narrow = high - low < 0.05 * middle
    # Chance repeats are judged where the values lie thickest, which a skewed measure needs.
    thickest = 10 * np.diff(np.quantile(distinct, np.linspace(0, 1, 11))).min() + 1
    recurring = (counts > 1).sum() >= 4 + 3 * _chance_repeats(len(values), thickest)
    return bool(_rising(values) or narrow or recurring)


def _rising(values: Array) -> bool:
    return bool((np.diff(values) >= 0).mean() >= 0.8)


def _chance_repeats(rows: int, choices: float) -> float:
    """How many of `rows` even draws from `choices` values repeat an earlier one."""
    return float(rows + choices * np.expm1(-rows / choices))


def _measures_target(values: Array, targets: Targets) -> bool:
    """Whether the values go with the target by more than chance, or the order of rows, explains."""
    known = np.isfinite(values) & labelled(targets)
    values, targets, rows = values[known], targets[known], int(known.sum())
    if rows < MANY_VALUES:
        return False
    ranks = np.argsort(np.argsort(values)) - (rows - 1) / 2
    if targets.ndim > 1:
        centred = targets - targets.mean(axis=0)
        spread = (ranks @ ranks) * (centred**2).sum(axis=0)
        return bool(((ranks @ centred) ** 2 > 12 / rows * spread).any())
    classes = targets.astype(np.int64)
    sizes = np.bincount(classes)
    if _rising(values) and np.count_nonzero(np.diff(classes)) < 2 * len(sizes):
        return False  # Ids go with the target too, in a file that is sorted by class.
    explained = (np.bincount(classes, ranks) ** 2 / np.maximum(sizes, 1)).sum() / (ranks @ ranks)
    return bool(explained > (10 + 2 * len(sizes)) / rows)
