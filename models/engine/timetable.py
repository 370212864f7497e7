"""What a stretch of training consists of: batches, rates and noise positions, as arrays.

An epoch is a cycle of *ticks*: its training steps, then its chunks of validation rows. Every entry
follows from the seed and the tick alone, so how a run is cut into stretches never changes it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.data.interface import Floats
from models.engine import draws, optimizers
from models.engine.noise import GRADIENT_DECAY
from models.engine.slots import Slot
from models.seeds import derive
from models.spec.training import Optimizer

Ints = NDArray[np.int32]
SHUFFLE_BLOCK_ROWS = 2**14


class Stretch(NamedTuple):
    """segments: a row per epoch touched: its steps [from, to) as rows of `steps`, its validation
        chunks [from, to), and its number if it ends in this stretch, else 0.
    order: those epochs' shuffled row numbers, end to end.
    steps: a row per step: its batch [from, to) in `order`, then each slot's position.
    factors: a row per step: two learning rates, one over the batch's size, the gradient decay.
    """

    segments: Ints
    order: Ints
    steps: Ints
    factors: Floats


@dataclass(frozen=True)
class Timetable:
    seed: int
    rows: int
    batch_size: int
    chunks: int
    epochs: int
    optimizer: Optimizer
    slots: Sequence[Slot]

    @cached_property
    def steps(self) -> int:
        return -(-self.rows // self.batch_size)

    @property
    def cycle(self) -> int:
        return self.steps + self.chunks

    @property
    def ticks(self) -> int:
        return self.epochs * self.cycle

    def order(self, epochs: range) -> Ints:
        """The shuffled row numbers of these epochs, from 0: [epochs, rows]."""
        per_block = max(1, SHUFFLE_BLOCK_ROWS // self.rows)
        first, skipped = divmod(epochs.start, per_block)
        blocks = range(first, epochs[-1] // per_block + 1)
        shuffled = [_shuffled(derive(self.seed, "order", b), self.rows, per_block) for b in blocks]
        return np.concatenate(shuffled)[skipped : skipped + len(epochs)]

    def stretch(self, start: int, stop: int) -> Stretch:
        """Ticks [start, stop)."""
        touched = range(start // self.cycle, (stop - 1) // self.cycle + 1)
        epochs = np.array(touched)
        bounds = np.clip(np.array([start, stop]) - epochs[:, None] * self.cycle, 0, self.cycle)
        step_bounds = np.minimum(bounds, self.steps) + epochs[:, None] * self.steps
        segments = np.column_stack(
            [
                step_bounds - step_bounds[0, 0],
                np.maximum(bounds - self.steps, 0),
                np.where(bounds[:, 1] == self.cycle, epochs + 1, 0),
            ]
        )
        steps = np.arange(step_bounds[0, 0], step_bounds[-1, 1])
        epoch, batch = np.divmod(steps, self.steps)
        size = np.minimum(self.batch_size, self.rows - batch * self.batch_size)
        begin = (epoch - touched.start) * self.rows + batch * self.batch_size
        positions = draws.positions(self.seed, self.slots, steps)
        rates = optimizers.rates(self.optimizer, steps, self.epochs * self.steps)
        return Stretch(
            segments.astype(np.int32),
            self.order(touched).ravel(),
            np.column_stack([begin, begin + size, positions]).astype(np.int32),
            np.column_stack([rates, 1 / size, (1.0 + steps) ** -GRADIENT_DECAY]).astype(np.float32),
        )


@lru_cache(maxsize=8)
def _shuffled(seed: int, rows: int, epochs: int) -> Ints:
    in_order = np.tile(np.arange(rows, dtype=np.int32), (epochs, 1))
    return np.random.default_rng(seed).permuted(in_order, axis=1)
