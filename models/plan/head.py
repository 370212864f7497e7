"""Whether the last layer and the loss fit the target."""

from collections.abc import Sequence

from models.data.interface import Interface
from models.plan.findings import Findings
from models.plan.types import Head, Node
from models.spec.layers import (
    Activation,
    AffineLayer,
    Bidirectional,
    Dense,
    Flatten,
    KernelLayer,
    NoiseLayer,
    Recurrent,
    Reshape,
)
from models.spec.training import Loss
from models.wording import counted, listed

SQUASHING = ("softmax", "sigmoid")

# The first of each is the default.
LOSSES: dict[Head, tuple[Loss, ...]] = {
    "softmax": ("sparse_categorical_crossentropy", "categorical_crossentropy"),
    "sigmoid": ("binary_crossentropy",),
    "linear": ("mse", "mean_squared_error", "mae", "mean_absolute_error", "huber"),
}


def activation_of(node: Node) -> str | None:
    """The activation that a node ends with, unless it is linear."""
    layer = node.layer.layer if isinstance(node.layer, Bidirectional) else node.layer
    if isinstance(layer, AffineLayer | Activation | Recurrent) and layer.activation != "linear":
        return layer.activation
    return None


def choose_head(nodes: Sequence[Node], interface: Interface, findings: Findings) -> Head:
    """The head that the network has or, if it fits none, the one it most likely aimed at."""
    last = nodes[-1]
    head: Head = "softmax"
    if interface.task == "regression":
        head = "linear"
    elif interface.outputs == 2 and last.shape == [1]:
        head = "sigmoid"
    pointer = f"/model/layers/{len(nodes) - 1}"
    advice = _advice(interface)

    if not any(isinstance(node.layer, KernelLayer | Bidirectional) for node in nodes):
        findings.refuse("/model/layers", f"No layer has weights to learn. {advice}")
    elif len(last.shape) > 1:
        findings.refuse(
            pointer,
            f"The last layer gives the shape {tuple(last.shape)} for each row, not a flat list. "
            f"Put a flatten or global pooling layer before the last dense one. {advice}",
        )
    elif last.shape != [1 if head == "sigmoid" else interface.outputs]:
        field = "/units" if isinstance(last.layer, Dense) else ""
        gives = counted(last.shape[0], "value")
        findings.refuse(pointer + field, f"The last layer gives {gives}. {advice}")

    activation = activation_of(last)
    if activation and isinstance(last.layer, Recurrent | Bidirectional):
        findings.refuse(pointer, f"A recurrent layer's {activation} bounds its output. {advice}")
    elif activation not in (None, head):
        fault = f"The last activation is {activation!r}."
        if activation == "softmax" and last.shape == [1]:
            fault = "A softmax over one unit always gives 1."
        findings.refuse(f"{pointer}/activation", f"{fault} {advice}")
    _check_earlier_activation(nodes, advice, findings)
    return head


def choose_loss(loss: Loss | None, heads: Sequence[Head], findings: Findings) -> Loss:
    """`heads` are those that the network may have."""
    allowed = [name for head in heads for name in LOSSES[head]]
    if loss and loss not in allowed:
        fitted = {
            "softmax": "classification with a unit per class",
            "sigmoid": "classification with one sigmoid unit",
            "linear": "regression",
        }[heads[0]]
        findings.refuse(
            "/training/loss",
            f"{loss!r} does not suit {fitted}. Leave the loss out, or choose from "
            f"{listed(allowed)}.",
        )
    return loss or allowed[0]


def _advice(interface: Interface) -> str:
    outputs = interface.outputs
    if interface.classes is None:
        return (
            f"For regression on {counted(outputs, 'target')}, end with a dense layer of "
            f"{counted(outputs, 'unit')} and no activation: targets are standardised for training."
        )
    advice = f"For {outputs:,} classes, end with a dense layer of {outputs:,} units and softmax"
    if outputs == 2:
        return f"{advice}, or of 1 unit and sigmoid."
    if all(isinstance(label, int | float) for label in interface.classes):
        return f"{advice}. To predict a quantity instead, set data.task to 'regression'."
    return f"{advice}."


def _check_earlier_activation(nodes: Sequence[Node], advice: str, findings: Findings) -> None:
    """The last node must give logits, so no final activation may hide just before it."""
    by_name = {node.name: node for node in nodes}
    tail = [nodes[-1]]
    while not isinstance(tail[-1].layer, KernelLayer | Bidirectional):
        source = by_name.get(tail[-1].inputs[0])
        if source is None or len(tail[-1].inputs) > 1:
            return
        activation = activation_of(source)
        unchanged = all(isinstance(node.layer, NoiseLayer | Flatten | Reshape) for node in tail)
        if activation in SQUASHING or (activation and unchanged):
            fix = advice
            if isinstance(tail[-1].layer, NoiseLayer) and activation in SQUASHING:
                fix = "For noise just before that activation, use a placement at 'output'."
            findings.refuse(
                f"/model/layers/{nodes.index(tail[-1])}",
                f"{tail[-1].name!r} comes after the final {activation} of {source.name!r}. {fix}",
            )
            return
        tail.append(source)
