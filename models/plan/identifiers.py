"""Telling row numbers and ids from measurements.

Either mistake is costly: an id can give a perfect, worthless model, and a price that is thrown
away gives a poor one. So each rule asks for something that measurements do not do.
"""

import re

import numpy as np

from models.data.dataset import Dataset
from models.data.info import Column
from models.data.prepare.reading import Array
from models.data.prepare.targets import Targets, labelled

MANY_VALUES = 20

_ID_WORDS = {"id", "uuid", "guid", "rowid", "rownames", "identifier", "unnamed"}
_COUNTER_WORDS = {"index", "idx", "row", "key", "no", "nr", "num", "number", "serial", "code", "#"}
_MEASURE_WORDS = {
    "age", "amount", "area", "balance", "cost", "count", "day", "days", "depth", "distance",
    "dose", "duration", "height", "hour", "hours", "income", "length", "mass", "mileage",
    "minutes", "month", "pay", "population", "pressure", "price", "revenue", "salary", "sales",
    "score", "seconds", "size", "temperature", "time", "timestamp", "total", "value", "volume",
    "week", "weight", "width", "year", "years",
}  # fmt: skip


def named_as_id(name: str) -> bool:
    words = _words(name)
    return bool(words) and bool({words[0], words[-1]} & _ID_WORDS)


def why_an_id(column: Column, dataset: Dataset, targets: Targets) -> str | None:
    """The reason to think that `column` only tells rows apart, if there is one."""
    present = dataset.info.rows - column.missing - column.stray_count
    share = column.distinct / present
    if column.type == "datetime" or (column.type == "number" and not column.integer):
        return None
    if named_as_id(column.name) and (column.distinct > MANY_VALUES or share > 0.5):
        return "its name and its many values mark it as an id"
    if column.type != "number":
        unique = column.type == "text" or (column.distinct > MANY_VALUES and share > 0.5)
        return (
            "most of its values are different, as names, ids and free text are" if unique else None
        )
    words = _words(column.name)
    if _MEASURE_WORDS.intersection(words) or column.distinct < min(present, MANY_VALUES):
        return None
    if words and words[-1] in _COUNTER_WORDS and share >= 0.9:
        return "its name and its many values mark it as an id"
    values = dataset.table([column.name]).to_series().to_numpy()
    known = np.isfinite(values)
    if _counts_rows(values[known]):
        return "it numbers the rows"
    if _issued(values[known]) and not _measures_target(values, targets):
        return "its long whole numbers look like ids"
    return None


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|#", name)]


def _counts_rows(values: Array) -> bool:
    """Whether these are a counter's values, even after filtering, shuffling or repeating rows."""
    distinct, rows = np.unique(values), len(values)
    if rows < 5 or distinct[-1] - distinct[0] > 2**53:
        return False
    steps = np.diff(values)
    # A counter may start again where files were joined. Hours and days do too, but much sooner.
    if (steps == 1).mean() >= 0.9 and len(distinct) > min(60, rows / 3):
        return True
    if distinct[0] in (0, 1) and np.isin(steps, (0, 1)).all():
        return True
    # Measurements this crowded would often coincide.
    spacing = np.gcd.reduce(np.diff(distinct).astype(np.int64))
    expected = _chance_repeats(rows, distinct[-1] - distinct[0] + 1)
    return bool(spacing == 1 and expected >= 8 and rows - len(distinct) <= expected / 4)


def _issued(values: Array) -> bool:
    """Whether these look handed out, as serial numbers are, and not measured or rounded."""
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) < max(MANY_VALUES, len(values) / 3) or distinct[0] < 0:
        return False
    low, middle, high = np.quantile(distinct, [0.25, 0.5, 0.75])
    last_digits = np.bincount((distinct % 10).astype(np.int64))
    if middle < 10_000 or last_digits.max() > 0.35 * len(distinct):
        return False
    rising = (np.diff(values) >= 0).mean() >= 0.8
    narrow = high - low < 0.05 * middle
    # Chance repeats are judged where the values lie thickest, which a skewed measure needs.
    thickest = 10 * np.diff(np.quantile(distinct, np.linspace(0, 1, 11))).min() + 1
    recurring = (counts > 1).sum() >= 4 + 3 * _chance_repeats(len(values), thickest)
    return bool(rising or narrow or recurring)


def _chance_repeats(rows: int, choices: float) -> float:
    """How many of `rows` even draws from `choices` values repeat an earlier one."""
    return float(rows + choices * np.expm1(-rows / choices))


def _measures_target(values: Array, targets: Targets) -> bool:
    """Whether the values plainly go with the target, and not just through the order of rows."""
    rows = np.flatnonzero(np.isfinite(values) & labelled(targets))
    if len(rows) < MANY_VALUES:
        return False
    ranks = np.argsort(np.argsort(values[rows])) / (len(rows) - 1) - 0.5
    if targets.ndim == 1:
        classes = targets[rows].astype(np.int64)
        # Ids that follow the order of a file sorted by class go with the target, too.
        if (np.diff(classes) == 0).mean() > 0.9 and (np.diff(values[rows]) >= 0).mean() >= 0.8:
            return False
        sizes = np.bincount(classes)
        explained = (np.bincount(classes, ranks) ** 2 / np.maximum(sizes, 1)).sum() / (
            ranks @ ranks
        )
        return bool(explained > 0.05 + 3 * len(sizes) / len(rows))
    if (np.diff(values[rows]) >= 0).mean() >= 0.8:
        return False
    centred = targets[rows] - targets[rows].mean(axis=0)
    spread = (ranks @ ranks) * (centred**2).sum(axis=0)
    return bool(((ranks @ centred) ** 2 > (0.05 + 6 / len(rows)) * spread).any())
