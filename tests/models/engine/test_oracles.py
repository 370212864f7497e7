"""The loop against Keras's own training step, and against ridge regression."""

import keras
import numpy as np
import pytest
from sklearn.linear_model import Ridge

from tests.models.engine.harness import Job, arrays, blobs, dense

L = keras.layers
PENALTY = {"l1": 0.001, "l2": 0.01}
LAYERS = [
    dense(8, kernel_regularizer=PENALTY, use_bias=False),
    {"type": "batch_normalization", "momentum": 0.8},
    {"type": "activation", "activation": "tanh"},
]
EPOCHS, BATCH = 3, 16


def keras_twin(job, weights, last, optimizer, loss):
    model = keras.Sequential(
        [
            L.Input(job.plan.interface.feature_shape),
            L.Dense(8, kernel_regularizer=keras.regularizers.L1L2(**PENALTY), use_bias=False),
            L.BatchNormalization(momentum=0.8),
            L.Activation("tanh"),
            L.Dense(last["units"], last["activation"]),
        ]
    )
    model.set_weights(weights)
    settings = {key: value for key, value in optimizer.items() if key not in ("type", "schedule")}
    if "schedule" in optimizer:
        steps = EPOCHS * -(-job.plan.rows.train // BATCH)
        settings["learning_rate"] = keras.optimizers.schedules.CosineDecay(
            settings["learning_rate"], steps, alpha=optimizer["schedule"]["alpha"]
        )
    kind = type(keras.optimizers.get(optimizer["type"]))
    model.compile(kind(**settings), loss, run_eagerly=True)
    return model


CLASSES = (3, dense(3, "softmax"), "sparse_categorical_crossentropy")
COSINE = {"type": "cosine", "alpha": 0.1}


@pytest.mark.parametrize(
    ("optimizer", "problem", "class_weight"),
    [
        ({"type": "sgd", "clipvalue": 0.05}, (None, dense(1), "mse"), None),
        ({"type": "sgd", "momentum": 0.9, "nesterov": True, "clipnorm": 0.1}, CLASSES, None),
        ({"type": "rmsprop", "momentum": 0.5}, (None, dense(1), "huber"), None),
        ({"type": "adam", "global_clipnorm": 0.2}, CLASSES, {"0": 3.0, "2": 0.5}),
        (
            {"type": "adamw", "weight_decay": 0.5, "schedule": COSINE},
            (2, dense(1, "sigmoid"), "binary_crossentropy"),
            None,
        ),
    ],
)
def test_the_loop_matches_train_on_batch(tmp_path, optimizer, problem, class_weight):
    (classes, last, loss), optimizer = problem, {**optimizer, "learning_rate": 0.02}
    data = blobs(60, classes=classes or 3)
    if not classes:
        data["y"] = data["x"][:, 0] * 3 + np.sin(data["x"][:, 1])
    training = {
        "epochs": EPOCHS, "batch_size": BATCH, "early_stopping": None,
        "optimizer": optimizer, "loss": loss, "class_weight": class_weight,
    }  # fmt: skip
    job = Job(arrays(tmp_path, **data), [*LAYERS, last], training=training)
    pack, rows = job.pack(), job.rows()
    list(pack.train())
    assert len(rows) % BATCH, "the last batch must be a short one"

    twin = keras_twin(job, pack.initial_weights, last, optimizer, loss)
    weights = class_weight and {c: class_weight.get(str(c), 1.0) for c in range(classes)}
    for order in pack.timetable.order(range(EPOCHS)):
        summed_loss = sum(
            len(batch)
            * twin.train_on_batch(rows.features[batch], rows.targets[batch], class_weight=weights)
            for batch in np.split(order, range(BATCH, len(order), BATCH))
        )
    for ours, theirs in zip(pack.fits[0].weights, twin.get_weights(), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=2e-5)
    assert pack.epoch_sums[-1, 0] == pytest.approx(summed_loss, rel=1e-4)


def test_input_noise_on_a_linear_model_is_ridge_regression(tmp_path):
    generator, stddev = np.random.default_rng(0), 0.7
    x = generator.normal(size=(200, 4)) @ generator.normal(size=(4, 4))
    y = x @ [2, -1, 0.5, 3] + generator.normal(size=200)
    optimizer = {"type": "sgd", "learning_rate": 0.01, "schedule": {"type": "cosine"}}
    job = Job(
        arrays(tmp_path, x=x, y=y),
        [dense(1)],
        data={"split": {"validation": 0, "test": 0}, "scale": "none"},
        noise=[{"at": "input", "stddev": stddev}],
        training={"epochs": 4000, "batch_size": 200, "optimizer": optimizer},
    )
    slopes = job.fits()[0].weights[0][:, 0] * job.scaling.target_spread[0]
    ridge = Ridge(alpha=len(x) * stddev**2).fit(x, y).coef_
    np.testing.assert_allclose(slopes, ridge, atol=0.02)
    assert np.abs(ridge - Ridge(alpha=0).fit(x, y).coef_).max() > 0.3
