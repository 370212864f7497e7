import random

import keras
import pytest

from models.engine.network import stock_layer
from models.errors import Invalid
from models.limits import Limits
from models.plan.graph import build_graph
from models.plan.types import Node
from models.spec.layers import ModelSpec

DENSE = {"type": "dense", "units": 4}
CONV = {"type": "conv2d", "filters": 2, "kernel_size": 3}


def graph(layers, shape=(8, 8, 1), **limits):
    specs = ModelSpec.model_validate({"layers": layers}).layers
    return build_graph(specs, list(shape), Limits(**limits))


def random_layer(rng, axes):
    def size(most):
        return rng.choice([rng.randint(1, most), [rng.randint(1, most) for _ in range(axes)]])

    def flags(*names):
        return {name: rng.random() < 0.5 for name in names}

    padding = rng.choice(["valid", "same"])
    recurrent = {"type": rng.choice(["lstm", "gru"]), "units": rng.randint(1, 4)}
    recurrent |= flags("use_bias", "return_sequences", "go_backwards")
    convolution = {"type": f"conv{axes}d", "filters": 3, "kernel_size": size(5)}
    convolution |= {"padding": rng.choice([padding, "causal"]) if axes == 1 else padding}
    pooling = f"{rng.choice(['max', 'average'])}_pooling{axes}d"
    return rng.choice(
        [
            {"type": "dense", "units": rng.randint(1, 5), **flags("use_bias")},
            {**convolution, "strides": size(3), **flags("use_bias")},
            {**convolution, "dilation_rate": size(3)},
            {"type": pooling, "pool_size": size(4), "padding": padding},
            {"type": pooling, "pool_size": size(4), "padding": padding, "strides": size(3)},
            {"type": f"global_{pooling}"},
            {"type": "flatten"},
            {"type": "reshape", "target_shape": [rng.randint(1, 4), -1]},
            {"type": "batch_normalization", **flags("center", "scale")},
            {"type": "layer_normalization", **flags("center", "scale")},
            {"type": "add", "inputs": ["input"] * 2},
            {"type": "concatenate", "inputs": ["input"] * 3, "axis": rng.choice([-2, -1, 1, 2])},
            recurrent,
            {"type": "bidirectional", "layer": recurrent, "merge_mode": "concat"},
            {"type": "bidirectional", "layer": recurrent, "merge_mode": "sum"},
        ]
    )


@pytest.mark.parametrize("seed", range(250))
def test_shapes_and_parameters_equal_those_of_keras(seed):
    rng = random.Random(seed)
    axes = rng.choice([1, 1, 2])
    shape = [rng.randint(1, 9) for _ in range(axes + 1)]
    layer = random_layer(rng, axes)
    (spec,) = ModelSpec.model_validate({"layers": [layer]}).layers
    unmeasured = Node(name="x", type=spec.type, inputs=[], shape=[], parameters=0, layer=spec)
    stock = stock_layer(unmeasured, 0, activation=True)
    source = keras.Input(shape)

    try:
        (node,) = graph([layer], shape)
        ours = (node.shape, node.parameters)
    except Invalid:
        ours = None
    try:
        output = stock([source] * len(spec.inputs) if spec.inputs else source)
        theirs = (list(output.shape[1:]), stock.count_params()) if all(output.shape[1:]) else None
    except ValueError:
        theirs = None

    assert ours == theirs, (layer, shape)


def test_unnamed_layers_are_numbered_within_their_type():
    noise = {"type": "gaussian_noise", "stddev": 0.1}

    nodes = graph([DENSE, noise, {**DENSE, "name": "dense_3"}, DENSE, DENSE])

    names = ["dense_1", "gaussian_noise_1", "dense_3", "dense_4", "dense_5"]
    assert [node.name for node in nodes] == [node.layer.name for node in nodes] == names
    assert [node.inputs for node in nodes] == [[name] for name in ["input", *names[:-1]]]


def join(kind, **more):
    return {"type": kind, "inputs": ["input", "conv2d_1"], **more}


@pytest.mark.parametrize(
    ("layers", "pointer", "hint"),
    [
        ([{**DENSE, "name": "output"}], "0/name", "noise site"),
        ([{**DENSE, "name": "a"}, {**DENSE, "name": "a"}], "1/name", "already named 'a'"),
        ([DENSE, {**DENSE, "inputs": ["dens_1"]}], "1/inputs/0", "Did you mean 'dense_1'?"),
        ([{**DENSE, "inputs": ["dense_2"]}, DENSE], "0/inputs/0", "does not come before"),
        ([DENSE, {**DENSE, "inputs": ["input"]}], "0", "No layer reads 'dense_1'"),
        ([DENSE, {**DENSE, "inputs": ["input", "dense_1"]}], "1/inputs", "add or concatenate"),
        ([{"type": "flatten"}, CONV], "1/type", "reshape"),
        ([{"type": "lstm", "units": 2}], "0/type", "target_shape [8, 8]"),
        ([CONV, {**CONV, "kernel_size": 7}], "1/kernel_size", "only [6, 6] across"),
        ([{**CONV, "dilation_rate": 10**9, "padding": "same"}], "0/kernel_size", "smaller"),
        ([{"type": "max_pooling2d", "pool_size": 9}], "0/pool_size", '"same"'),
        ([{**CONV, "strides": 2, "dilation_rate": 2}], "0/strides", "Set one of them to 1"),
        ([{"type": "add"}], "0/inputs", "at least two"),
        ([CONV, join("add")], "1/inputs", "[8, 8, 1] and [6, 6, 2]"),
        ([CONV, join("concatenate")], "1/inputs", "differ only along axis -1"),
        ([CONV, join("concatenate", axis=0)], "1/axis", "batch"),
        ([{"type": "reshape", "target_shape": [5, -1]}], "0/target_shape", "multiply to 64"),
        ([{"type": "reshape", "target_shape": [-1, -1]}], "0/target_shape", "only one"),
        ([{"type": "reshape", "target_shape": [0, -1]}], "0/target_shape", "at least 1"),
    ],
)
def test_a_mistake_points_at_its_field_and_says_what_would_work(layers, pointer, hint):
    with pytest.raises(Invalid) as raised:
        graph(layers)

    (problem,) = raised.value.problems
    assert problem.pointer == f"/model/layers/{pointer}"
    assert hint in problem.detail


@pytest.mark.parametrize("limit", ["max_layers", "max_parameters"])
def test_a_limit_is_named(limit):
    with pytest.raises(Invalid, match=f"DITHER_{limit.upper()}"):
        graph([DENSE] * 3, **{limit: 2})
