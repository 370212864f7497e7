"""The model for a spec that gives none. It has no noise, so that a study's control is clean."""

from collections.abc import Sequence
from typing import Any

from models.data.interface import Interface
from models.spec.layers import ModelSpec

Layers = list[dict[str, Any]]

_TINY_TABLE_ROWS = 200
_SMALLEST_SIDE = 8


def default_model(interface: Interface, train_rows: int, loss: str | None) -> ModelSpec:
    shape = interface.feature_shape
    if len(shape) == 1:
        body = _dense([64, 32] if train_rows < _TINY_TABLE_ROWS else [128, 64])
    elif len(shape) > 3 or min(shape[: len(shape) - 1]) < _SMALLEST_SIDE:
        body = [{"type": "flatten", "name": "flatten"}, *_dense([128, 64])]
    elif len(shape) == 3:
        body = _convolutional("2d", min(shape[:2]), kernel_size=3, until=7)
    elif shape[0] == shape[1]:
        channel = {"type": "reshape", "name": "image", "target_shape": [*shape, 1]}
        body = [channel, *_convolutional("2d", shape[0], kernel_size=3, until=7)]
    else:
        body = _convolutional("1d", shape[0], kernel_size=5, until=15)
    return ModelSpec.model_validate({"layers": [*body, _last(interface, loss)]})


def _dense(widths: Sequence[int]) -> Layers:
    return [
        {"type": "dense", "name": f"h{number}", "units": units, "activation": "relu"}
        for number, units in enumerate(widths, start=1)
    ]


def _convolutional(rank: str, side: int, *, kernel_size: int, until: int) -> Layers:
    """Blocks that each halve `side` until it is small. Flattening keeps where things are."""
    blocks = max(1, (side // (until + 1)).bit_length())
    layers: Layers = []
    for number in range(1, blocks + 1):
        convolution = {
            "type": f"conv{rank}",
            "name": f"conv{number}",
            "filters": min(8 << number, 64),
            "kernel_size": kernel_size,
            "padding": "same",
            "activation": "relu",
        }
        layers += [convolution, {"type": f"max_pooling{rank}", "name": f"pool{number}"}]
    return [*layers, {"type": "flatten", "name": "flatten"}, *_dense([64])]


def _last(interface: Interface, loss: str | None) -> dict[str, Any]:
    layer = {"type": "dense", "name": "prediction", "units": interface.outputs}
    if interface.task == "regression":
        return layer
    if loss == "binary_crossentropy" and interface.outputs == 2:
        return layer | {"units": 1, "activation": "sigmoid"}
    return layer | {"activation": "softmax"}
