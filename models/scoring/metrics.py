"""The scores of a model's predictions on some rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from models.data.interface import Indices, Signature
from models.results import Metrics
from models.scoring.classification import ClassScorer
from models.scoring.intervals import Doubles, Sample
from models.scoring.regression import TargetScorer

# Bounds a row's log-loss at 36, as scikit-learn does, so that one certain mistake is finite.
LEAST_PROBABILITY = float(np.finfo(np.float64).eps)


def score(
    signature: Signature,
    targets: NDArray[Any],
    predictions: NDArray[Any],
    *,
    train_targets: NDArray[Any] | None = None,
    units: Indices | None = None,
    detail: bool,
) -> Metrics:
    """Score one or more rows. Without `detail`, only the headline figures are filled in.

    targets: [rows] class indices, or [rows, targets] in their own units.
    predictions: [rows, classes] probabilities, or [rows, targets] in their own units.
    train_targets: what the baseline's guess is drawn from; by default, `targets`.
    units: [rows] ids. Rows that share one count as a single draw in the intervals.
    """
    scorer = _scorer(signature, targets, predictions)
    losses = row_losses(signature, targets, predictions)
    fields: dict[str, Any] = {"loss": float(losses.mean()), **scorer.headline()}
    if not detail:
        return Metrics(**fields)

    guess = scorer.guess(targets if train_targets is None else train_targets)
    guesses = np.broadcast_to(guess, predictions.shape)
    fields["baseline"] = score(signature, targets, guesses, detail=False).model_dump()
    sample = Sample.of(len(targets), units)
    if sample.count > 1:
        loss = sample.positive(fields["loss"], losses)
        fields["intervals"] = {"loss": loss, **scorer.intervals(sample)}
    return Metrics(**fields, **scorer.detail())


def row_losses(signature: Signature, targets: NDArray[Any], predictions: NDArray[Any]) -> Doubles:
    """[..., rows, outputs] predictions → [..., rows] losses, without penalties or class weights."""
    if signature.task == "classification":
        given = predictions[..., np.arange(len(targets)), targets].astype(np.float64)
        return np.abs(np.log(np.clip(given, LEAST_PROBABILITY, 1.0)))
    spread = np.asarray(signature.scaling.target_spread or 1.0)
    error = np.abs(predictions.astype(np.float64) - targets) / spread
    if signature.loss == "huber":
        error = np.where(error <= 1, error**2 / 2, error - 0.5)
    elif signature.loss in ("mse", "mean_squared_error"):
        error = error**2
    return np.asarray(error.mean(axis=-1))


def _scorer(
    signature: Signature, targets: NDArray[Any], predictions: NDArray[Any]
) -> ClassScorer | TargetScorer:
    if signature.classes:
        return ClassScorer(signature.classes, targets, predictions)
    return TargetScorer(signature.targets, targets, predictions)
