import numpy as np

from models.data.interface import CategoryInput, Interface, NumberInput, Scaling
from models.engine.front import features

TASK = {"task": "regression", "targets": ["y"]}


def test_a_table_gives_numbers_then_date_waves_then_one_hot_codes():
    table = Interface(
        kind="table",
        shape=[2],
        numbers=[NumberInput(name="mass"), NumberInput(name="seen", type="datetime")],
        categories=[
            CategoryInput(name="sex", vocabulary=["f", "m"]),
            CategoryInput(name="tagged", vocabulary=["yes"]),
        ],
        **TASK,
    )
    scaling = Scaling(fill=[3, 19_500], center=[1, 19_000], spread=[2, 100])
    numbers = np.array([[np.nan, 19_100], [5, np.nan]], np.float32)

    found = np.asarray(features(table, scaling, numbers, np.array([[2, 0], [0, 1]], np.int32)))

    year, week = (2 * np.pi * np.array([19_100, 19_500]) / days for days in (365.2425, 7))
    waves = np.c_[np.sin(year), np.sin(week), np.cos(year), np.cos(week)]
    expected = np.c_[[[1, 1], [2, 5]], waves, [[0, 0, 1, 1, 0], [1, 0, 0, 0, 1]]]
    assert list(found.shape[1:]) == table.feature_shape
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_pictures_are_scaled_by_channel():
    pictures = Interface(kind="images", shape=[2, 2, 3], **TASK)
    scaling = Scaling(fill=[0, 0, 0], center=[0, 10, 255], spread=[255, 5, 1])
    pixels = np.random.default_rng(0).integers(0, 256, (4, 2, 2, 3), np.uint8)

    found = features(pictures, scaling, pixels, np.zeros((4, 0), np.int32))

    np.testing.assert_allclose(found, (pixels - np.array([0, 10, 255])) / [255, 5, 1], rtol=1e-6)
