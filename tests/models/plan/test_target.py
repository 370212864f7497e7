import numpy as np
import pytest

from tests.models.plan.planning import labels, noise, plan_of, refusals, warned

ROWS = 120


@pytest.fixture
def table(upload):
    return lambda y, **more: upload.table({"x": noise(ROWS), "y": y, **more})


@pytest.mark.parametrize(
    ("y", "classes"),
    [
        (labels(ROWS, ["R", "M"]), ["M", "R"]),
        (labels(ROWS, [10, 2, 4]), [2, 4, 10]),
        (labels(ROWS, [1.0, -1.0]), [-1, 1]),
        (labels(ROWS, [0.5, 1.5]), None),
        (labels(ROWS, range(100, 130)), None),
        (noise(ROWS, seed=1), None),
    ],
)
def test_the_task_follows_from_the_values(upload, table, y, classes):
    for dataset in (table(y), upload.arrays(x=noise(ROWS, 2), y=y[:, None])):
        interface = plan_of(dataset).interface
        assert repr(interface.classes) == repr(classes)
        assert interface.task == ("classification" if classes else "regression")


def test_a_rating_suits_either_task(table):
    dataset = table(labels(ROWS, range(3, 9)))
    assert "'regression'" in plan_of(dataset).columns[1].reason
    assert plan_of(dataset, task="regression").head == "linear"


def test_many_numbered_classes_are_still_classes(upload, table):
    y = labels(ROWS, range(30))
    assert plan_of(upload.arrays(x=noise(ROWS, 2), y=y)).interface.outputs == 30
    assert plan_of(table(y, label=y), target="label").interface.outputs == 30
    assert plan_of(table(y), categorical=["y"]).interface.outputs == 30


def test_one_hot_rows_are_classes_and_other_rows_are_several_targets(upload):
    one_hot = upload.arrays(x=noise(ROWS, 2), y=np.eye(3)[labels(ROWS, [0, 1, 2])])
    assert plan_of(one_hot).interface.classes == [0, 1, 2]
    several = upload.arrays(x=noise(ROWS, 2), y=noise(ROWS, 2, seed=1))
    assert plan_of(several).interface.targets == ["y_1", "y_2"]


def test_several_columns_are_several_targets(table):
    plan = plan_of(table(labels(ROWS, [0, 1]), z=noise(ROWS, seed=1)), target=["z", "y"])
    assert (plan.interface.targets, plan.layers[-1].shape) == (["z", "y"], [2])


def test_given_classes_keep_their_order_and_may_be_unseen(table):
    plan = plan_of(table(labels(ROWS)), classes=["b", "c", "A"])
    assert plan.interface.classes == ["b", "c", "A"]
    assert warned(plan, "No training row", "'c'")


def test_rows_without_a_target_are_dropped_and_counted(table):
    plan = plan_of(table([None, "?", "broken", *noise(ROWS - 3, seed=1).astype(str)]))
    assert plan.rows.train + plan.rows.validation + plan.rows.test == ROWS - 3
    assert warned(plan, "Dropped 3 rows")
    assert warned(plan, "'broken' in row 3")


def test_a_class_of_one_row_is_trained_on_and_named(table):
    assert warned(plan_of(table(["rare", *labels(ROWS - 1)])), "Fewer than 5", "'rare'")


@pytest.mark.parametrize(
    ("y", "data", "pointer", "words"),
    [
        (labels(ROWS), {"target": None}, "target", "'x' and 'y'"),
        (labels(ROWS), {"target": "Y"}, "target", "Did you mean 'y'?"),
        (labels(ROWS), {"target": ["x", "y"]}, "target", "'y' holds words"),
        (labels(ROWS), {"task": "regression"}, "task", "2 labels"),
        (labels(ROWS), {"classes": ["a", "c"]}, "classes", "holds 'b'"),
        (labels(ROWS), {"classes": ["a", "b", "a"]}, "classes/2", "twice"),
        (labels(ROWS, ["yes"]), {}, "target", "only 'yes'"),
        (labels(ROWS, [2.5]), {}, "target", "2.5 in every row"),
        (labels(ROWS, ["2024-01-31", "2024-02-01"]), {}, "target", "dates"),
        (noise(ROWS), {"task": "classification"}, "target", "too many"),
        ([f"name {n}" for n in range(ROWS)], {}, "target", "too many"),
        (None, {"target": "y"}, "target", "empty in every row"),
    ],
)
def test_a_target_that_cannot_be_learned_is_refused(table, y, data, pointer, words):
    assert words in refusals(table(y), **data)[f"/data/{pointer}"]


@pytest.mark.parametrize(
    ("more", "words"), [({}, "no `y`"), ({"y": np.full(9, np.nan)}, "no labels")]
)
def test_arrays_without_a_target_are_refused(upload, more, words):
    assert words in refusals(upload.arrays(x=noise(9, 2), **more))["/data/dataset"]
