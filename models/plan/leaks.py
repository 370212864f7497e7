"""Finding single columns that all but give the target away."""

import numpy as np

from models.data.dataset import Dataset
from models.data.interface import Indices, Interface
from models.data.prepare.reading import Array, each_column, nameless
from models.data.prepare.targets import Targets, factorize
from models.plan.findings import Findings

SAMPLE_ROWS = 2000
_FEWEST_ROWS = 20
_MOST_NAMED = 10
# The share of a blind guess's error that a column must remove. Errors in quantities are squared.
_GIVEAWAY = {"classification": 0.9, "regression": 0.95}


def warn_of_leaks(
    interface: Interface, dataset: Dataset, targets: Targets, train: Indices, findings: Findings
) -> None:
    rows = np.random.default_rng(0).choice(train, min(len(train), SAMPLE_ROWS), replace=False)
    if len(rows) < _FEWEST_ROWS:
        return
    leaks = []
    for cells in each_column(dataset.table, interface.features, dataset.info.rows):
        sample = nameless(cells).gather(rows)
        values = sample.to_numpy() if sample.dtype.is_float() else factorize(sample).codes
        if (explained := _explained(values, targets[rows])) >= _GIVEAWAY[interface.task]:
            leaks.append((cells.name, explained))
    for name, explained in leaks[:_MOST_NAMED]:
        findings.warn(
            f"{name!r} all but gives the target away: alone, it removes {explained:.0%} of a blind "
            "guess's error. If it is not known before the target is, add it to data.exclude."
        )


def _explained(values: Array, targets: Targets) -> float:
    """How well each row's target is guessed from the rows next to it in order of `values`."""
    ordered = targets[np.argsort(values, kind="stable")]
    if targets.ndim == 1:
        shares = np.bincount(ordered.astype(np.int64)) / len(ordered)
        changes = np.count_nonzero(np.diff(ordered)) - (np.count_nonzero(shares) - 1)
        by_chance = len(ordered) * (1 - shares @ shares)
        return float(1 - changes / by_chance) if by_chance >= _FEWEST_ROWS / 2 else 0.0
    variance = ordered.var(axis=0)
    noise = (np.diff(ordered, axis=0) ** 2).mean(axis=0) / 2
    return float((1 - noise[variance > 0] / variance[variance > 0]).max(initial=0))
