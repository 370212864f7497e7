"""The statistics that fill and scale numbers, fitted on the given rows alone."""

import numpy as np
from numpy.typing import NDArray

from models.data.interface import Examples, Scaling
from models.data.prepare.reading import BLOCK_CELLS, Array
from models.plan.types import Plan
from models.spec.data import Scale

Doubles = NDArray[np.float64]

# Below this, dividing by a spread overflows float32.
_SMALLEST_SPREAD = 1e-37
_MEDIAN_PIXELS = 100_000


def fit_scaling(plan: Plan, examples: Examples) -> Scaling:
    """Statistics for each feature or channel, which is the last axis."""
    numbers, scale = examples.numbers, plan.spec.data.scale
    if scale == "auto" and numbers.dtype == np.uint8:
        fill, center, spread = _pixels(numbers, plan.interface.pixel_max)
    else:
        fill, center, spread = _channels(numbers, scale)
    target_center: Array = np.empty(0)
    target_spread: Doubles = np.empty(0)
    if plan.interface.task == "regression":
        targets = examples.targets.T
        target_center = targets.mean(axis=1)
        target_spread = _usable(targets.std(axis=1), np.ptp(targets, axis=1))
    return Scaling(
        fill=fill.tolist(),
        center=center.tolist(),
        spread=spread.tolist(),
        target_center=target_center.tolist(),
        target_spread=target_spread.tolist(),
    )


def _pixels(numbers: Array, pixel_max: int | None) -> Doubles:
    """[fill, center, spread] that bring bytes to 0–1."""
    if pixel_max is None:
        # Flags and small counts saved as bytes would all but vanish if divided by 255.
        top = int(numbers.max())
        pixel_max = 255 if top > 127 else max(top, 1)
    sample = numbers[:: max(1, numbers.size // numbers.shape[-1] // _MEDIAN_PIXELS)]
    fill, center, spread = _channels(sample, "none")
    return np.stack([fill, center, spread * pixel_max])


def _channels(numbers: Array, scale: Scale) -> Doubles:
    """[fill, center, spread], a few channels at a time."""
    if numbers.shape[-1] == 0:
        return np.empty((3, 0))
    channels = numbers.reshape(-1, numbers.shape[-1]).T
    step = max(1, BLOCK_CELLS // channels.shape[1])
    starts = range(0, len(channels), step)
    return np.hstack([_statistics(channels[start : start + step], scale) for start in starts])


def _statistics(channels: Array, scale: Scale) -> Doubles:
    values = channels.astype(np.float32, order="C")
    values.sort(axis=1)
    gaps = np.isnan(values)
    fill = _median(values, values.shape[1] - gaps.sum(axis=1))
    if scale == "none":
        return np.stack([fill, np.zeros_like(fill), np.ones_like(fill)])
    np.copyto(values, fill[:, None], where=gaps)
    low = values.min(axis=1).astype(np.float64)
    width = values.max(axis=1) - low
    if scale == "range":
        return np.stack([fill, low, _usable(width, width)])
    # Summing in float32 would lose the spread of a column that lies far from zero.
    mean = values.mean(axis=1, dtype=np.float64)
    return np.stack([fill, mean, _usable(values.std(axis=1, dtype=np.float64), width)])


def _median(ordered: Array, present: Array) -> Doubles:
    """The median of each row's first `present` values, or 0 if there are none."""
    middle = np.stack([(present - 1) // 2, present // 2], axis=1)
    median: Doubles = np.take_along_axis(ordered, middle, axis=1).mean(axis=1, dtype=np.float64)
    return np.where(present > 0, median, 0.0)


def _usable(spread: Array, width: Array) -> Doubles:
    return np.where((width > 0) & (spread > _SMALLEST_SPREAD), spread, 1.0)
