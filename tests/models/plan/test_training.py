import pytest

from tests.models.plan.planning import labels, noise, plan_of, refusals


def test_defaults_shrink_for_more_rows(upload):
    training = plan_of(upload.arrays(x=noise(40_000, 2), y=labels(40_000))).spec.training
    assert (training.epochs, training.early_stopping.patience, training.batch_size) == (150, 8, 128)


@pytest.mark.parametrize(
    "spec", [{"split": {"validation": 0}}, {"training": {"early_stopping": None}}]
)
def test_fewer_epochs_are_the_default_without_early_stopping(two_classes, spec):
    training = plan_of(two_classes, **spec).spec.training
    assert (training.early_stopping, training.epochs) == (None, 100)


def test_asking_for_early_stopping_needs_validation_rows(two_classes):
    found = refusals(two_classes, split={"validation": 0}, training={"early_stopping": {}})
    assert list(found) == ["/training/early_stopping"]


def test_regression_has_neither_accuracy_nor_class_weights(quantities):
    training = {"early_stopping": {"monitor": "val_accuracy"}, "class_weight": "balanced"}
    assert set(refusals(quantities, training=training)) == {
        "/training/early_stopping/monitor",
        "/training/class_weight",
    }


def test_class_weights_are_keyed_by_label(three_classes):
    plan = plan_of(three_classes, training={"class_weight": {"2.0": 5, "0": 0}})
    assert plan.spec.training.class_weight == {"2": 5, "0": 0}


@pytest.mark.parametrize(
    ("weights", "pointer"),
    [({"a/c": 2}, "/a~1c"), ({"a": 1, "A": 2}, "/A"), ({"a": 0, "b": 0}, "")],
)
def test_bad_class_weights_are_refused(two_classes, weights, pointer):
    found = refusals(two_classes, training={"class_weight": weights})
    assert list(found) == [f"/training/class_weight{pointer}"]
