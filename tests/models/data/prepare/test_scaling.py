import numpy as np
import pytest
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from models.data.builtin import write_builtin
from models.data.dataset import Dataset
from models.data.prepare.load import load
from models.data.prepare.scaling import fit_scaling
from tests.models.plan.planning import labels, noise, plan_of


def fitted(dataset, **spec):
    plan = plan_of(dataset, **spec)
    train = load(plan, dataset).train
    return train, fit_scaling(plan, train)


def scaled(numbers, scaling):
    return (np.where(np.isnan(numbers), scaling.fill, numbers) - scaling.center) / scaling.spread


@pytest.mark.parametrize("shape", [(200, 5), (40, 3, 4, 5)])
@pytest.mark.parametrize(
    ("scale", "oracle"),
    [
        ("auto", StandardScaler()),
        ("standard", StandardScaler()),
        ("range", MinMaxScaler()),
        ("none", StandardScaler(with_mean=False, with_std=False)),
    ],
)
def test_scaling_matches_scikit_learn_on_the_training_rows(upload, shape, scale, oracle):
    x = noise(*shape) * [1, 1e-3, 3, 0, 1] + [0, 0, 1e6, 0.1, np.nan]
    x[noise(*shape, seed=1) > 1] = np.nan
    train, scaling = fitted(upload.arrays(x=x, y=labels(len(x))), scale=scale)
    channels = train.numbers.reshape(-1, 5).astype(np.float64)
    filled = SimpleImputer(strategy="median", keep_empty_features=True).fit_transform(channels)
    np.testing.assert_allclose(scaled(channels, scaling), oracle.fit_transform(filled), atol=1e-7)
    assert scaling.spread[3:] == [1, 1]


def test_targets_are_standardised_whatever_the_scale(upload):
    dataset = upload.arrays(x=noise(100, 2), y=noise(100, 2, seed=1) * [1, 50] + [1e9, 0])
    train, scaling = fitted(dataset, scale="none")
    oracle = StandardScaler().fit(train.targets)
    np.testing.assert_allclose(scaling.target_center, oracle.mean_)
    np.testing.assert_allclose(scaling.target_spread, oracle.scale_, rtol=1e-6)


@pytest.mark.parametrize(("top", "spread"), [(255, 255), (200, 255), (1, 1)])
def test_bytes_of_any_shape_are_brought_to_between_zero_and_one(upload, top, spread):
    x = np.random.default_rng(0).integers(0, top + 1, (60, 20), np.uint8)
    _, scaling = fitted(upload.arrays(x=x, y=labels(60)))
    assert (scaling.center, scaling.spread) == ([0] * 20, [spread] * 20)


def test_the_digits_fill_zero_to_one(tmp_path):
    write_builtin("digits", tmp_path)
    train, scaling = fitted(Dataset(tmp_path))
    assert np.ptp(scaled(train.numbers, scaling)) == 1


def test_a_table_of_categories_has_nothing_to_scale(upload):
    _, scaling = fitted(upload.table({"town": labels(60, ["p", "q", "r"]), "y": labels(60)}))
    assert scaling.fill == scaling.center == scaling.spread == []


def test_tiny_quantities_are_scaled_like_any_others(upload):
    train, scaling = fitted(upload.arrays(x=noise(99, 2) * 1e-34, y=noise(99, seed=1) * 1e-34))
    np.testing.assert_allclose(scaled(train.numbers, scaling).std(axis=0), 1, rtol=1e-5)
    np.testing.assert_allclose(scaling.target_spread, train.targets.std())
