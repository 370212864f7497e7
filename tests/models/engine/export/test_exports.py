import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from typing import get_args
from zipfile import ZipFile

import numpy as np
import pytest

from models.data.interface import Signature
from models.engine.export import onnx_format, saved_model_format
from models.engine.export.inputs import feed
from models.spec.layers import ActivationName, Layer
from tests.models.engine.export.networks import ARTIFACTS, MIXED_TABLE, dense, trained

ACTIVATIONS = get_args(ActivationName)


def layer(kind, **arguments):
    return {"type": kind, **arguments}


def branches(*layers, axis=-1):
    """The layers side by side on the input, so that none can hide a fault in another."""
    named = [{**one, "name": f"b{at}", "inputs": ["input"]} for at, one in enumerate(layers)]
    flat = [layer("flatten", name=f"f{at}", inputs=[f"b{at}"]) for at in range(len(layers))]
    join = layer("concatenate", inputs=[one["name"] for one in flat], axis=axis)
    return [*named, *flat, join, dense(3)]


def windows(axes):
    convolution = layer(f"conv{axes}d", filters=2, kernel_size=3, activation="relu")
    return [
        convolution,
        {**convolution, "strides": 2, "padding": "same", "use_bias": False},
        {**convolution, "dilation_rate": 2, "padding": "same"},
        {**convolution, "dilation_rate": 2, "padding": "causal" if axes == 1 else "valid"},
        *(
            pooling
            for kind in (f"max_pooling{axes}d", f"average_pooling{axes}d")
            for pooling in (
                layer(kind),
                layer(kind, pool_size=3, strides=2, padding="same"),
                layer(kind, pool_size=2, strides=4, padding="same"),
                layer(f"global_{kind}"),
            )
        ),
        layer("batch_normalization"),
        layer("layer_normalization"),
        dense(2, "softmax"),
    ]


NETWORKS = {
    "activations": ([4], branches(*(layer("activation", activation=a) for a in ACTIVATIONS))),
    "pictures": ([7, 8, 3], branches(*windows(2))),
    "sequences": ([7, 3], branches(*windows(1), axis=1)),
    "recurrent": (
        [5, 3],
        branches(
            layer("lstm", units=3),
            layer("gru", units=3, return_sequences=True, go_backwards=True, use_bias=False),
            layer("lstm", units=2, activation="gelu", recurrent_activation="hard_sigmoid"),
            layer("bidirectional", layer=layer("lstm", units=2, return_sequences=True)),
            layer("bidirectional", layer=layer("gru", units=2), merge_mode="mul"),
        ),
    ),
    "residual": (
        [6],
        [
            dense(6, "tanh", kernel_regularizer={"l2": 0.1}),
            layer("batch_normalization", center=False, scale=False),
            layer("layer_normalization", center=False, scale=False),
            layer("add", inputs=["input", "dense_1", "layer_normalization_1"]),
            layer("reshape", target_shape=[-1, 2]),
            layer("dropout", rate=0.5),
            layer("gaussian_noise", stddev=3.0),
            layer("gaussian_dropout", rate=0.5),
            layer("flatten"),
            dense(3),
            layer("activation", activation="softmax"),
        ],
    ),
}


def exported(network, folder, noise=()):
    folder.mkdir(exist_ok=True)
    paths, failure = network.export(folder, noise)
    assert failure is None
    assert paths == [folder / name for name in ARTIFACTS]
    assert set(folder.iterdir()) == set(paths)
    return folder


def test_the_networks_below_use_every_allowed_layer():
    allowed = {
        get_args(kind.model_fields["type"].annotation)[0] for kind in get_args(get_args(Layer)[0])
    }

    assert {one["type"] for _, layers in NETWORKS.values() for one in layers} == allowed


@pytest.mark.parametrize("name", NETWORKS)
def test_every_layer_and_activation_exports_in_every_format(name, tmp_path, capfd):
    shape, layers = NETWORKS[name]
    network = trained(layers, shape=shape)

    exported(network, tmp_path)

    found = onnx_format.run(tmp_path / "model.onnx", feed(network.signature, network.sample))
    np.testing.assert_allclose(found, network.expected, atol=1e-5)
    assert capfd.readouterr().out == ""


