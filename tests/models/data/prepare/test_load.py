import numpy as np
import pytest

from models.data.prepare.load import load
from models.data.prepare.split import folds
from tests.models.plan.planning import labels, noise, plan_of, warned


def loaded(dataset, **spec):
    plan = plan_of(dataset, **spec)
    splits = load(plan, dataset)
    parts = [splits.train, splits.validation, splits.test]
    assert [len(part) for part in parts] == list(plan.rows.model_dump().values())
    return parts


def assert_apart(arrays):
    kinds = [{row.tobytes() for row in array + 0.0} for array in arrays]
    assert len(set().union(*kinds)) == sum(map(len, kinds))


def test_a_table_is_encoded_row_for_row(upload):
    dataset = upload.table(
        {
            "town": ["Rome", "Oslo", None, "Oslo", "Lima"],
            "*": [1.5, None, 3.5, 4.5, 5.5],
            "seen": [f"1970-01-0{day}" for day in range(2, 7)],
            "y": ["no", "yes", "no", None, "yes"],
        }
    )
    split = {"method": "ordered", "validation": 0, "test": 0.25}
    train, _, test = loaded(dataset, classes=["yes", "no"], split=split)
    np.testing.assert_array_equal(train.numbers, [[1.5, 1], [np.nan, 2], [3.5, 3]])
    assert (train.codes.tolist(), train.targets.tolist()) == ([[2], [1], [0]], [1, 0, 1])
    assert (test.codes.tolist(), test.targets.tolist()) == ([[0]], [0])


@pytest.mark.parametrize(
    ("stored", "loaded_as"), [("uint8", "uint8"), (">i8", "float32"), ("float64", "float32")]
)
def test_arrays_keep_each_row_with_its_target(upload, stored, loaded_as):
    x = np.arange(100).astype(stored)
    for part in loaded(upload.arrays(x=x, y=np.arange(100) + 0.5)):
        assert part.numbers.dtype == loaded_as
        np.testing.assert_array_equal(part.numbers + 0.5, part.targets)


@pytest.mark.parametrize("own_validation", [True, False])
def test_an_npz_keeps_its_own_split(upload, own_validation):
    x, y = noise(150, 3).astype(np.float32), labels(150, [0, 1])
    arrays = {"x_train": x[:100], "y_train": y[:100], "x_test": x[100:130], "y_test": y[100:130]}
    if own_validation:
        arrays |= {"x_val": x[130:], "y_val": y[130:]}
    train, validation, test = loaded(upload.arrays(**arrays))
    np.testing.assert_array_equal(test.numbers, x[100:130])
    assert (len(train), len(validation)) == ((100, 20) if own_validation else (85, 15))
    assert np.isin(validation.numbers, x[130:] if own_validation else x[:100]).all()


@pytest.mark.parametrize("as_table", [True, False])
def test_identical_rows_never_straddle_a_split_or_a_fold(upload, as_table):
    x = np.tile(noise(100, 3), (3, 1))
    x[:100, 0], x[100:, 0], x[::10, 1] = 0.0, -0.0, np.nan
    y = labels(300)
    columns = {"id": np.arange(300), "a": x[:, 0], "b": x[:, 1], "c": x[:, 2], "y": y}
    parts = loaded(upload.table(columns) if as_table else upload.arrays(x=x, y=y))
    assert [len(part) for part in parts] == [210, 45, 45]
    assert_apart([part.numbers for part in parts])
    assert_apart([parts[0].numbers[held] for _, held in folds(parts[0], "random", 5, 0)])


def test_a_table_of_a_few_categories_is_split_row_by_row(upload):
    random = np.random.default_rng(0)
    columns = {name: random.choice(["p", "q"], 1000) for name in ("deck", "adult", "y")}
    dataset = upload.table(columns)
    parts = loaded(dataset)
    assert [len(part) for part in parts] == [700, 150, 150]
    assert [len(np.unique(part.codes, axis=0)) for part in parts] == [4, 4, 4]
    assert warned(plan_of(dataset), "also occur in training")


def test_a_row_that_fills_most_of_the_data_does_not_crowd_out_the_rest(upload):
    x = np.r_[np.zeros((700, 2)), noise(300, 2)]
    for part in loaded(upload.arrays(x=x, y=labels(1000))):
        assert (part.numbers[:, 0] == 0).mean() == pytest.approx(0.7, abs=0.12)


def test_groups_stay_whole_and_so_do_copies_between_them(upload):
    clinic, x = np.arange(400) // 10, noise(400)
    x[9:200:20] = x[10:200:20]
    dataset = upload.table({"clinic": clinic, "x": x, "y": np.arange(400) + 0.5})
    parts = loaded(dataset, split={"group_by": "clinic"})
    assert_apart([part.targets // 10 for part in parts])
    assert_apart([part.numbers for part in parts])


def test_a_row_that_every_group_has_does_not_join_them_all(upload):
    x = noise(200, 2)
    x[::10] = 0
    dataset = upload.arrays(x=x, y=np.arange(200) + 0.5, groups=np.arange(200) // 10)
    parts = loaded(dataset)
    assert [len(part) for part in parts] == [140, 30, 30]
    assert_apart([part.targets // 10 for part in parts])


def test_an_ordered_split_stays_ordered_despite_copies(upload):
    dataset = upload.arrays(x=np.tile(noise(50, 2), (2, 1)), y=np.arange(100) + 0.5)
    parts = loaded(dataset, split={"method": "ordered", "train_rows": 20})
    assert np.concatenate([part.targets[:, 0] for part in parts]).tolist() == [
        row + 0.5 for row in range(50, 100)
    ]
