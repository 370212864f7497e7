"""Scores of class probabilities."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from models.data.interface import Indices
from models.results import Calibration, CalibrationBin, ClassScores, Interval
from models.scoring.intervals import Doubles, Sample
from models.spec.data import Label

CALIBRATION_BINS = 10
# The matrix is stored with the job, and grows with the square of the classes.
MOST_CLASSES_IN_MATRIX = 256


class ClassScorer:
    """Scores [rows, classes] probabilities. Averages over classes leave out those with no rows."""

    def __init__(
        self, classes: Sequence[Label], targets: Indices, probabilities: NDArray[Any]
    ) -> None:
        self._classes = classes
        self._targets = targets.astype(np.int64, copy=False)
        self._probabilities = probabilities
        self._chosen = probabilities.argmax(axis=-1)
        self._right = self._chosen == targets
        self._rows = self._count(self._targets)
        self._hits = self._count(self._targets[self._right])
        self._present = np.flatnonzero(self._rows)
        self._recalls = self._hits / np.maximum(self._rows, 1)

    def headline(self) -> dict[str, float]:
        return {
            "accuracy": float(self._right.mean()),
            "balanced_accuracy": float(self._recalls[self._present].mean()),
        }

    def guess(self, train_targets: Indices) -> Doubles:
        """The classes' shares, which favour the commonest and are the best constant log-loss."""
        return self._count(train_targets) / len(train_targets)

    def detail(self) -> dict[str, Any]:
        return {
            "roc_auc": self._auc[0] if self._auc else None,
            "per_class": self._per_class(),
            "confusion_matrix": self._confusion_matrix(),
            "calibration": self._calibration(),
        }

    def intervals(self, sample: Sample) -> dict[str, Interval]:
        scores, rows, classes = self.headline(), len(self._targets), len(self._present)
        weights = rows / (classes * self._rows[self._targets])
        # A mean over classes is as uncertain as this many rows of a balanced sample.
        balanced_rows = classes**2 / float((1 / self._rows[self._present]).sum())
        surprise = weights * (self._right - self._recalls[self._targets])
        intervals = {
            "accuracy": sample.share(scores["accuracy"], self._right.astype(np.float64), rows),
            "balanced_accuracy": sample.share(scores["balanced_accuracy"], surprise, balanced_rows),
        }
        if self._auc:
            intervals["roc_auc"] = sample.share(*self._auc, balanced_rows)
        return intervals

    def _count(self, indices: Indices) -> Indices:
        return np.bincount(indices, minlength=len(self._classes))

    @cached_property
    def _auc(self) -> tuple[float, Doubles] | None:
        """The mean of each class against the rest, and each row's influence on it."""
        if len(self._present) < 2:
            return None
        scored = self._present[1:] if len(self._classes) == 2 else self._present
        total, influences = 0.0, np.zeros(len(self._targets))
        for index in scored:
            area, influence = _area(self._probabilities[:, index], self._targets == index)
            total += area
            influences += influence
        return total / len(scored), influences / len(scored)

    def _per_class(self) -> list[ClassScores]:
        counts = (self._rows.tolist(), self._hits.tolist(), self._count(self._chosen).tolist())
        return [
            ClassScores(
                label=label,
                rows=rows,
                precision=hits / chosen if chosen else None,
                recall=hits / rows if rows else None,
                f1=2 * hits / (rows + chosen) if rows + chosen else None,
            )
            for label, rows, hits, chosen in zip(self._classes, *counts, strict=True)
        ]

    def _confusion_matrix(self) -> list[list[int]] | None:
        size = len(self._classes)
        if size > MOST_CLASSES_IN_MATRIX:
            return None
        cells = np.bincount(self._targets * size + self._chosen, minlength=size**2)
        matrix: list[list[int]] = cells.reshape(size, size).tolist()
        return matrix

    def _calibration(self) -> Calibration:
        probabilities, index = self._probabilities, np.arange(len(self._targets))
        confidence = probabilities[index, self._chosen].astype(np.float64)
        bins = np.minimum((confidence * CALIBRATION_BINS).astype(np.int64), CALIBRATION_BINS - 1)
        rows, claimed, hits = (np.bincount(bins, by) for by in (None, confidence, self._right))
        errors = probabilities.copy()
        errors[index, self._targets] -= 1
        brier = np.square(errors, out=errors).sum(dtype=np.float64) / len(index)
        return Calibration(
            error=float(np.abs(claimed - hits).sum() / len(index)),
            brier=float(brier / 2 if len(self._classes) == 2 else brier),
            bins=[
                CalibrationBin(confidence=total / count, accuracy=right / count, rows=int(count))
                for count, total, right in zip(rows, claimed, hits, strict=True)
                if count
            ],
        )


def _area(scores: NDArray[Any], positive: NDArray[np.bool_]) -> tuple[float, Doubles]:
    """The area under the ROC curve, ties counting half, and DeLong's influence of each row."""
    _, level = np.unique(scores, return_inverse=True)
    hits = np.bincount(level, positive)
    misses = np.bincount(level) - hits
    positives, negatives = hits.sum(), misses.sum()
    beats = (misses.cumsum() - misses / 2) / negatives
    beaten_by = 1 - (hits.cumsum() - hits / 2) / positives
    area = float((beats * hits).sum() / positives)
    influence = np.where(
        positive, ((beats - area) / positives)[level], ((beaten_by - area) / negatives)[level]
    )
    return area, influence * len(scores)