def test_a_mixed_table_agrees_across_formats_where_dither_cannot_be_imported(tmp_path):
    network = trained([dense(8, "gelu"), dense(3, "softmax")], **MIXED_TABLE)
    exported(network, tmp_path, [{"at": "input", "stddev": 2.0}])
    rows = {name: rows.tolist() for name, rows in feed(network.signature, network.sample).items()}
    rows["categories"][0] = ["never seen", "", "?"]
    assert network.sample.codes[0].tolist() == [0, 0, 0]

    reply = subprocess.check_output(
        [sys.executable, "-I", Path(__file__).with_name("without_dither.py")],
        input=json.dumps(rows).encode(),
        cwd=tmp_path,
    )

    found = json.loads(reply)
    assert list(found) == ARTIFACTS[:3]
    for probabilities in found.values():
        np.testing.assert_allclose(probabilities, network.expected, atol=1e-5)


def test_a_table_may_have_only_categories(tmp_path):
    table = {**MIXED_TABLE, "shape": [0], "numbers": []}

    exported(trained([dense(2)], head="linear", **table), tmp_path, [{"at": "input", "stddev": 1}])


def test_jobs_with_one_architecture_never_mix(tmp_path):
    networks = [
        trained([dense(4, "relu"), dense(2)], head="linear", seed=seed, **MIXED_TABLE)
        for seed in (1, 2)
    ]
    towns = networks[0].signature.categories[0]
    reordered = [towns.model_copy(update={"vocabulary": towns.vocabulary[::-1]})]
    table = {**MIXED_TABLE, "categories": reordered + MIXED_TABLE["categories"][1:]}
    networks.append(trained([dense(4, "relu"), dense(2)], head="linear", seed=1, **table))

    folders = [exported(network, tmp_path / str(at)) for at, network in enumerate(networks)]

    for network, folder in zip(networks, folders, strict=True):
        inputs = feed(network.signature, network.sample)
        for found in (
            onnx_format.run(folder / "model.onnx", inputs),
            saved_model_format.run(folder / "saved_model.zip", inputs),
        ):
            np.testing.assert_allclose(found, network.expected, rtol=1e-5)


def test_a_sigmoid_gives_two_probabilities_that_are_precise_near_zero(tmp_path):
    network = trained([dense(1, "sigmoid")], head="sigmoid", shape=[1], rows=2)
    network.weights["dense_1"] = [np.zeros((1, 1)), np.array([30.0])]
    network.expected = np.array([[np.exp(-30), 1]] * 2)
    inputs = feed(network.signature, network.sample)

    exported(network, tmp_path)

    for found in (
        onnx_format.run(tmp_path / "model.onnx", inputs),
        saved_model_format.run(tmp_path / "saved_model.zip", inputs),
    ):
        np.testing.assert_allclose(found, network.expected, rtol=1e-4)


@pytest.fixture(scope="module")
def small():
    return trained([dense(2, "softmax")], shape=[3])


def test_the_files_are_laid_out_for_their_readers(small, tmp_path):
    exported(small, tmp_path)

    with ZipFile(tmp_path / "saved_model.zip") as archive:
        assert {"1/saved_model.pb", "1/variables/variables.index"} < set(archive.namelist())
    written = (tmp_path / "signature.json").read_bytes()
    assert Signature.model_validate_json(written) == small.signature


@pytest.mark.parametrize("error", [0.01, np.nan])
def test_formats_that_disagree_with_the_network_are_left_out(small, tmp_path, error):
    paths, failure = replace(small, expected=small.expected + error).export(tmp_path)

    assert paths == list(tmp_path.iterdir()) == [tmp_path / "signature.json"]
    assert failure.code == "export_failed"
    assert all(f"{name} differed" in failure.detail for name in ARTIFACTS[:3])


def test_a_broken_file_is_named_and_the_rest_are_kept(small, tmp_path, monkeypatch):
    monkeypatch.setattr(onnx_format, "write", lambda _, path: path.write_bytes(b"broken"))

    paths, failure = small.export(tmp_path)

    assert {path.name for path in paths} == set(ARTIFACTS) - {"model.onnx"}
    assert set(tmp_path.iterdir()) == set(paths)
    assert failure.detail == "model.onnx could not be loaded and run, so it was left out."
