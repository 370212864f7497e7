"""Row scores average to the metric that they stand for."""

import numpy as np
import pytest
from sklearn import metrics

from models.data.interface import Examples, Scaling, Signature
from models.study.scores import row_scores

GENERATOR = np.random.default_rng(0)
LABELS, ODDS = GENERATOR.choice(3, 50, p=[0.6, 0.3, 0.1]), GENERATOR.dirichlet([1] * 3, 50)
VALUES, GUESSES = GENERATOR.normal(size=(2, 50, 1))


@pytest.mark.parametrize(
    ("metric", "targets", "predictions", "expected"),
    [
        ("loss", LABELS, ODDS, metrics.log_loss(LABELS, ODDS)),
        ("accuracy", LABELS, ODDS, metrics.accuracy_score(LABELS, ODDS.argmax(1))),
        (
            "balanced_accuracy",
            LABELS,
            ODDS,
            metrics.balanced_accuracy_score(LABELS, ODDS.argmax(1)),
        ),
        ("mae", VALUES, GUESSES, metrics.mean_absolute_error(VALUES, GUESSES)),
        ("rmse", VALUES, GUESSES, metrics.root_mean_squared_error(VALUES, GUESSES)),
        ("r2", VALUES, GUESSES, metrics.r2_score(VALUES, GUESSES)),
    ],
)
def test_row_scores_average_to_the_metric(metric, targets, predictions, expected):
    classes = [0, 1, 2] if targets is LABELS else None
    signature = Signature(
        kind="arrays", shape=[1], task="classification" if classes else "regression",
        classes=classes, targets=["y"], scaling=Scaling(fill=[0], center=[0], spread=[1]),
        loss="sparse_categorical_crossentropy" if classes else "mse",
    )  # fmt: skip
    rows = np.arange(50)
    train = Examples(np.zeros((50, 1), np.float32), np.zeros((50, 0), np.int32), targets, rows)
    assert row_scores(metric, signature, train, rows, predictions[None]).mean() == pytest.approx(
        expected
    )
