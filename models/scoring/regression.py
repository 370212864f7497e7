"""Scores of predicted numbers, in the targets' own units."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from models.results import Interval, Residual, TargetScores
from models.scoring.intervals import Doubles, Sample

MOST_RESIDUALS = 300


class TargetScorer:
    """Scores [rows, targets] predictions. Each headline figure is a mean over the targets."""

    def __init__(
        self, names: Sequence[str], targets: NDArray[Any], predictions: NDArray[Any]
    ) -> None:
        self._names = names
        self._targets = targets.astype(np.float64, copy=False)
        self._predictions = predictions
        self._errors = np.abs(predictions - self._targets)
        self._mae = self._errors.mean(axis=0)
        self._mse = np.square(self._errors).mean(axis=0)
        self._variance = self._targets.var(axis=0)
        # Rounding can leave a constant target with a tiny variance.
        self._varies = (np.ptp(self._targets, axis=0) > 0) & (self._variance > 0)
        self._unexplained = self._mse / np.where(self._varies, self._variance, 1.0)

    def headline(self) -> dict[str, float]:
        scores = {"mae": float(self._mae.mean()), "rmse": float(np.sqrt(self._mse).mean())}
        if self._varies.any():
            scores["r2"] = float(1 - self._unexplained[self._varies].mean())
        return scores

    def guess(self, train_targets: NDArray[Any]) -> Doubles:
        means: Doubles = train_targets.mean(axis=0, dtype=np.float64)
        return means

    def detail(self) -> dict[str, Any]:
        per_target = [
            TargetScores(
                name=name,
                mae=self._mae[index],
                rmse=np.sqrt(self._mse[index]),
                r2=1 - self._unexplained[index] if self._varies[index] else None,
            )
            for index, name in enumerate(self._names)
        ]
        return {"per_target": per_target, "residuals": self._residuals()}

    def intervals(self, sample: Sample) -> dict[str, Interval]:
        scores, squares = self.headline(), np.square(self._errors)
        slopes = 0.5 / np.sqrt(np.where(self._mse > 0, self._mse, 1.0))
        intervals = {
            "mae": sample.positive(scores["mae"], self._errors.mean(axis=1)),
            "rmse": sample.positive(scores["rmse"], (squares * slopes).mean(axis=1)),
        }
        if "r2" in scores:
            deviations = np.square(self._targets - self._targets.mean(axis=0))
            excess = (squares - self._unexplained * deviations)[:, self._varies]
            influence = (excess / self._variance[self._varies]).mean(axis=1)
            unexplained = sample.positive(1 - scores["r2"], influence)
            intervals["r2"] = Interval(low=1 - unexplained.high, high=1 - unexplained.low)
        return intervals

    def _residuals(self) -> list[Residual]:
        """Evenly spaced rows, the same for every target while there is room for all targets."""
        rows = len(self._targets)
        kept = min(rows, max(1, MOST_RESIDUALS // len(self._names)))
        picked = np.arange(kept) * rows // kept
        return [
            Residual(target=name, actual=actual, predicted=predicted)
            for index, name in enumerate(self._names[:MOST_RESIDUALS])
            for actual, predicted in zip(
                self._targets[picked, index].tolist(),
                self._predictions[picked, index].tolist(),
                strict=True,
            )
        ]
