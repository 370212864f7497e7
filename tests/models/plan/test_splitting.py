import numpy as np
import pytest

from tests.models.plan.planning import labels, noise, plan_of, refusals, warned


@pytest.mark.parametrize(
    ("split", "rows"),
    [
        ({}, (84, 18, 18)),
        ({"validation": 0, "test": 0}, (120, 0, 0)),
        ({"validation": 0.001, "test": 0.75}, (29, 1, 90)),
        ({"train_rows": 10}, (10, 18, 18)),
        ({"method": "ordered", "test": 0}, (102, 18, 0)),
    ],
)
def test_counts_are_exact(three_classes, split, rows):
    assert tuple(plan_of(three_classes, split=split).rows.model_dump().values()) == rows


@pytest.mark.parametrize(
    ("split", "pointer", "words"),
    [
        ({"validation": 0.5, "test": 0.5}, "", "less than 1"),
        ({"train_rows": 85}, "/train_rows", "at most 84"),
        ({"train_rows": 2}, "/train_rows", "at least 3"),
        ({"method": "group"}, "/group_by", "needs groups"),
    ],
)
def test_an_impossible_split_is_refused(three_classes, split, pointer, words):
    assert words in refusals(three_classes, split=split)[f"/data/split{pointer}"]


def test_too_few_groups_are_named_as_the_cause(upload):
    dataset = upload.arrays(x=noise(40, 2), y=labels(40), groups=np.arange(40) // 20)
    assert "40 rows in 2 sets" in refusals(dataset)["/data/split/validation"]


def test_an_ordered_split_of_sorted_classes_is_explained(upload):
    dataset = upload.arrays(x=noise(100, 2), y=np.repeat([0, 1], [80, 20]))
    assert "sorted by class" in refusals(dataset, split={"method": "ordered"})["/data/split"]


def test_ignoring_groups_is_allowed_but_said(upload):
    dataset = upload.arrays(x=noise(100, 2), y=labels(100), groups=np.arange(100) // 10)
    assert (plan_of(dataset).spec.data.split.method, plan_of(dataset).warnings) == ("group", [])
    assert warned(plan_of(dataset, split={"method": "random"}), "30 held-out rows in a group")


def test_copies_across_a_datasets_own_split_are_counted(upload):
    x, y = noise(100, 2), labels(100)
    dataset = upload.arrays(x_train=x, y_train=y, x_test=x[:10], y_test=y[:10])
    assert warned(plan_of(dataset, split={"validation": 0}), "10 held-out rows", "own split")
