import subprocess
import sys

import numpy as np
import pytest
from scipy import special, stats
from sklearn import metrics as oracle
from sklearn.dummy import DummyClassifier

from models.data.interface import Scaling, Signature
from models.scoring.metrics import row_losses, score


def signature(*, classes=None, spreads=(), loss="mse"):
    return Signature(
        kind="arrays",
        shape=[1],
        task="classification" if classes else "regression",
        classes=list(range(classes)) if classes else None,
        targets=[f"y{index}" for index in range(len(spreads) or 1)],
        loss="sparse_categorical_crossentropy" if classes else loss,
        scaling=Scaling(fill=[0], center=[0], spread=[1], target_spread=list(spreads)),
    )


def classified(rng, rows, classes, decimals=8):
    probabilities = special.softmax(rng.normal(0, 2, (rows, classes)).round(decimals), axis=1)
    targets = (probabilities.cumsum(axis=1) < rng.random((rows, 1))).sum(axis=1)
    return targets, probabilities


def regressed(rng, rows, spreads):
    targets = rng.normal(50, spreads, (rows, len(spreads)))
    return targets, targets + rng.normal(0, 0.7, targets.shape) * spreads


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("decimals", [0, 8], ids=["ties", "no ties"])
def test_classification_matches_scikit_learn(classes, decimals):
    targets, probabilities = classified(np.random.default_rng(0), 400, classes, decimals)
    chosen = probabilities.argmax(axis=1)
    scores = probabilities[:, 1] if classes == 2 else probabilities

    found = score(signature(classes=classes), targets, probabilities, detail=True)

    assert found.loss == pytest.approx(oracle.log_loss(targets, probabilities))
    assert found.accuracy == oracle.accuracy_score(targets, chosen)
    assert found.balanced_accuracy == pytest.approx(oracle.balanced_accuracy_score(targets, chosen))
    assert found.roc_auc == pytest.approx(oracle.roc_auc_score(targets, scores, multi_class="ovr"))
    assert found.confusion_matrix == oracle.confusion_matrix(targets, chosen).tolist()
    assert found.calibration.brier == pytest.approx(oracle.brier_score_loss(targets, scores))
    np.testing.assert_allclose(
        [(row.precision, row.recall, row.f1, row.rows) for row in found.per_class],
        np.transpose(oracle.precision_recall_fscore_support(targets, chosen, average=None)),
    )


def test_calibration_compares_confidence_with_accuracy_in_each_bin():
    probabilities = np.array([[0.75, 0.25]] * 4 + [[0.0, 1.0]] * 4)
    targets = np.array([0, 0, 0, 1, 1, 1, 0, 0])

    found = score(signature(classes=2), targets, probabilities, detail=True).calibration

    assert [(b.confidence, b.accuracy, b.rows) for b in found.bins] == [
        (0.75, 0.75, 4),
        (1, 0.5, 4),
    ]
    assert found.error == 0.25


def test_the_baseline_guesses_from_the_training_rows():
    targets, probabilities = classified(np.random.default_rng(1), 200, 3)
    train = np.array([2] * 6 + [0] * 3 + [1])
    dummy = DummyClassifier().fit(train[:, None], train).predict_proba(probabilities)

    found = score(signature(classes=3), targets, probabilities, train_targets=train, detail=True)

    assert found.baseline == pytest.approx(
        {
            "loss": oracle.log_loss(targets, dummy),
            "accuracy": (targets == 2).mean(),
            "balanced_accuracy": 1 / 3,
        }
    )


@pytest.mark.parametrize("spreads", [[3.0], [0.01, 1000.0]])
def test_regression_matches_scikit_learn(spreads):
    targets, predictions = regressed(np.random.default_rng(2), 1000, spreads)

    found = score(signature(spreads=spreads), targets, predictions, detail=True)

    assert found.mae == pytest.approx(oracle.mean_absolute_error(targets, predictions))
    assert found.rmse == pytest.approx(oracle.root_mean_squared_error(targets, predictions))
    assert found.r2 == pytest.approx(oracle.r2_score(targets, predictions))
    assert [target.r2 for target in found.per_target] == pytest.approx(
        oracle.r2_score(targets, predictions, multioutput="raw_values")
    )
    assert found.baseline["r2"] == pytest.approx(0, abs=1e-9)
    assert len(found.residuals) == 300
    assert found.residuals[0].actual == targets[0, 0]
    assert found.residuals[0].predicted == predictions[0, 0]


