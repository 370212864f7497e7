"""The one definition of each kind of noise. A strength of zero changes nothing."""

from math import sqrt

import numpy as np
from keras import ops

from models.engine.backend import Tensor
from models.spec.noise import Kind

GRADIENT_DECAY = 0.275


def perturb(
    values: Tensor,
    kind: Kind,
    strength: Tensor,
    draws: Tensor,
    *,
    relative: bool = False,
    leading: int | None = None,
) -> Tensor:
    """`values` with noise, given `draws` of its shape less any pack axis (see `draws.is_normal`).

    With `leading`, only that many entries of the last axis get noise.
    """
    if relative:
        own_axes = tuple(range(-len(draws.shape), 0))
        strength = strength * deviation(
            values if leading is None else values[..., :leading], own_axes
        )
    if leading is not None:
        strength = strength * (np.arange(values.shape[-1]) < leading).astype(np.float32)
    match kind:
        case "gaussian":
            return values + strength * draws
        case "uniform":
            return values + strength * ((draws - 0.5) * sqrt(12))
        case "multiplicative":
            return values * (1 + strength * draws)
        case "dropout":
            return values * (ops.cast(draws >= strength, "float32") / (1 - strength))
    raise ValueError(f"{kind} noise applies to labels only")


def deviation(values: Tensor, axes: tuple[int, ...]) -> Tensor:
    """The standard deviation over `axes`, with a finite gradient where all entries are equal."""
    centered = values - ops.mean(values, axes, keepdims=True)
    return ops.sqrt(ops.mean(ops.square(centered), axes, keepdims=True) + 1e-12)


def flip(labels: Tensor, classes: int, rate: Tensor, draws: Tensor) -> Tensor:
    """Replace each class index, with probability `rate`, by one of the others."""
    # A draw that falls below `rate` is uniform below it, so it can also choose the new class.
    share = ops.minimum(draws / ops.maximum(rate, 1e-12), 0.999999)
    others = (labels + 1 + ops.cast(share * (classes - 1), "int32")) % classes
    return ops.where(draws < rate, others, labels)


def smooth(one_hot: Tensor, rate: Tensor) -> Tensor:
    """Spread `rate` of each label's weight evenly over all classes."""
    return one_hot * (1 - rate) + rate / one_hot.shape[-1]
