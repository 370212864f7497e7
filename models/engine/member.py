"""One member of a pack: its forward pass and its gradients, as functions of its weights."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import prod

import keras
from keras import ops

from models.data.interface import Floats
from models.engine import backend, draws, noise, optimizers
from models.engine.backend import Tensor
from models.engine.network import stock_layer, walk
from models.engine.slots import Slot
from models.plan.types import Node, Plan
from models.spec.layers import NoiseLayer

Tap = Callable[[str, Tensor], Tensor]


@dataclass(frozen=True)
class Shaker:
    """One member's noise at one step. `tables` holds the uniform table, then the normal one."""

    slots: Sequence[Slot]
    strengths: Sequence[Tensor]
    positions: Sequence[Tensor]
    tables: Sequence[Tensor]
    numeric: int | None

    def at(self, site: str, values: Tensor, *, skip: int = 0, factor: Tensor = None) -> Tensor:
        """Add the site's noise. A site with several tensors gives each its own `skip`."""
        for slot, strength, position in self._slots(site):
            values = noise.perturb(
                values,
                slot.kind,
                strength if factor is None else strength * factor,
                self._draw(slot, position + skip if skip else position, values),
                relative=slot.relative,
                leading=self.numeric if slot.source == "input" else None,
            )
        return values

    def labels(self, labels: Tensor, classes: int) -> Tensor:
        """Class indices as a distribution over the classes."""
        for slot, rate, position in self._slots("labels"):
            if slot.kind == "flip":
                labels = noise.flip(labels, classes, rate, self._draw(slot, position, labels))
        one_hot = ops.one_hot(labels, classes)
        for slot, rate, _ in self._slots("labels"):
            if slot.kind == "smooth":
                one_hot = noise.smooth(one_hot, rate)
        return one_hot

    def _slots(self, site: str) -> list[tuple[Slot, Tensor, Tensor]]:
        every = zip(self.slots, self.strengths, self.positions, strict=True)
        return [entry for entry in every if entry[0].site == site]

    def _draw(self, slot: Slot, position: Tensor, like: Tensor) -> Tensor:
        return backend.window(self.tables[draws.is_normal(slot.kind)], position, like)


