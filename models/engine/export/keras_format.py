"""model.keras: stock layers only, with the spec's noise in place for further training."""

from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from models.data.interface import CategoryInput, Floats, Signature
from models.engine.export.inputs import CATEGORIES, NUMBERS, Feed, output_name, tokens
from models.engine.export.stock_noise import add_noise
from models.engine.export.trained import TrainedNetwork
from models.engine.front import features
from models.engine.network import Tensor


def write(network: TrainedNetwork, path: Path) -> None:
    signature = network.signature
    taken = {node.name for node in network.plan.layers}

    def free(name: str) -> str:
        return f"model.{name}" if name in taken else name

    def tap(site: str, tensor: Tensor) -> Tensor:
        return tensor if site == "input" else _add_placements(network, site, tensor)

    inputs = _inputs(signature, free(NUMBERS), free(CATEGORIES))
    output = network.call(_noisy_features(network, inputs), signature.scaling, tap)
    output = keras.layers.Identity(name=free(output_name(signature)))(output)
    model = keras.Model(inputs if signature.categories else inputs[0], output, name="model")
    model.save(path)


def run(path: Path, inputs: Feed) -> Floats:
    model = keras.saving.load_model(path, safe_mode=True)
    tensors = [tf.constant(rows) for rows in inputs.values()]
    return np.asarray(model(tensors if len(tensors) > 1 else tensors[0], training=False))


def _inputs(signature: Signature, numbers: str, categories: str) -> list[Tensor]:
    inputs = [keras.Input(signature.shape, dtype="float32", name=numbers)]
    if signature.categories:
        inputs.append(keras.Input([len(signature.categories)], dtype="string", name=categories))
    return inputs


def _noisy_features(network: TrainedNetwork, inputs: list[Tensor]) -> Tensor:
    """Input noise falls on a table's numbers, and leaves its date waves and codes alone."""
    signature = network.signature
    noisy = signature.numeric_features > 0 and any(p.at == "input" for p in network.noise)
    split = noisy and signature.feature_shape != signature.shape
    prepared = _preparation(signature, split=split)(inputs)
    if not split:
        return _add_placements(network, "input", prepared) if noisy else prepared
    numeric, rest = prepared
    parts = [_add_placements(network, "input", numeric), rest]
    return keras.layers.Concatenate(name="input.features")(parts)


def _preparation(signature: Signature, *, split: bool) -> keras.Model:
    """A model of its own, since Keras names its ops `add_1` and so on, as a user's layers are."""
    inputs = _inputs(signature, NUMBERS, CATEGORIES)
    codes = _look_up(signature, inputs[1]) if signature.categories else None
    prepared = features(signature, signature.scaling, inputs[0], codes)
    edge = signature.numeric_features
    outputs = [prepared[:, :edge], prepared[:, edge:]] if split else prepared
    return keras.Model(inputs, outputs, name="input.preparation")


def _look_up(signature: Signature, categories: Tensor) -> Tensor:
    codes = [
        _column_codes(column, categories[:, index : index + 1])
        for index, column in enumerate(signature.categories)
    ]
    return keras.ops.cast(keras.ops.concatenate(codes, axis=1), "int32")


def _column_codes(column: CategoryInput, values: Tensor) -> Tensor:
    if not column.vocabulary:
        return keras.ops.zeros_like(values, "int64")  # StringLookup refuses an empty one.
    unknown, *vocabulary = tokens(column)
    return keras.layers.StringLookup(vocabulary=vocabulary, oov_token=unknown)(values)


def _add_placements(network: TrainedNetwork, site: str, tensor: Tensor) -> Tensor:
    placements = [placement for placement in network.noise if placement.at == site]
    for number, placement in enumerate(placements, 1):
        tensor = add_noise(tensor, placement, f"{site}.noise_{number}")
    return tensor