@pytest.mark.parametrize(
    ("loss", "formula"),
    [("mse", np.square), ("mae", np.abs), ("huber", lambda error: special.huber(1, error))],
)
def test_regression_loss_is_on_standardised_targets(loss, formula):
    targets, predictions = regressed(np.random.default_rng(3), 50, [2.0, 30.0])

    losses = row_losses(signature(spreads=[2.0, 30.0], loss=loss), targets, predictions)

    np.testing.assert_allclose(losses, formula((predictions - targets) / [2, 30]).mean(axis=1))


def test_row_losses_broadcast_over_a_pack():
    targets, probabilities = classified(np.random.default_rng(4), 20, 3)
    pack = np.stack([probabilities, probabilities[:, ::-1]])

    losses = row_losses(signature(classes=3), targets, pack)

    np.testing.assert_array_equal(losses[1], row_losses(signature(classes=3), targets, pack[1]))


def test_absent_classes_and_certain_mistakes_stay_finite():
    probabilities = np.array([[0, 1, 0], [1, 0, 0]], np.float32)

    found = score(signature(classes=3), np.array([0, 0]), probabilities, detail=True)

    assert found.loss == pytest.approx(18.02, abs=0.01)
    assert found.roc_auc is None
    assert [(row.precision, row.recall) for row in found.per_class] == [
        (1, 0.5),
        (0, None),
        (None, None),
    ]


@pytest.mark.parametrize("rows", [1, 3])
def test_a_constant_target_has_no_r2(rows):
    found = score(signature(), np.full((rows, 1), 0.1), np.zeros((rows, 1)), detail=True)

    assert (found.r2, found.per_target[0].r2) == (None, None)
    assert "r2" not in found.baseline
    assert found.mae == pytest.approx(0.1)


def test_a_perfect_score_still_has_an_interval():
    targets = np.arange(30) % 2

    found = score(signature(classes=2), targets, np.eye(2)[targets], detail=True).intervals

    wilson = stats.binomtest(30, 30).proportion_ci(method="wilson")
    for name in ("accuracy", "balanced_accuracy", "roc_auc"):
        assert (found[name].low, found[name].high) == pytest.approx(wilson, abs=1e-6)


def test_repeating_the_rows_of_a_unit_does_not_narrow_the_intervals():
    targets, probabilities = classified(np.random.default_rng(5), 200, 3)
    units = np.repeat(np.arange(200), 10)

    once = score(signature(classes=3), targets, probabilities, detail=True)
    repeated = score(
        signature(classes=3), targets[units], probabilities[units], units=units, detail=True
    )

    for name in ("loss", "accuracy", "balanced_accuracy"):
        assert repeated.intervals[name].low == pytest.approx(once.intervals[name].low, rel=0.01)


@pytest.mark.parametrize(
    ("model", "draw"),
    [
        (signature(classes=2), lambda rng, rows: classified(rng, rows, 2)),
        (signature(classes=4), lambda rng, rows: classified(rng, rows, 4)),
        (signature(spreads=[1.0, 9.0]), lambda rng, rows: regressed(rng, rows, [1.0, 9.0])),
    ],
    ids=["two classes", "four classes", "regression"],
)
def test_intervals_cover_the_true_score(model, draw):
    rng = np.random.default_rng(6)
    truth = score(model, *draw(rng, 200_000), detail=True)

    trials = [score(model, *draw(rng, 100), detail=True).intervals for _ in range(400)]

    for name in truth.intervals:
        covered = [trial[name].low <= getattr(truth, name) <= trial[name].high for trial in trials]
        assert np.mean(covered) >= 0.92, name


def test_scoring_is_light_enough_for_the_api():
    check = "import sys, models.scoring.metrics; print({'scipy', 'sklearn'} & set(sys.modules))"

    assert subprocess.check_output([sys.executable, "-c", check], text=True) == "set()\n"
