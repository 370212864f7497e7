import keras
import numpy as np
import pytest
import tensorflow as tf

from models.engine.export.inputs import feed
from tests.models.engine.export.networks import MIXED_TABLE, dense, trained

LAYERS = [dense(4, "relu", name="h1"), dense(4, "relu", name="h2"), dense(3, "softmax", name="out")]


def load(network, folder, noise=()):
    assert network.export(folder, noise)[1] is None
    return keras.saving.load_model(folder / "model.keras")


def outline(model):
    """Each layer between the preparation and the output, with its activation or its strength."""
    return [
        (type(layer).__name__, config.get("activation", config.get("stddev")))
        for layer in model.layers[2:-1]
        if (config := layer.get_config())
    ]


def injected(model, name, inputs):
    """The output of layer `name` in training and at inference."""
    probe = keras.Model(model.input, model.get_layer(name).output)
    return [np.asarray(probe(inputs, training=training)) for training in (True, False)]


def test_activations_stay_in_their_layers_unless_noise_comes_first(tmp_path):
    noise = [
        {"at": "input", "stddev": 0.1},
        {"at": "h1", "stddev": 0.2},
        {"at": "h2.pre_activation", "stddev": 0.3},
        {"at": "output", "stddev": 0.4},
    ]

    model = load(trained(LAYERS, shape=[3]), tmp_path, noise)

    assert outline(model) == [
        ("GaussianNoise", 0.1),
        ("Dense", "relu"),
        ("GaussianNoise", 0.2),
        ("Dense", "linear"),
        ("GaussianNoise", 0.3),
        ("Activation", "relu"),
        ("Dense", "linear"),
        ("GaussianNoise", 0.4),
        ("Activation", "softmax"),
    ]


def test_a_model_without_noise_has_the_layers_of_its_spec(tmp_path):
    model = load(trained(LAYERS, shape=[3]), tmp_path)

    assert outline(model) == [("Dense", "relu"), ("Dense", "relu"), ("Dense", "softmax")]
    assert [layer.name for layer in model.layers] == [
        *("numbers", "input.preparation", "h1", "h2", "out", "probabilities")
    ]


@pytest.mark.parametrize(
    ("placement", "last", "relative", "deviation"),
    [
        ({"stddev": 5.0}, "input.noise_1.restore", False, 5.0),
        ({"kind": "uniform", "stddev": 0.5}, "input.noise_1", False, 0.5),
        ({"kind": "multiplicative", "stddev": 2.0}, "input.noise_1", True, 2.0),
        ({"kind": "dropout", "rate": 0.2}, "input.noise_1", True, 0.5),
    ],
)
def test_noise_keeps_its_deviation(tmp_path, placement, last, relative, deviation):
    network = trained(LAYERS, shape=[3], rows=5000)
    model = load(network, tmp_path, [{"at": "input", **placement}])

    noisy, clean = injected(model, last, network.sample.numbers)

    noise = noisy / clean - 1 if relative else noisy - clean
    assert noise.std() == pytest.approx(deviation, rel=0.05)


def test_input_noise_falls_only_on_the_numbers_of_a_table(tmp_path):
    network = trained(LAYERS, **MIXED_TABLE)
    model = load(network, tmp_path, [{"at": "input", "stddev": 0.5}])
    inputs = [tf.constant(rows) for rows in feed(network.signature, network.sample).values()]

    noisy, clean = injected(model, "input.features", inputs)

    assert np.flatnonzero((noisy != clean).any(axis=0)).tolist() == [0, 1, 2]


def test_the_model_can_be_trained_further(tmp_path):
    network = trained(LAYERS, shape=[3])
    model = load(network, tmp_path, [{"at": "input", "stddev": 0.01}])
    model.compile("sgd", "sparse_categorical_crossentropy", run_eagerly=True)
    rows = (network.sample.numbers, network.sample.targets)

    before = model.evaluate(*rows, verbose=0)
    model.fit(*rows, epochs=3, verbose=0)

    assert model.evaluate(*rows, verbose=0) < before


def test_users_keep_any_layer_name(tmp_path):
    names = ["numbers", "categories", "model", "subtract", "concatenate", "probabilities"]

    model = load(trained([dense(2, name=name) for name in names], **MIXED_TABLE), tmp_path)

    assert [layer.name for layer in model.layers if isinstance(layer, keras.layers.Dense)] == names
