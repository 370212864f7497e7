"""Means over held-out rows and fits, with an uncertainty that counts both.

A score varies with its row, which repeats cannot average away, and with its fit, whose luck all
its rows share. So each mean gets two cluster-robust variances, one over rows (or groups) and one
over fits, and their sum. The sum counts the scatter that belongs to neither twice; that slack
stands in for the overlap between the folds' training rows.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from models.data.interface import Floats, Indices

Doubles = NDArray[np.float64]
SIMULATIONS = 4000


@dataclass(frozen=True)
class Estimate:
    """`by_unit` and `by_fold` hold each cluster's pull on the mean, indexed by its number."""

    mean: float
    by_unit: Doubles
    by_fold: Doubles
    units: int
    folds: int

    @classmethod
    def of(cls, values: Mapping[int, Floats], units: Mapping[int, Indices]) -> "Estimate":
        """The mean of `values`, given by fold; `units` numbers each fold's rows' clusters."""
        scores = np.concatenate(list(values.values()), dtype=np.float64)
        unit = np.concatenate([units[fold] for fold in values])
        fold = np.repeat(list(values), [len(scored) for scored in values.values()])
        pulls = (scores - scores.mean()) / len(scores)
        unit_count, fold_count = int(np.count_nonzero(np.bincount(unit))), len(values)
        return cls(
            float(scores.mean()),
            np.bincount(unit, pulls) * np.sqrt(unit_count / max(1, unit_count - 1)),
            np.bincount(fold, pulls) * np.sqrt(fold_count / max(1, fold_count - 1)),
            unit_count,
            fold_count,
        )

    @cached_property
    def _variances(self) -> tuple[float, float]:
        return float(np.square(self.by_unit).sum()), float(np.square(self.by_fold).sum())

    @property
    def error(self) -> float:
        return float(np.sqrt(sum(self._variances)))

    @property
    def margin(self) -> float | None:
        """Half the width of the 95% interval, which one fit alone cannot give."""
        if min(self.folds, self.units) < 2:
            return None
        if not self.error:
            return 0.0
        rows, fits = (variance / self.error**2 for variance in self._variances)
        # Welch and Satterthwaite's degrees of freedom for a sum of two variances.
        freedom = 1 / (rows**2 / (self.units - 1) + fits**2 / (self.folds - 1))
        return float(stdtrit(freedom, 0.975)) * self.error


def optimism(gains: Sequence[Estimate]) -> float:
    """How much the largest of `gains` is expected to owe to having been picked.

    A multiplier bootstrap over rows and fits at once: redraw all the gains with their joint
    uncertainty, pick the winner again, and see how far its redraw lies above its own estimate.
    """
    covariance = sum(
        pulls @ pulls.T
        for pulls in (_stack([g.by_unit for g in gains]), _stack([g.by_fold for g in gains]))
    )
    draws = np.random.default_rng(0).multivariate_normal(
        np.zeros(len(gains)), covariance, SIMULATIONS // 2, method="eigh", check_valid="ignore"
    )
    # Mirrored draws cancel exactly where the winner never changes.
    draws = np.concatenate([draws, -draws])
    winners = np.argmax(draws + [gain.mean for gain in gains], axis=1)
    return max(0.0, float(draws[np.arange(len(draws)), winners].mean()))


def _stack(rows: list[Doubles]) -> Doubles:
    width = max(map(len, rows))
    return np.stack([np.pad(row, (0, width - len(row))) for row in rows])
