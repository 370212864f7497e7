"""Each kind of noise has its stated distribution, measured where training injects it."""

import json
from pathlib import Path

import numpy as np
import pytest
from keras import ops
from scipy import stats
from sklearn.datasets import load_digits

from models.engine import draws
from models.engine.passes import Passes
from models.engine.prepared import with_copies
from models.engine.shaker import Shaker
from models.engine.slots import strengths
from tests.models.engine.harness import Job, arrays, blobs, dense

EXAMPLES = Path(__file__).parents[3] / "examples"
MLP = [dense(200, "relu", name="h1"), dense(4, "softmax")]
ROWS = 4000


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return arrays(tmp_path_factory.mktemp("data"), **blobs(200, features=50, classes=4))


def shaker(job, step, rows=ROWS):
    found = strengths(job.plan, job.plan.spec.noise)
    positions = draws.positions(job.plan.spec.seed, list(found), np.array([step]))[0]
    tables = [draws.table(2**20 - 1, normal=normal) for normal in (False, True)]
    return Shaker(list(found), list(found.values()), positions.tolist(), tables, rows, None, False)


def shaken(dataset, values, **placement):
    job = Job(dataset, MLP, noise=[{"at": "h1", **placement}])
    return np.asarray(shaker(job, 0).activations("h1", ops.array(values, "float32")))


@pytest.mark.parametrize(
    ("kind", "law"),
    [
        ("gaussian", stats.norm(3, 2.5)),
        ("uniform", stats.uniform(3 - 2.5 * 3**0.5, 5 * 3**0.5)),
        ("multiplicative", stats.norm(3, 7.5)),
    ],
)
def test_a_kind_follows_its_law(dataset, kind, law):
    values = shaken(dataset, np.full((ROWS, 10), 3), kind=kind, stddev=2.5)
    assert stats.kstest(values.ravel(), law.cdf).pvalue > 0.01


def test_dropout_zeroes_its_rate_and_keeps_the_mean(dataset):
    values = shaken(dataset, np.full((ROWS, 10), 3), kind="dropout", rate=0.25)
    assert set(values.ravel()) == {0, 4}
    assert stats.binomtest(int((values == 0).sum()), values.size, 0.25).pvalue > 0.01


def test_relative_noise_scales_with_the_site(dataset):
    clean = np.random.default_rng(0).normal(100, 7, (ROWS, 10))
    added = shaken(dataset, clean, stddev=0.5, relative=True) - clean
    assert added.std() == pytest.approx(3.5, rel=0.02)


def test_labels_flip_evenly_to_other_classes_and_smooth_evenly(dataset):
    def labels(kind):
        job = Job(dataset, MLP, noise=[{"at": "labels", "kind": kind, "rate": 0.3}])
        return np.asarray(shaker(job, 0).labels(ops.ones(ROWS, "int32"), 4))

    assert stats.chisquare(labels("flip").sum(0), np.array([1, 7, 1, 1]) * ROWS / 10).pvalue > 0.01
    np.testing.assert_allclose(labels("smooth")[0], [0.075, 0.775, 0.075, 0.075], rtol=1e-6)


def sgd_steps(dataset, noise, steps):
    """How far full-batch steps at rate 1 move h1's kernel, when clipping removes the gradient."""
    optimizer = {"type": "sgd", "learning_rate": 1.0, "clipvalue": 1e-9}
    training = {"epochs": steps, "batch_size": 200, "optimizer": optimizer, "early_stopping": None}
    pack = Job(dataset, MLP, noise=noise, training=training).pack()
    list(pack.train())
    return pack.fits[0].weights[0] - pack.initial_weights[0]


def test_gradient_noise_anneals(dataset):
    noise = [{"at": "gradients", "stddev": 0.02}]
    first, ninth, tenth = (sgd_steps(dataset, noise, steps) for steps in (1, 9, 10))
    assert first.std() == pytest.approx(0.02, rel=0.03)
    assert (tenth - ninth).std() == pytest.approx(0.02 / 10**0.275, rel=0.03)