class Member:
    """A plan's stock layers, called with weights that are held elsewhere.

    Weights are a flat list in the order of `variables`; batch statistics are among them.
    """

    def __init__(self, plan: Plan, seed: int) -> None:
        self.plan = plan
        self.layers: dict[str, keras.Layer] = {}
        shapes = {"input": (None, *plan.interface.feature_shape)}
        for node in plan.layers:
            shapes[node.name] = (None, *node.shape)
            if not isinstance(node.layer, NoiseLayer):
                layer = self.layers[node.name] = stock_layer(node, seed, activation=False)
                layer.build(_one_or_all([shapes[name] for name in node.inputs]))
        self.owners = [name for name, layer in self.layers.items() for _ in layer.weights]
        self.variables = [weight for layer in self.layers.values() for weight in layer.weights]
        self.trainable = [i for i, weight in enumerate(self.variables) if weight.trainable]
        self.statistics = [i for i, weight in enumerate(self.variables) if not weight.trainable]

    def initial_weights(self) -> list[Floats]:
        return [variable.numpy() for variable in self.variables]

    def by_layer(self, weights: Sequence[Floats]) -> dict[str, list[Floats]]:
        grouped: dict[str, list[Floats]] = {name: [] for name in self.layers}
        for owner, weight in zip(self.owners, weights, strict=True):
            grouped[owner].append(weight)
        return grouped

    def forward(
        self,
        weights: Sequence[Tensor],
        features: Tensor,
        tap: Tap = lambda _, values: values,
        *,
        training: bool = False,
    ) -> tuple[Tensor, list[Tensor]]:
        """A logit per class or a scaled value per target, and the new batch statistics."""

        def apply(node: Node, inputs: list[Tensor]) -> Tensor:
            if node.name not in self.layers:
                return inputs[0]
            return self.layers[node.name](_one_or_all(inputs), training=training)

        state = list(zip(self.variables, weights, strict=True))
        with keras.StatelessScope(state_mapping=state) as scope:
            logits = walk(self.plan, features, apply, tap)
        if self.plan.head == "sigmoid":
            logits = ops.pad(logits, [[0, 0], [1, 0]])
        return logits, [scope.get_current_value(self.variables[i]) for i in self.statistics]

    def assess(
        self, weights: Sequence[Tensor], features: Tensor, targets: Tensor, spread: Tensor
    ) -> Tensor:
        """Without noise: [summed loss, summed hits or absolute errors in the targets' units]."""
        logits, _ = self.forward(weights, features)
        if classes := self.plan.interface.classes:
            losses = self._losses(ops.one_hot(targets, len(classes)), logits)
            return ops.stack([ops.sum(losses), _hits(targets, logits)])
        errors = ops.mean(ops.abs(logits - targets) * spread, axis=-1)
        return ops.stack([ops.sum(self._losses(targets, logits)), ops.sum(errors)])

    def learn(
        self,
        weights: Sequence[Tensor],
        batch: tuple[Tensor, Tensor, Tensor],
        shaker: Shaker,
        share: Tensor,
        decay: Tensor,
    ) -> tuple[list[Tensor], list[Tensor], Tensor]:
        """Gradients, new batch statistics, and [summed loss, summed hits] for one batch.

        `batch` is features, targets and row weights; `share` is one over its number of rows.
        """
        features, targets, row_weights = batch
        classes = self.plan.interface.classes
        wanted = shaker.labels(targets, len(classes)) if classes else targets
        trainable = [weights[i] for i in self.trainable]

        def objective() -> tuple[list[Tensor], list[Tensor], tuple[list[Tensor], Tensor]]:
            shaken = self._shake_kernels(weights, shaker)
            logits, statistics = self.forward(shaken, features, shaker.at, training=True)
            losses = self._losses(wanted, logits)
            penalties = [
                variable.regularizer(weight)
                for variable, weight in zip(self.variables, weights, strict=True)
                if variable.regularizer
            ]
            total = ops.sum(losses * row_weights)
            if penalties:
                total += sum(penalties) / share
            sums = ops.stack([total, _hits(targets, logits) if classes else 0.0])
            factors = [row_weights * share, *(None for _ in penalties)]
            return [losses, *penalties], factors, (statistics, sums)

        gradients, (statistics, sums) = backend.gradients(objective, trainable)
        gradients = optimizers.clip(self.plan.spec.training.optimizer, gradients)
        shaken, skip = [], 0
        for gradient, index in zip(gradients, self.trainable, strict=True):
            shaken.append(shaker.at("gradients", gradient, skip=skip, factor=decay))
            skip += prod(self.variables[index].shape)
        return shaken, statistics, sums

    def _shake_kernels(self, weights: Sequence[Tensor], shaker: Shaker) -> list[Tensor]:
        shaken, skips = [], dict.fromkeys(self.layers, 0)
        for owner, variable, weight in zip(self.owners, self.variables, weights, strict=True):
            if variable.name.endswith("kernel"):
                weight = shaker.at(f"{owner}.weights", weight, skip=skips[owner])
                skips[owner] += prod(variable.shape)
            shaken.append(weight)
        return shaken

    def _losses(self, wanted: Tensor, logits: Tensor) -> Tensor:
        if self.plan.interface.classes:
            return ops.categorical_crossentropy(wanted, logits, from_logits=True)
        return keras.losses.get(self.plan.spec.training.loss)(wanted, logits)


def _hits(labels: Tensor, logits: Tensor) -> Tensor:
    return ops.sum(ops.cast(ops.equal(ops.argmax(logits, axis=-1), labels), "float32"))


def _one_or_all(inputs: list[Tensor]) -> Tensor:
    return inputs[0] if len(inputs) == 1 else inputs
