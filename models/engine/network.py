"""From a plan's nodes to stock Keras layers, and the order in which layers and sites are met."""

from collections.abc import Callable
from typing import Any

import keras

from models.plan.types import Node, Plan
from models.seeds import derive
from models.spec.layers import (
    Activation,
    AffineLayer,
    BaseLayer,
    Bidirectional,
    KernelLayer,
    Penalty,
    Recurrent,
)

Tensor = Any


def stock_layer(node: Node, seed: int, *, activation: bool) -> keras.Layer:
    """The unbuilt Keras layer for `node`, whose initial weights depend on `seed` and its name.

    With `activation` false, a dense or convolutional layer leaves its activation out.
    """
    spec = node.layer
    if isinstance(spec, AffineLayer) and not activation:
        spec = spec.model_copy(update={"activation": None})
    return _stock(spec, node.name, derive(seed, "weights", node.name))


def walk(
    plan: Plan,
    features: Tensor,
    apply: Callable[[Node, list[Tensor]], Tensor],
    tap: Callable[[str, Tensor], Tensor],
    activate: Callable[[Node, Tensor], Tensor] | None = None,
) -> Tensor:
    """Run the network up to its logits, passing the tensor at each site through `tap`.

    `apply` runs a node. For a dense or convolutional one it stops before the activation, which
    `activate` then adds. The last node's activation is the plan's head, and is left to the caller.
    """
    activate = activate or _activate
    tensors = {"input": tap("input", features)}
    for node in plan.layers:
        last = node is plan.layers[-1]
        inputs = [tensors[name] for name in node.inputs]
        is_head = last and isinstance(node.layer, Activation) and _is_head(node.layer, plan)
        tensor = inputs[0] if is_head else apply(node, inputs)
        if isinstance(node.layer, AffineLayer):
            tensor = tap(f"{node.name}.pre_activation", tensor)
            tensor = tensor if last else activate(node, tensor)
        tensors[node.name] = tap(node.name, tensor)
    return tap("output", tensors[plan.layers[-1].name])


def _is_head(layer: Activation, plan: Plan) -> bool:
    return layer.activation in (plan.head, "linear")


def _activate(node: Node, tensor: Tensor) -> Tensor:
    assert isinstance(node.layer, AffineLayer)
    return keras.activations.get(node.layer.activation)(tensor)


def _stock(spec: BaseLayer, name: str, seed: int) -> keras.Layer:
    if isinstance(spec, Bidirectional):
        turned = spec.layer.model_copy(update={"go_backwards": not spec.layer.go_backwards})
        return keras.layers.Bidirectional(
            _stock(spec.layer, f"{name}_forward", derive(seed, "forward")),
            backward_layer=_stock(turned, f"{name}_backward", derive(seed, "backward")),
            merge_mode=spec.merge_mode,
            name=name,
        )
    arguments = {
        field: keras.regularizers.L1L2(value.l1, value.l2) if isinstance(value, Penalty) else value
        for field, value in spec
        if field not in BaseLayer.model_fields
    }
    if isinstance(spec, KernelLayer):
        arguments["kernel_initializer"] = _initializer(spec.kernel_initializer, seed)
    if isinstance(spec, Recurrent):
        arguments["recurrent_initializer"] = _initializer("orthogonal", derive(seed, "recurrent"))
    return getattr(keras.layers, type(spec).__name__)(name=name, **arguments)


def _initializer(name: str, seed: int) -> keras.Initializer:
    kind = type(keras.initializers.get(name))
    return kind() if name in ("zeros", "ones") else kind(seed=seed)
