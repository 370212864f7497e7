"""The forward and backward passes of a plan's network, as functions of its weights."""

from collections.abc import Callable, Sequence
from typing import Any

import keras
from keras import ops

from models.data.interface import Floats
from models.engine import backend, optimizers
from models.engine.backend import Tensor
from models.engine.network import stock_layer, walk
from models.engine.shaker import Shaker
from models.plan.types import Node, Plan
from models.spec.layers import Dense, NoiseLayer


class Passes:
    """Stock layers, called with weights that are held elsewhere.

    Weights are a flat list in the order of `variables`; batch statistics are among them. When
    `packed`, weights and results have the pack axis first, and rows are shared by all members.
    """

    def __init__(self, plan: Plan, seed: int, *, packed: bool = False) -> None:
        self.plan, self.packed = plan, packed
        self.layers: dict[str, keras.Layer] = {}
        shapes = {"input": (None, *plan.interface.feature_shape)}
        for node in plan.layers:
            shapes[node.name] = (None, *node.shape)
            if not isinstance(node.layer, NoiseLayer):
                layer = self.layers[node.name] = stock_layer(node, seed, activation=False)
                layer.build(_one_or_all([shapes[name] for name in node.inputs]))
        self._owners = [name for name, layer in self.layers.items() for _ in layer.weights]
        self.variables = [weight for layer in self.layers.values() for weight in layer.weights]
        self.trainable = [i for i, weight in enumerate(self.variables) if weight.trainable]
        self.statistics = [i for i, weight in enumerate(self.variables) if not weight.trainable]

    def initial_weights(self) -> list[Floats]:
        return [variable.numpy() for variable in self.variables]

    def by_layer(self, weights: Sequence[Tensor]) -> dict[str, list[Tensor]]:
        grouped: dict[str, list[Tensor]] = {name: [] for name in self.layers}
        for owner, weight in zip(self._owners, weights, strict=True):
            grouped[owner].append(weight)
        return grouped

    def forward(
        self,
        weights: Sequence[Tensor],
        features: Tensor,
        tap: Callable[[str, Tensor], Tensor] = lambda _, values: values,
        *,
        training: bool = False,
    ) -> tuple[Tensor, list[Tensor]]:
        """A logit per class or a scaled value per target, and the new batch statistics."""
        own, statistics = self.by_layer(weights), []

        def apply(node: Node, inputs: list[Tensor]) -> Tensor:
            if node.name not in self.layers:
                return inputs[0]
            if self.packed and isinstance(node.layer, Dense) and len(node.shape) == 1:
                return _packed_dense(inputs[0], *own[node.name])
            if self.packed:
                members = ops.shape(weights[0])[0]
                inputs = [ops.broadcast_to(x, (members, *ops.shape(x)[1:])) for x in inputs]
            layer = self.layers[node.name]
            values, updated = self._each(_caller(layer, training), own[node.name], inputs)
            statistics.extend(updated)
            return values

        logits = walk(self.plan, features[None] if self.packed else features, apply, tap)
        if self.plan.head == "sigmoid":
            logits = ops.pad(logits, [[0, 0]] * (1 + self.packed) + [[1, 0]])
        return logits, statistics

    def assess(
        self, weights: Sequence[Tensor], features: Tensor, targets: Tensor, spread: Tensor
    ) -> Tensor:
        """Without noise: [summed loss, summed hits or absolute errors in the targets' units]."""
        logits, _ = self.forward(weights, features)
        if classes := self.plan.interface.classes:
            losses, _ = backend.cross_entropy(ops.one_hot(targets, len(classes)), logits)
            return _sums(losses, backend.hits(targets, logits))
        errors = ops.mean(ops.abs(logits - targets) * spread, axis=-1)
        return _sums(self._regression_losses(targets, logits), errors)

    def learn(
        self,
        weights: Sequence[Tensor],
        batch: Sequence[Tensor],
        shaker: Shaker,
        share: Tensor,
        decay: Tensor,
    ) -> tuple[list[Tensor], list[Tensor], Tensor]:
        """Gradients, new batch statistics, and [summed loss, summed hits] for one batch.

        `batch` is features, targets and row weights; `share` is one over its number of rows.
        """
        features, targets, row_weights = batch
        classes, factor = self.plan.interface.classes, row_weights * share
        trainable = [weights[i] for i in self.trainable]
        with backend.recording(trainable) as tape:
            shaken = self._shake_kernels(weights, shaker)
            logits, statistics = self.forward(shaken, features, shaker.activations, training=True)
            penalties = [
                self._each(variable.regularizer, weight)
                for variable, weight in zip(self.variables, weights, strict=True)
                if variable.regularizer
            ]
            term = logits if classes else self._regression_losses(targets, logits)
        if classes:
            losses, slopes = backend.cross_entropy(shaker.labels(targets, len(classes)), logits)
            slopes, hits = slopes * ops.expand_dims(factor, 1), backend.hits(targets, logits)
        else:
            losses, slopes, hits = term, ops.broadcast_to(factor, ops.shape(term)), 0 * term
        gradients = tape.gradient(
            [term, *penalties], trainable, [slopes, *map(ops.ones_like, penalties)]
        )

        optimizer = self.plan.spec.training.optimizer
        if optimizers.clips(optimizer):
            gradients = self._each(lambda own: optimizers.clip(optimizer, own), gradients)
        losses = losses * row_weights
        if penalties:
            losses += ops.expand_dims(sum(penalties), -1)
        return shaker.parameters("gradients", gradients, decay), statistics, _sums(losses, hits)

    def _each(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return backend.each_member(function, *arguments) if self.packed else function(*arguments)

    def _shake_kernels(self, weights: Sequence[Tensor], shaker: Shaker) -> list[Tensor]:
        shaken = list(weights)
        for name, indices in self.by_layer(range(len(weights))).items():
            kernels = [i for i in indices if self.variables[i].name.endswith("kernel")]
            noisy = shaker.parameters(f"{name}.weights", [weights[i] for i in kernels])
            for index, kernel in zip(kernels, noisy, strict=True):
                shaken[index] = kernel
        return shaken

    def _regression_losses(self, targets: Tensor, outputs: Tensor) -> Tensor:
        targets = targets[None] if self.packed else targets
        return keras.losses.get(self.plan.spec.training.loss)(targets, outputs)


def _caller(layer: keras.Layer, training: bool) -> Callable[..., tuple[Tensor, list[Tensor]]]:
    def call(weights: list[Tensor], inputs: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
        with keras.StatelessScope(list(zip(layer.weights, weights, strict=True))) as scope:
            values = layer(_one_or_all(inputs), training=training)
        return values, [scope.get_current_value(weight) for weight in layer.non_trainable_weights]

    return call


def _packed_dense(inputs: Tensor, kernel: Tensor, bias: Tensor = None) -> Tensor:
    """Mapping the stock layer over members gives the same product, with several times the ops."""
    return inputs @ kernel if bias is None else inputs @ kernel + ops.expand_dims(bias, 1)


def _sums(*by_row: Tensor) -> Tensor:
    return ops.stack([ops.sum(values, axis=-1) for values in by_row], axis=-1)


def _one_or_all(inputs: list[Tensor]) -> Tensor:
    return inputs[0] if len(inputs) == 1 else inputs
