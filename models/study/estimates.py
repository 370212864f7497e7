"""Means over held-out rows and fits, with an uncertainty that counts both.

A score varies with its row, which repeats cannot average away, and with its fit, whose luck all
its rows share. So each mean gets two cluster-robust variances, one over rows (or groups) and one
over fits, and their sum. The sum counts the scatter that belongs to neither twice; that slack
stands in for the overlap between the folds' training rows.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from math import sqrt

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from models.data.interface import Floats, Indices

Doubles = NDArray[np.float64]
SIMULATIONS = 4000


@dataclass(frozen=True)
class Estimate:
    """`by_unit` and `by_fold` hold each cluster's pull on the mean, indexed by its number.

    `shared_variance` is the part that both count.
    """

    mean: float
    by_unit: Doubles
    by_fold: Doubles
    units: int
    folds: int
    shared_variance: float

    @classmethod
    def of(cls, values: Mapping[int, Floats], units: Mapping[int, Indices]) -> "Estimate":
        """The mean of `values`, given by fold; `units` numbers each fold's rows' clusters."""
        scores = np.concatenate(list(values.values()), dtype=np.float64)
        unit = np.concatenate([units[fold] for fold in values])
        fold = np.repeat(list(values), [len(scored) for scored in values.values()])
        pulls = (scores - scores.mean()) / len(scores)
        cell = np.unique_inverse(unit * (fold.max() + 1) + fold).inverse_indices
        unit_count, fold_count = int(np.count_nonzero(np.bincount(unit))), len(values)
        return cls(
            float(scores.mean()),
            np.bincount(unit, pulls) * np.sqrt(unit_count / max(1, unit_count - 1)),
            np.bincount(fold, pulls) * np.sqrt(fold_count / max(1, fold_count - 1)),
            unit_count,
            fold_count,
            float(np.square(np.bincount(cell, pulls)).sum()),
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


def optimism(screened: Mapping[int, Estimate], confirmed: Mapping[int, Estimate]) -> float:
    """How much the best finalist's gain is expected to owe to its having been picked.

    `screened` has each rival's gain on the folds they all ran; `confirmed` has the finalists'
    gains on all of theirs. This is a multiplier bootstrap over rows and fits at once: redraw the
    rivals' gains jointly, pick a winner again, and see how far its redraw lies above its own
    estimate. That is then scaled to the uncertainty that the finalists' extra fits left standing.
    """
    gains = list(screened.values())
    before = sum(screened[finalist].error ** 2 for finalist in confirmed)
    after = sum(gain.error**2 - gain.shared_variance for gain in confirmed.values())
    if not before or after <= 0:
        return 0.0
    pulls = np.hstack([_stack([g.by_unit for g in gains]), _stack([g.by_fold for g in gains])])
    draws = np.random.default_rng(0).multivariate_normal(
        np.zeros(len(gains)), pulls @ pulls.T, SIMULATIONS // 2, method="eigh", check_valid="ignore"
    )
    # Mirrored draws cancel exactly where the winner never changes.
    draws = np.concatenate([draws, -draws])
    winners = np.argmax(draws + [gain.mean for gain in gains], axis=1)
    luck = float(draws[np.arange(len(draws)), winners].mean())
    return max(0.0, luck) * sqrt(min(1, after / before))


def _stack(rows: list[Doubles]) -> Doubles:
    width = max(map(len, rows))
    return np.stack([np.pad(row, (0, width - len(row))) for row in rows])
