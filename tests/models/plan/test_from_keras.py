import copy
import json
import random

import keras
import numpy as np
import pytest
from keras import layers

from models.engine.network import stock_layer
from models.errors import Invalid
from models.limits import Limits
from models.plan.from_keras import from_keras
from models.plan.graph import build_graph


def sequential(*stack, shape=(6, 3)):
    return keras.Sequential([keras.Input(shape), *stack])


def config(model):
    return json.loads(model.to_json())


def placements(imported):
    return [(placement.at, placement.stddev) for placement in imported.noise]


def sequence_model():
    return sequential(
        layers.Conv1D(4, 2, padding="causal", dilation_rate=2, kernel_initializer="he_normal"),
        layers.BatchNormalization(momentum=0.9),
        layers.ReLU(max_value=6),
        layers.MaxPooling1D(2, strides=1),
        layers.AveragePooling1D(2, padding="same"),
        layers.GRU(3, return_sequences=True, go_backwards=True),
        layers.LayerNormalization(),
        layers.Bidirectional(layers.LSTM(2, return_sequences=True), merge_mode="sum"),
        layers.LeakyReLU(0.2),
        layers.GlobalAveragePooling1D(),
        layers.GaussianDropout(0.1),
        layers.Dense(3, kernel_regularizer=keras.regularizers.L1L2(0.1, 0.2)),
        layers.Softmax(),
    )


def branched_model():
    source = keras.Input((6, 6, 1))
    trunk = layers.Conv2D(2, (3, 2), activation="gelu", use_bias=False)(source)
    branch = layers.GaussianNoise(0.3, name="one_branch")(trunk)
    branch = layers.Dropout(0.5)(layers.ELU()(branch))
    joined = layers.Concatenate(axis=2)([layers.Add()([trunk, branch]) + trunk, trunk])
    flat = layers.Reshape((-1,))(layers.MaxPooling2D()(layers.GaussianNoise(0.1)(joined)))
    return keras.Model(source, layers.Dense(2, name="output")(flat))


@pytest.mark.parametrize("build", [sequence_model, branched_model])
def test_the_imported_model_computes_what_the_original_does(build):
    original = build()
    shape = list(original.input_shape[1:])

    nodes = build_graph(from_keras(config(original)).model.layers, shape, Limits())

    tensors = {"input": keras.Input(shape)}
    for node in nodes:
        inputs = [tensors[name] for name in node.inputs]
        layer = stock_layer(node, 0, activation=True)
        tensors[node.name] = layer(inputs if len(inputs) > 1 else inputs[0])
    rebuilt = keras.Model(tensors["input"], tensors[nodes[-1].name])
    rebuilt.set_weights(original.get_weights())
    rows = np.random.default_rng(0).normal(size=(4, *shape))
    np.testing.assert_allclose(rebuilt(rows), original(rows), atol=1e-6)


def test_training_arguments_carry_over():
    imported = from_keras(config(sequence_model()))

    convolution, normalization, *_, dense, _ = imported.model.layers
    assert (convolution.kernel_initializer, normalization.momentum) == ("he_normal", 0.9)
    assert dense.kernel_regularizer.model_dump() == {"l1": 0.1, "l2": 0.2}
    assert imported.warnings == []


def test_gaussian_noise_becomes_placements():
    model = sequential(
        layers.GaussianNoise(0.1),
        layers.Dense(4, "relu", name="h1"),
        layers.GaussianNoise(0.2),
        layers.Dense(4, name="h2"),
        layers.GaussianNoise(0.3),
        layers.Activation("relu"),
        layers.Dense(3),
        layers.GaussianNoise(0.4),
        layers.Softmax(),
    )

    imported = from_keras(model.to_json())

    sites = ["input", "h1", "h2.pre_activation", "output"]
    assert placements(imported) == list(zip(sites, [0.1, 0.2, 0.3, 0.4], strict=True))
    assert [layer.inputs for layer in imported.model.layers] == [None] * 5


def test_noise_on_one_branch_stays_a_layer():
    imported = from_keras(config(branched_model()))

    assert [one.name for one in imported.model.layers if one.type == "gaussian_noise"] == [
        "one_branch"
    ]
    assert [stddev for _, stddev in placements(imported)] == [0.1]


def test_what_changes_is_reported():
    model = sequential(layers.Dropout(0.1, seed=1), layers.Dense(2, name="output", dtype="float64"))
    model.compile(loss="mse")

    warnings = " ".join(from_keras(config(model)).warnings)

    assert all(word in warnings for word in ("seed", "float64", "now named 'output_2'", "loss"))


