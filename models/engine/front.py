"""The one definition of preparation: raw numbers and category codes in, features out.

Training calls it on arrays, and the exported models begin with it.
"""

from math import tau
from typing import Any

import numpy as np
from keras import ops

from models.data.interface import DATE_PERIODS, Floats, Interface, Scaling

Tensor = Any


def features(interface: Interface, scaling: Scaling, numbers: Tensor, codes: Tensor) -> Tensor:
    """[rows, *interface.shape] numbers and [rows, categories] codes → [rows, *feature_shape].

    Takes arrays, tensors or Keras's symbolic tensors. Without categories, `codes` is unread.
    """
    parts = _numbers(interface, scaling, numbers)
    if interface.categories:
        parts.append(_one_hot(interface, codes))
    return ops.concatenate(parts, axis=-1) if len(parts) > 1 else parts[0]


def _numbers(interface: Interface, scaling: Scaling, numbers: Tensor) -> list[Tensor]:
    numbers = ops.cast(numbers, "float32")
    filled = ops.where(ops.isnan(numbers), _floats(scaling.fill), numbers)
    scaled = ops.divide(ops.subtract(filled, _floats(scaling.center)), _floats(scaling.spread))
    dates = [index for index, column in enumerate(interface.numbers) if column.type == "datetime"]
    return [scaled, *_waves(filled, dates)] if dates else [scaled]


def _waves(numbers: Tensor, dates: list[int]) -> list[Tensor]:
    """The sines, then the cosines, of each date column at each period."""
    columns = np.repeat(np.array(dates, np.int32), len(DATE_PERIODS))
    periods = _floats([*DATE_PERIODS] * len(dates))
    days = ops.take(numbers, columns, axis=1)
    # Runtimes round the sine of a large angle differently, so whole periods are removed first.
    angles = (days - ops.floor(days / periods) * periods) * (tau / periods)
    return [ops.sin(angles), ops.cos(angles)]


def _one_hot(interface: Interface, codes: Tensor) -> Tensor:
    """Each feature asks whether one column has one code, so all columns take the same three ops."""
    widths = [len(column.vocabulary) + 1 for column in interface.categories]
    columns = np.repeat(np.arange(len(widths), dtype=np.int32), widths)
    wanted = np.concatenate([np.arange(width, dtype=np.int32) for width in widths])
    return ops.cast(ops.equal(ops.take(codes, columns, axis=1), wanted), "float32")


def _floats(values: list[float] | Tensor) -> Floats | Tensor:
    """A traced export passes its statistics as tensors, so that one trace serves many jobs."""
    return np.asarray(values, np.float32) if isinstance(values, list) else values