def test_weight_noise_acts_on_the_pass_and_is_not_stored(tmp_path):
    # Through frozen zero weights, the squared error is the target's variance plus the noise's.
    data = blobs(100, features=20)
    layers = [dense(1, name="out", kernel_initializer="zeros")]
    optimizer = {"type": "sgd", "learning_rate": 1e-12}
    pack = Job(
        arrays(tmp_path, x=data["x"], y=np.linspace(0, 1, 100)),
        layers,
        noise=[{"at": "out.weights", "stddev": 0.5}],
        training={"epochs": 2000, "optimizer": optimizer, "early_stopping": None},
    ).pack()
    list(pack.train())
    assert pack.epoch_sums[:, 0].mean() / pack.rows == pytest.approx(1 + 20 * 0.5**2, rel=0.03)
    assert np.abs(pack.fits[0].weights[0]).max() < 1e-6


def test_the_compiled_loop_adds_fresh_noise_in_training_only(tmp_path):
    data = blobs(100)
    optimizer = {"type": "sgd", "learning_rate": 1e-12}
    pack = Job(
        arrays(tmp_path, x=data["x"], y=np.linspace(0, 1, 100)),
        [dense(1, kernel_initializer="zeros")],
        noise=[{"at": "output", "stddev": 3.0}],
        training={"epochs": 500, "optimizer": optimizer, "early_stopping": None},
    ).pack()
    list(pack.train())
    train, validation = pack.epoch_sums[:, 0] / pack.rows, pack.epoch_sums[:, 2]
    assert train.mean() == pytest.approx(1 + 3.0**2, rel=0.03)
    assert len(set(train)) == 500
    assert np.ptp(validation) < 1e-4


@pytest.fixture(scope="module")
def digits(tmp_path_factory):
    x, y = load_digits(return_X_y=True)
    return arrays(tmp_path_factory.mktemp("digits"), x=(x / 16).reshape(-1, 8, 8, 1), y=y)


def example(name, digits):
    spec = json.loads((EXAMPLES / f"{name}.json").read_text())
    return Job(digits, spec["model"]["layers"], {"scale": "none"}, noise=spec["noise"])


@pytest.mark.parametrize("name", ["input", "hidden", "pre-activation", "pooling", "output"])
def test_an_example_has_its_noise_at_its_site_and_nowhere_else(digits, name):
    job = example(name, digits)
    (placement,), features = job.plan.spec.noise, job.rows().features
    passes = Passes(job.plan, seed=0)

    def added(step):
        found = {}

        def tap(site, values):
            noisy = shaker(job, step, len(features)).activations(site, values)
            found[site] = np.ravel(noisy - values)
            return noisy

        passes.forward(passes.initial_weights(), ops.array(features), tap, training=True)
        return {site: noise for site, noise in found.items() if noise.any()}

    first, second = added(0), added(1)
    assert list(first) == [placement.at]
    noise = first[placement.at]
    assert noise.std() == pytest.approx(placement.stddev, rel=0.02)
    assert abs(noise.mean()) < 0.03 * placement.stddev
    assert abs(np.corrcoef(noise, second[placement.at])[0, 1]) < 0.03


def test_dataset_copies_join_the_training_rows_only(digits):
    job = example("dataset", digits)
    (placement,), clean = job.plan.spec.noise, job.rows()
    grown = with_copies(job.plan.interface, clean, [placement], 0, lambda: None)
    original, *copies = np.split(grown.features, 1 + placement.copies)
    assert (original == clean.features).all()
    assert (grown.targets.reshape(-1, len(clean)) == clean.targets).all()
    added = np.reshape(copies - original, (placement.copies, -1))
    np.testing.assert_allclose(added.std(axis=1), placement.stddev, rtol=0.02)
    np.testing.assert_allclose(np.corrcoef(added), np.eye(placement.copies), atol=0.02)
    pack = job.pack()
    assert (pack.rows, pack.validation_rows) == (len(grown), job.plan.rows.validation)


def test_positions_are_spread_and_differ_by_site_and_seed(dataset):
    noise = [{"at": at, "stddev": 1.0} for at in ("input", "h1", "h1")]
    job = Job(dataset, MLP, noise=noise)
    slots = list(strengths(job.plan, job.plan.spec.noise))
    positions = np.hstack([draws.positions(seed, slots, np.arange(5000)) for seed in (0, 1)])
    assert stats.kstest(positions.ravel() / 2**draws.POSITION_BITS, "uniform").pvalue > 0.01
    np.testing.assert_allclose(np.corrcoef(positions.T), np.eye(6), atol=0.05)
