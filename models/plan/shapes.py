"""Each layer's output shape and parameter count, worked out without Keras."""

from math import ceil, prod

from models.errors import Invalid
from models.spec import layers as spec

Shape = list[int]
Convolution = spec.Conv1D | spec.Conv2D
Pooling = spec.Pooling1D | spec.Pooling2D

AXES = {1: "[steps, channels]", 2: "[height, width, channels]"}
# Padding costs memory and time, so a padded window may reach only this far past its input.
MOST_PADDING = 1024


def measure(layer: spec.Layer, inputs: list[Shape]) -> tuple[Shape, int]:
    """The output shape, without the batch axis, and how many weights Keras would count.

    Raises Invalid, with a pointer that is relative to the layer.
    """
    if isinstance(layer, spec.Add | spec.Concatenate):
        return _merge(layer, inputs), 0
    if len(inputs) > 1:
        raise Invalid.at(
            "/inputs",
            f"A {layer.type} layer reads one input, but {len(inputs)} are named. "
            "Join them first with an add or concatenate layer.",
        )
    return _transform(layer, inputs[0])


def _transform(layer: spec.Layer, shape: Shape) -> tuple[Shape, int]:
    channels = shape[-1]
    match layer:
        case spec.Dense():
            return [*shape[:-1], layer.units], (channels + layer.use_bias) * layer.units
        case spec.Conv1D() | spec.Conv2D():
            return _convolve(layer, shape)
        case spec.Pooling1D() | spec.Pooling2D():
            return _pool(layer, shape), 0
        case spec.GlobalPooling():
            _require_axes(layer, shape, _spatial_axes(layer))
            return [channels], 0
        case spec.Flatten():
            return [prod(shape)], 0
        case spec.Reshape():
            return _reshape(layer.target_shape, shape), 0
        case spec.BatchNormalization():
            return shape, channels * (2 + layer.center + layer.scale)
        case spec.LayerNormalization():
            return shape, channels * (layer.center + layer.scale)
        case spec.LSTM() | spec.GRU():
            return _recur(layer, shape)
        case spec.Bidirectional():
            return _recur_both_ways(layer, shape)
    return shape, 0


def _spatial_axes(layer: spec.BaseLayer) -> int:
    return 2 if layer.type.endswith("2d") else 1


def _require_axes(layer: spec.BaseLayer, shape: Shape, axes: int) -> None:
    if len(shape) == axes + 1:
        return
    if len(shape) <= axes:
        fitting = shape + [1] * (axes + 1 - len(shape))
    else:
        fitting = [*shape[:axes], prod(shape[axes:])]
    raise Invalid.at(
        "/type",
        f"A {layer.type} layer reads {AXES[axes]}, but its input has shape {shape}. "
        f"Put a reshape layer before it, such as one with target_shape {fitting}, "
        "or use flatten and dense layers instead.",
    )


def _per_axis(size: int | list[int], axes: int) -> list[int]:
    return size if isinstance(size, list) else [size] * axes


def _convolve(layer: Convolution, shape: Shape) -> tuple[Shape, int]:
    axes = _spatial_axes(layer)
    _require_axes(layer, shape, axes)
    kernel, strides, dilation = (
        _per_axis(size, axes) for size in (layer.kernel_size, layer.strides, layer.dilation_rate)
    )
    if max(strides) > 1 and max(dilation) > 1:
        raise Invalid.at(
            "/strides",
            f"strides of {layer.strides} cannot go with a dilation_rate of {layer.dilation_rate}. "
            "Set one of them to 1.",
        )
    window = [(size - 1) * gap + 1 for size, gap in zip(kernel, dilation, strict=True)]
    sizes = _slide(shape, window, strides, layer.padding, "kernel_size")
    return [*sizes, layer.filters], (prod(kernel) * shape[-1] + layer.use_bias) * layer.filters


def _pool(layer: Pooling, shape: Shape) -> Shape:
    axes = _spatial_axes(layer)
    _require_axes(layer, shape, axes)
    window = _per_axis(layer.pool_size, axes)
    strides = _per_axis(layer.strides or layer.pool_size, axes)
    return [*_slide(shape, window, strides, layer.padding, "pool_size"), shape[-1]]


