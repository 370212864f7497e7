"""A trained network as stock Keras layers, from its features to what the user is given.

Layers that Dither adds have a dot in their name, which a user's layer cannot have.
"""

from collections.abc import Callable
from typing import Any

import keras
from numpy.typing import NDArray

from models.data.interface import Scaling, Signature
from models.engine.export.stock_noise import add_gaussian_noise
from models.engine.network import Tensor, stock_layer, walk
from models.plan.types import Node, Plan
from models.spec.layers import Activation, AffineLayer, GaussianNoise, NoiseLayer
from models.spec.noise import Placement

Weights = dict[str, list[NDArray[Any]]]


class TrainedNetwork:
    """Holds the layers with their weights, to be called on symbolic or traced tensors."""

    def __init__(
        self, plan: Plan, signature: Signature, weights: Weights, noise: list[Placement]
    ) -> None:
        self.plan = plan
        self.signature = signature
        self.noise = noise
        self._whole = {node.name for node in plan.layers if self._keeps_activation(node)}
        self._layers = self._build(weights)

    @property
    def variables(self) -> list[keras.Variable]:
        return [variable for layer in self._layers.values() for variable in layer.weights]

    @property
    def layers(self) -> list[keras.Layer]:
        return list(self._layers.values())

    def call(
        self, features: Tensor, scaling: Scaling, tap: Callable[[str, Tensor], Tensor] | None
    ) -> Tensor:
        """Probabilities, or targets in their own units. Without `tap`, all noise is left out."""

        def apply(node: Node, inputs: list[Tensor]) -> Tensor:
            if isinstance(node.layer, NoiseLayer):
                return self._add_noise(node, inputs[0]) if tap else inputs[0]
            return self._layers[node.name](inputs if len(inputs) > 1 else inputs[0])

        logits = walk(self.plan, features, apply, tap or (lambda _, same: same), self._activate)
        return self._head(logits, scaling)

    def _keeps_activation(self, node: Node) -> bool:
        """Whether the layer applies its own activation, because nothing has to come before it."""
        before = {f"{node.name}.pre_activation"}
        if node is self.plan.layers[-1]:
            if getattr(node.layer, "activation", None) != "softmax":
                return False
            before |= {node.name, "output"}
        return isinstance(node.layer, AffineLayer) and not before & {p.at for p in self.noise}

    def _build(self, weights: Weights) -> dict[str, keras.Layer]:
        shapes = {"input": self.signature.feature_shape}
        shapes |= {node.name: node.shape for node in self.plan.layers}
        built = {}
        for node in self.plan.layers:
            if not isinstance(node.layer, NoiseLayer):
                built[node.name] = stock_layer(node, 0, activation=node.name in self._whole)
            if node.parameters:
                built[node.name].build((None, *shapes[node.inputs[0]]))
                built[node.name].set_weights(weights[node.name])
        return built

    def _add_noise(self, node: Node, tensor: Tensor) -> Tensor:
        if isinstance(node.layer, GaussianNoise):
            return add_gaussian_noise(tensor, node.layer.stddev, node.name)
        return stock_layer(node, 0, activation=True)(tensor)

    def _activate(self, node: Node, tensor: Tensor) -> Tensor:
        assert isinstance(node.layer, AffineLayer)
        if node.name in self._whole or node.layer.activation in (None, "linear"):
            return tensor
        name = f"{node.name}.activation"
        return keras.layers.Activation(node.layer.activation, name=name)(tensor)

    def _head(self, logits: Tensor, scaling: Scaling) -> Tensor:
        head, last = self.plan.head, self.plan.layers[-1]
        if last.name in self._whole:
            return logits
        if head == "linear":
            spread, center = scaling.target_spread, scaling.target_center
            return keras.layers.Rescaling(spread, center, name="output.units")(logits)
        if head == "sigmoid":
            # softmax([0, z]) is [1 - sigmoid(z), sigmoid(z)], with both precise near 0.
            zero = keras.layers.Rescaling(0.0, name="output.zero")(logits)
            logits = keras.layers.Concatenate(name="output.logits")([zero, logits])
        is_head = isinstance(last.layer, Activation) and last.layer.activation in (head, "linear")
        name = last.name if is_head else "output.activation"
        return keras.layers.Activation("softmax", name=name)(logits)
