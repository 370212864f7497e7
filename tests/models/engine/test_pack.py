"""Packs: members are independent, and timing changes nothing."""

import numpy as np
import pytest

from models.engine import pack as pack_module
from models.engine.pack import still_improving
from models.errors import Failure
from tests.models.engine.harness import Job, arrays, blobs, dense

MLP = [dense(16, "relu", name="h1"), dense(3, "softmax")]
INPUT_NOISE = [{"at": "input", "stddev": 0.3}]


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return arrays(tmp_path_factory.mktemp("data"), **blobs(150))


def same(one, other, atol=0.0):
    assert (one.best_epoch, one.epochs_run) == (other.best_epoch, other.epochs_run)
    for ours, theirs in zip(one.weights, other.weights, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=atol, rtol=0)


@pytest.fixture(scope="module")
def normalized(dataset):
    layers = [
        dense(16, name="h1", use_bias=False, kernel_regularizer={"l2": 0.001}),
        {"type": "batch_normalization", "momentum": 0.8},
        {"type": "activation", "activation": "tanh", "name": "a1"},
        {"type": "layer_normalization", "name": "norm"},
        {"type": "concatenate", "inputs": ["norm", "input"]},
        dense(3, "softmax"),
    ]
    optimizer = {"type": "adam", "learning_rate": 0.02, "clipnorm": 0.3}
    training = {"epochs": 60, "optimizer": optimizer, "early_stopping": {"patience": 4}}
    return Job(dataset, layers, training=training)


MEMBERS = [
    [],
    [{"at": "input", "stddev": 0.8}, {"at": "a1", "kind": "dropout", "rate": 0.3}],
    [{"at": "input", "stddev": 3e38}],
    [
        {"at": "h1.weights", "kind": "uniform", "stddev": 0.3, "relative": True},
        {"at": "labels", "kind": "flip", "rate": 0.2},
        {"at": "labels", "kind": "smooth", "rate": 0.1},
        {"at": "gradients", "stddev": 0.01},
    ],
]


def test_a_member_matches_the_same_fit_alone_whatever_its_neighbours_do(normalized):
    fits = normalized.fits(*MEMBERS, packed=True)
    assert [fit.diverged for fit in fits] == [False, False, True, False]
    assert len({fit.epochs_run for fit in fits}) > 2
    for index in (0, 1, 3):
        same(fits[index], normalized.fits(MEMBERS[index])[0], atol=2e-4)


def test_cutting_a_run_into_calls_and_resuming_it_change_nothing(normalized, tmp_path, monkeypatch):
    undisturbed = normalized.fits(*MEMBERS, packed=True)
    monkeypatch.setattr(pack_module, "CALL_SECONDS", 0)
    monkeypatch.setattr(pack_module, "FIRST_CALL_OPERATIONS", 0)
    first = normalized.pack(*MEMBERS, packed=True)
    for _ in first.train():
        if first.tick == 3 * first.timetable.cycle + 2:
            break
    first.save(tmp_path / "checkpoint")
    normalized.fits(*MEMBERS[::-1], packed=True)

    resumed = normalized.pack(*MEMBERS, packed=True)
    list(resumed.train(resume=tmp_path / "checkpoint"))
    for one, other in zip(undisturbed, resumed.fits, strict=True):
        same(one, other)


def test_early_stopping_keeps_the_best_epoch(dataset, tmp_path):
    training = {
        "optimizer": {"type": "adam", "learning_rate": 0.05},
        "early_stopping": {"patience": 5},
    }
    job = Job(dataset, MLP, noise=INPUT_NOISE, training=training)
    result = job.run(tmp_path).result
    losses = [epoch.val_loss for epoch in job.host.epochs]
    assert result.best_epoch == np.argmin(losses) + 1
    assert result.epochs_run == len(losses) == result.best_epoch + 5
    assert result.metrics.validation.loss == pytest.approx(min(losses), rel=1e-4)
    assert result.gap["loss"] == result.metrics.test.loss - result.metrics.train.loss
    assert result.robustness[0].loss == pytest.approx(result.metrics.test.loss)
    assert result.robustness[-1].loss > result.robustness[0].loss


def test_the_seed_alone_decides_the_weights(dataset):
    def fit(seed):
        data = {"split": {"seed": 0}}
        return Job(dataset, MLP, data, noise=INPUT_NOISE, training={"epochs": 3}, seed=seed).fits()[
            0
        ]

    same(fit(1), fit(1))
    assert not np.allclose(fit(1).weights[0], fit(2).weights[0], atol=0.01)


def test_each_epoch_has_its_own_order_of_all_the_rows(dataset):
    one, other = (Job(dataset, MLP, seed=seed).pack().timetable for seed in (0, 1))
    orders = one.order(range(400))
    assert (np.sort(orders) == np.arange(one.rows)).all()
    assert len(np.unique(orders, axis=0)) == 400
    assert (one.order(range(150, 170)) == orders[150:170]).all()
    assert (other.order(range(1)) != orders[0]).any()


def test_a_noise_layer_is_the_same_as_a_placement(dataset):
    training = {"epochs": 3}
    layers = [{"type": "gaussian_noise", "stddev": 0.3}, *MLP]
    placed = Job(dataset, MLP, noise=INPUT_NOISE, training=training).fits()[0]
    same(Job(dataset, layers, training=training).fits()[0], placed)


def test_xla_gives_the_same_weights(dataset):
    plain, compiled = (
        Job(dataset, MLP, noise=INPUT_NOISE, training={"epochs": 3, "jit_compile": jit}).fits()[0]
        for jit in (False, True)
    )
    same(plain, compiled, atol=1e-5)


@pytest.mark.parametrize("rate", [30.0, 1e30])
def test_divergence_fails_the_job_and_says_what_to_change(tmp_path, rate):
    data = blobs(60)
    dataset = arrays(tmp_path, x=data["x"], y=data["x"].sum(axis=1))
    training = {"epochs": 2, "optimizer": {"type": "sgd", "learning_rate": rate}}
    with pytest.raises(Failure, match=r"Lower training\.optimizer\.learning_rate") as raised:
        Job(dataset, [dense(1)], training=training).run(tmp_path)
    assert raised.value.code == "diverged"


def test_training_stops_once_the_validation_rows_are_solved(tmp_path):
    data = blobs(60, classes=2)
    data["x"] += 10 * data["y"][:, None]
    job = Job(arrays(tmp_path, **data), [dense(16, "relu"), dense(2, "softmax")])
    pack = job.pack()
    list(pack.train())
    (fit,), summed_losses = pack.fits, pack.epoch_sums[:, 2]
    assert summed_losses[-1] < 0.3 <= summed_losses[:-1].min()
    assert fit.best_epoch == fit.epochs_run < job.plan.spec.training.epochs
    assert not still_improving(job.plan, fit.best_epoch, fit.epochs_run)
