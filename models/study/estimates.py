"""Means over held-out rows and fits, with an uncertainty that counts both.

A score varies with its row, which repeats cannot average away, and with its fit, whose luck all
its rows share. So each mean gets two cluster-robust variances, one over rows (or groups) and one
over fits, and their sum. The sum counts the scatter that belongs to neither twice; that slack
stands in for the overlap between the folds' training rows.
"""

from collections.abc import Mapping, Sequence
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
    def of(cls, values: Mapping[int, Floats], units: Mapping[int, Indices]) -> Estimate:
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
    def net_error(self) -> float:
        """The error with nothing counted twice."""
        return sqrt(max(self.error**2 - self.shared_variance, *self._variances))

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


def luck(rivals: Sequence[Estimate], *, picked: int) -> float:
    """By how many of its own standard errors a winner is overstated, for being among the `picked`.

    This is a multiplier bootstrap over rows and fits at once: redraw the rivals' gains jointly,
    pick again, and see how far those picked rose. Counting in errors keeps a wild rival's luck
    from being charged to a steady winner.
    """
    pulls = np.hstack([_stack([r.by_unit for r in rivals]), _stack([r.by_fold for r in rivals])])
    draws = np.random.default_rng(0).multivariate_normal(
        np.zeros(len(pulls)), pulls @ pulls.T, SIMULATIONS // 2, method="eigh", check_valid="ignore"
    )
    # Mirrored draws cancel exactly where the picks never change.
    draws = np.concatenate([draws, -draws])
    best = np.argsort(-(draws + [rival.mean for rival in rivals]), axis=1)[:, :picked]
    errors = [rival.error or np.inf for rival in rivals]
    by_place = np.take_along_axis(draws / errors, best, axis=1).mean(axis=0)
    # A clear leader owes nothing to the luck of its runners-up.
    return max(0.0, float(min(by_place[0], by_place.mean())))


def _stack(rows: list[Doubles]) -> Doubles:
    width = max(map(len, rows))
    return np.stack([np.pad(row, (0, width - len(row))) for row in rows])
