"""What finished fits scored on their held-out rows, and the files in which packs record it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from cachetools import LRUCache, cached
from numpy.typing import NDArray

from models.data.interface import Examples, Floats, Indices, Signature
from models.scoring.metrics import row_losses
from models.spec.noise import Placement
from models.spec.search import Metric
from models.values import Value

CONTROL = 0
HIGHER_IS_BETTER: tuple[Metric, ...] = ("accuracy", "balanced_accuracy", "r2")
CACHED_BYTES = 2**28


class Entry(Value):
    """A candidate, numbered in the order in which the study thought of it."""

    number: int
    noise: list[Placement]


class FitRecord(Entry):
    best_epoch: int
    still_improving: bool
    diverged: bool


class PackRecord(Value):
    """`fold` counts on through the repeats. `deviations` are the control's, by site."""

    fold: int
    fits: list[FitRecord]
    deviations: dict[str, float] = {}


@dataclass(frozen=True)
class PackScores:
    """`units` says which held-out rows vary together. `values` is [fits, held-out rows]."""

    record: PackRecord
    units: Indices
    values: Floats

    def save(self, path: Path) -> None:
        record = np.frombuffer(self.record.model_dump_json().encode(), np.uint8)
        np.savez(path, record=record, units=self.units, values=self.values)


@dataclass
class Ledger:
    """All that a study knows: `fits[candidate][fold]`, and row scores for those that converged."""

    fits: dict[int, dict[int, FitRecord]] = field(default_factory=dict)
    values: dict[int, dict[int, Floats]] = field(default_factory=dict)
    units: dict[int, Indices] = field(default_factory=dict)
    deviations: dict[str, float] = field(default_factory=dict)

    @classmethod
    def of(cls, packs: Iterable[PackScores]) -> Ledger:
        ledger = cls()
        for pack in sorted(packs, key=lambda pack: pack.record.fold):
            fold = pack.record.fold
            ledger.units[fold] = pack.units
            ledger.deviations = ledger.deviations or pack.record.deviations
            for fit, values in zip(pack.record.fits, pack.values, strict=True):
                ledger.fits.setdefault(fit.number, {})[fold] = fit
                scored = ledger.values.setdefault(fit.number, {})
                if not fit.diverged:
                    scored[fold] = values
        return ledger

    @property
    def count(self) -> int:
        return sum(map(len, self.fits.values()))

    def diverged(self, candidate: int) -> bool:
        return any(fit.diverged for fit in self.fits.get(candidate, {}).values())

    def shared_folds(self, *candidates: int) -> list[int]:
        return sorted(set.intersection(*(set(self.values.get(c, ())) for c in candidates)))


@cached(LRUCache(CACHED_BYTES, getsizeof=lambda pack: 2**16 + 3 * pack.values.nbytes))
def read(path: Path) -> PackScores:
    with np.load(path) as saved:
        record = PackRecord.model_validate_json(saved["record"].tobytes())
        return PackScores(record, saved["units"], saved["values"])


def row_scores(
    metric: Metric,
    signature: Signature,
    train: Examples,
    held: Indices,
    predictions: NDArray[np.float64],
) -> NDArray[np.float64]:
    """[fits, rows] scores for the rows `held` of `train`, whose mean over rows is the metric.

    Units, class sizes and variances are those of all of `train`, so that folds are comparable.
    """
    targets = train.targets[held]
    if metric == "loss":
        return row_losses(signature, targets, predictions)
    if signature.classes:
        hits: NDArray[np.float64] = (predictions.argmax(axis=-1) == targets).astype(np.float64)
        if metric == "balanced_accuracy":
            sizes = np.bincount(train.targets.astype(np.intp))
            hits *= len(train) / np.count_nonzero(sizes) / sizes[targets.astype(np.intp)]
        return hits
    errors = np.abs(predictions - targets)
    if metric == "r2":
        errors = 1 - errors**2 / np.maximum(train.targets.var(axis=0), 1e-300)
    elif metric == "rmse":
        # The tangent to the square root: its mean is the RMSE, and its variance the RMSE's.
        root = np.maximum(np.sqrt((errors**2).mean(axis=1, keepdims=True)), 1e-300)
        errors = (errors**2 / root + root) / 2
    return np.asarray(errors.mean(axis=-1))
