"""95% intervals from each row's influence on a score, where rows of one unit count as one draw."""

from dataclasses import dataclass
from math import exp, sqrt

import numpy as np
from numpy.typing import NDArray

from models.data.interface import Indices
from models.results import Interval

Doubles = NDArray[np.float64]
Z = 1.959964
# With two or three units the log scale can put an upper bound beyond any float.
WIDEST_LOG_MARGIN = 20.0


@dataclass(frozen=True)
class Sample:
    """The scored rows as `count` independent draws. `draws` is each row's, numbered from 0."""

    draws: Indices
    count: int

    @classmethod
    def of(cls, rows: int, units: Indices | None) -> Sample:
        if units is None:
            return cls(np.arange(rows), rows)
        distinct, draws = np.unique(units, return_inverse=True)
        return cls(draws, len(distinct))

    def positive(self, estimate: float, influence: Doubles) -> Interval:
        """For a mean of errors, whose long right tail calls for the log scale."""
        margin = self._quantile * self._error(influence) / estimate if estimate else 0.0
        factor = exp(min(margin, WIDEST_LOG_MARGIN))
        return Interval(low=estimate / factor, high=estimate * factor)

    def share(self, estimate: float, influence: Doubles, trials: float) -> Interval:
        """Wilson's interval, on as many of `trials` as the observed variance supports."""
        variance = estimate * (1 - estimate)
        observed = (self._error(influence) * self._quantile / Z) ** 2
        if variance > 0 and observed > 1e-20:
            trials = min(trials, variance / observed)
        else:
            trials *= self.count / len(self.draws)
        pull = Z**2 / trials
        middle = (estimate + pull / 2) / (1 + pull)
        margin = sqrt(pull * variance + pull**2 / 4) / (1 + pull)
        return Interval(
            low=min(estimate, max(0.0, middle - margin)),
            high=max(estimate, min(1.0, middle + margin)),
        )

    def _error(self, influence: Doubles) -> float:
        """The standard error of a score that moves as the mean of `influence` [rows] does."""
        totals = np.bincount(self.draws, influence - influence.mean())
        return sqrt(np.square(totals).sum() * self.count / (self.count - 1)) / len(influence)

    @property
    def _quantile(self) -> float:
        """Student's 97.5th percentile to within 2%, as a series in 1 / degrees of freedom."""
        return float(np.polyval([3.0, 2.55, 2.82, 2.37, Z], 1 / (self.count - 1)))