def test_keras_2_wiring_is_read():
    def layer(kind, name, *reads, **arguments):
        nodes = [[[read, 0, 0, {}] for read in reads]] if reads else []
        return {"class_name": kind, "config": {"name": name, **arguments}, "inbound_nodes": nodes}

    graph = [
        layer("InputLayer", "input_1", batch_input_shape=[None, 3]),
        layer("Dense", "a", "input_1", units=3, dtype="float32"),
        layer("LeakyReLU", "b", "a", alpha=0.20000000298023224),
        layer("Add", "c", "input_1", "b"),
    ]

    imported = from_keras(
        {"class_name": "Functional", "config": {"layers": graph, "output_layers": [["c", 0, 0]]}}
    )

    assert [one.inputs for one in imported.model.layers] == [None, None, ["input", "b"]]


class Dense(layers.Dense):
    """A user's own layer, with a stock layer's name."""


@pytest.mark.parametrize(
    ("layer", "field", "hint"),
    [
        (lambda: layers.Lambda(keras.ops.square, output_shape=(6, 3)), "class_name", "Lambda"),
        (lambda: layers.SimpleRNN(2), "class_name", "SimpleRNN"),
        (lambda: Dense(2), "class_name", "custom Dense"),
        (lambda: layers.Conv1D(3, 1, groups=3), "config/groups", "groups=3"),
        (lambda: layers.LSTM(2, dropout=0.2), "config/dropout", "dropout=0.2"),
        (lambda: layers.GRU(2, reset_after=False), "config/reset_after", "reset_after=false"),
        (lambda: layers.Dense(2, trainable=False), "config/trainable", "trainable=false"),
        (lambda: layers.Dense(2, "exponential"), "config/activation", "exponential"),
        (lambda: layers.Dense(2, kernel_constraint="max_norm"), "config/kernel_constraint", "Max"),
        (lambda: layers.Dense(2, bias_initializer="ones"), "config/bias_initializer", "ones"),
        (
            lambda: layers.Dense(2, kernel_initializer=keras.initializers.RandomNormal(0, 2)),
            "config/kernel_initializer",
            "stddev=2",
        ),
        (lambda: layers.BatchNormalization(axis=1), "config/axis", "axis=1"),
        (lambda: layers.Rescaling(0.5), "class_name", "data.scale"),
        (lambda: keras.Sequential([layers.Dense(2)]), "class_name", "directly in the model"),
        (lambda: layers.LeakyReLU(), "config", '"negative_slope": 0.2'),
        (lambda: layers.Bidirectional(layers.SimpleRNN(2)), "config/layer", "LSTM or GRU"),
        (
            lambda: layers.Bidirectional(
                layers.GRU(2), backward_layer=layers.GRU(3, go_backwards=True)
            ),
            "config/backward_layer",
            "backward_layer",
        ),
    ],
)
def test_what_cannot_be_honoured_is_named(layer, field, hint):
    with pytest.raises(Invalid) as raised:
        from_keras(config(sequential(layer())))

    (problem,) = raised.value.problems
    assert problem.pointer == f"/config/layers/1/{field}"
    assert hint in problem.detail


@pytest.mark.parametrize(
    ("outputs", "hint"),
    [
        (lambda x: (shared := layers.Dense(3))(shared(x)), "share weights"),
        (lambda x: layers.Dropout(0.5)(x, training=True), "`training`"),
        (lambda x: x + 1, "a constant"),
        (lambda x: [layers.Dense(1)(x), layers.Dense(1)(x)], "2 output"),
        (lambda x: layers.GaussianNoise(0.1)(layers.Softmax()(x)), "after the final softmax"),
    ],
)
def test_wiring_that_a_spec_cannot_express_is_refused(outputs, hint):
    source = keras.Input((3,))

    with pytest.raises(Invalid, match=hint):
        from_keras(config(keras.Model(source, outputs(source))))


def places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


@pytest.mark.parametrize("build", [sequence_model, branched_model])
def test_a_damaged_config_is_imported_or_invalid_and_never_a_crash(build):
    rng, document = random.Random(0), {"body": config(build())}
    junk = [None, True, -1, 1e300, 10**400, "", "input", "Dense", [], [[]], {}, {"config": 1}]
    refused = 0

    for parent, key in list(places(document)):
        kept = parent[key]
        for value in rng.sample(junk, 2):
            parent[key] = copy.deepcopy(value)
            try:
                from_keras(document["body"])
            except Invalid:
                refused += 1
        parent[key] = kept

    assert refused > 100