def _slide(shape: Shape, window: Shape, strides: Shape, padding: str, field: str) -> Shape:
    """How many positions a window takes along each spatial axis."""
    padded = padding != "valid"
    axes = list(zip(shape[:-1], window, strides, strict=True))
    if any(span > size + MOST_PADDING * padded for size, span, _ in axes):
        raise Invalid.at(
            f"/{field}",
            f"The window spans {window}, but its input is only {shape[:-1]} across. "
            f"Use a smaller {field}" + ("." if padded else ', or "padding": "same".'),
        )
    return [ceil((size if padded else size - span + 1) / step) for size, span, step in axes]


def _reshape(target: Shape, shape: Shape) -> Shape:
    if 0 in target or target.count(-1) > 1:
        raise Invalid.at(
            "/target_shape",
            f"target_shape is {target}. Sizes must be at least 1, and only one may be -1.",
        )
    known = abs(prod(target))
    result = [prod(shape) // known if size == -1 else size for size in target]
    if prod(result) != prod(shape):
        raise Invalid.at(
            "/target_shape",
            f"target_shape {target} cannot hold an input of shape {shape}. "
            f"Its sizes must multiply to {prod(shape)}.",
        )
    return result


def _recur(layer: spec.LSTM | spec.GRU, shape: Shape) -> tuple[Shape, int]:
    _require_axes(layer, shape, 1)
    steps, channels = shape
    # Keras's GRU keeps one bias for the input and another for the state.
    gates, biases = (4, 1) if isinstance(layer, spec.LSTM) else (3, 2)
    parameters = gates * layer.units * (channels + layer.units + biases * layer.use_bias)
    return [steps, layer.units] if layer.return_sequences else [layer.units], parameters


def _recur_both_ways(layer: spec.Bidirectional, shape: Shape) -> tuple[Shape, int]:
    for field in ("name", "inputs"):
        if getattr(layer.layer, field) is not None:
            raise Invalid.at(
                f"/layer/{field}",
                f"A wrapped layer takes no {field}. Put it on the bidirectional layer instead.",
            )
    (*steps, units), parameters = _recur(layer.layer, shape)
    return [*steps, units * (2 if layer.merge_mode == "concat" else 1)], 2 * parameters


def _merge(layer: spec.Add | spec.Concatenate, inputs: list[Shape]) -> Shape:
    if len(inputs) < 2:
        raise Invalid.at(
            "/inputs",
            f"This {layer.type} layer has one input. Name at least two earlier layers in `inputs`.",
        )
    if isinstance(layer, spec.Concatenate):
        return _concatenate(layer.axis, inputs)
    if any(shape != inputs[0] for shape in inputs):
        raise Invalid.at(
            "/inputs",
            f"An add layer needs inputs of one shape, but they are {_listed(inputs)}. "
            "Give them the same units or filters, or use concatenate.",
        )
    return inputs[0]


def _concatenate(axis: int, inputs: list[Shape]) -> Shape:
    rank = len(inputs[0])
    if any(len(shape) != rank for shape in inputs):
        raise Invalid.at(
            "/inputs",
            f"A concatenate layer needs inputs with equally many axes, but they are "
            f"{_listed(inputs)}. Put a flatten or reshape layer before it.",
        )
    if not 1 <= abs(axis) <= rank:
        raise Invalid.at(
            "/axis",
            f"axis is {axis}, but the inputs have shapes {_listed(inputs)} and axis 0 is the "
            f"batch. Use -1 for the last axis, or count from 1 up to {rank}.",
        )
    index = axis - 1 if axis > 0 else rank + axis
    before, after = inputs[0][:index], inputs[0][index + 1 :]
    if any((shape[:index], shape[index + 1 :]) != (before, after) for shape in inputs):
        raise Invalid.at(
            "/inputs",
            f"A concatenate layer needs inputs that differ only along axis {axis}, but they are "
            f"{_listed(inputs)}. Make the other sizes equal, or flatten the inputs first.",
        )
    return [*before, sum(shape[index] for shape in inputs), *after]


def _listed(shapes: list[Shape]) -> str:
    return " and ".join(map(str, shapes))
