"""Networks with random weights, and what they predict, as training hands them to `export`."""

from dataclasses import dataclass

import keras
import numpy as np

from models.data.interface import CategoryInput, Examples, NumberInput, Scaling, Signature
from models.engine.export.exports import export
from models.engine.front import features
from models.engine.network import stock_layer, walk
from models.limits import Limits
from models.plan.graph import build_graph
from models.plan.types import Plan
from models.spec.layers import ModelSpec, NoiseLayer
from models.spec.noise import Placement

ARTIFACTS = ["model.keras", "saved_model.zip", "model.onnx", "signature.json"]
MIXED_TABLE = {
    "kind": "table",
    "shape": [3],
    "numbers": [
        NumberInput(name="length (cm)"),
        NumberInput(name="seen", type="datetime"),
        NumberInput(name="mass"),
    ],
    "categories": [
        CategoryInput(name="town", vocabulary=["Zürich", "東京", "", "[UNK]", "a\nb"]),
        CategoryInput(name="sex", vocabulary=["f", "m"]),
        CategoryInput(name="blank", vocabulary=[]),
    ],
}


@dataclass
class Trained:
    plan: Plan
    signature: Signature
    weights: dict
    sample: Examples
    expected: np.ndarray

    def export(self, folder, noise=()):
        noise = [Placement(**placement) for placement in noise]
        return export(
            self.plan, self.signature, self.weights, noise, self.sample, self.expected, folder
        )


def dense(units, activation=None, **more):
    return {"type": "dense", "units": units, "activation": activation, **more}


def trained(layers, *, head="softmax", seed=0, rows=16, **interface):
    rng = np.random.default_rng(seed)
    signature = _signature(rng, head, layers, interface)
    specs = ModelSpec.model_validate({"layers": layers}).layers
    nodes = build_graph(specs, signature.feature_shape, Limits())
    plan = Plan.model_construct(interface=signature, layers=nodes, head=head)
    sample = _sample(rng, signature, rows)
    weights = {}

    def apply(node, inputs):
        if isinstance(node.layer, NoiseLayer):
            return inputs[0]
        layer = stock_layer(node, seed, activation=False)
        if node.parameters:
            layer.build(inputs[0].shape)
            weights[node.name] = [w + rng.random(w.shape, "f") / 10 for w in layer.get_weights()]
            layer.set_weights(weights[node.name])
        return layer(inputs if len(inputs) > 1 else inputs[0])

    prepared = features(signature, signature.scaling, sample.numbers, sample.codes)
    logits = np.asarray(walk(plan, prepared, apply, lambda _, tensor: tensor), np.float64)
    if head == "linear":
        expected = logits * signature.scaling.target_spread + signature.scaling.target_center
    else:
        logits = np.c_[np.zeros(rows), logits] if head == "sigmoid" else logits
        expected = np.asarray(keras.ops.softmax(logits))
    return Trained(plan, signature, weights, sample, expected)


def _signature(rng, head, layers, interface):
    outputs = next(layer["units"] for layer in reversed(layers) if "units" in layer)
    targets = outputs if head == "linear" else 0
    center = rng.normal(0, 5, interface["shape"][-1])
    for index, column in enumerate(interface.get("numbers", [])):
        center[index] += 19_000 * (column.type == "datetime")
    return Signature(
        **{"kind": "arrays", **interface},
        task="regression" if targets else "classification",
        classes=None if targets else list(range(max(outputs, 2))),
        targets=[f"y{index}" for index in range(targets or 1)],
        loss="mse" if targets else "sparse_categorical_crossentropy",
        scaling=Scaling(
            fill=(center + 1).tolist(),
            center=center.tolist(),
            spread=rng.uniform(50, 200, len(center)).tolist(),
            target_center=rng.normal(0, 1000, targets).tolist(),
            target_spread=rng.uniform(1, 100, targets).tolist(),
        ),
    )


def _sample(rng, signature, rows):
    scaling = signature.scaling
    numbers = rng.normal(scaling.center, scaling.spread, (rows, *signature.shape))
    numbers[rng.random(numbers.shape) < 0.15] = np.nan
    widths = np.array([len(column.vocabulary) + 1 for column in signature.categories], np.int32)
    codes = np.arange(rows, dtype=np.int32)[:, None] % widths
    return Examples(numbers.astype(np.float32), codes, np.zeros(rows, int), np.arange(rows))
