"""Random numbers for training, keyed on (seed, site, step).

Drawing a normal number costs more than the arithmetic that a small network does with it. So a
step reads its draws as a run of consecutive entries of a fixed random table, from a position that
is a hash of its key. The compiled loop then holds no random state.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from models.data.interface import Floats
from models.engine import backend
from models.engine.backend import Tensor
from models.engine.slots import Slot
from models.seeds import derive
from models.spec.noise import Kind

POSITION_BITS = 22


def is_normal(kind: Kind) -> bool:
    """Whether the kind needs standard normal draws; the rest need uniform ones on [0, 1)."""
    return kind in ("gaussian", "multiplicative")


def sample(seed: int, shape: Sequence[int], *, normal: bool) -> Floats:
    generator = np.random.default_rng(seed)
    return (generator.standard_normal if normal else generator.random)(shape, dtype=np.float32)


def table(longest_run: int, *, normal: bool) -> Tensor:
    """A table long enough for a run from any position. A longer one starts the same."""
    return _table(2**POSITION_BITS + 2 ** max(20, longest_run.bit_length()), normal)


def positions(seed: int, slots: Sequence[Slot], steps: NDArray[np.int64]) -> NDArray[np.int32]:
    """Where each slot's run starts at each step: [steps, slots]."""
    keys = [derive(seed, "noise", slot.source, slot.kind, slot.turn) << 33 for slot in slots]
    # The SplitMix64 generator, evaluated at each key and step.
    bits = np.array(keys, np.uint64) + steps.astype(np.uint64)[:, None]
    bits = bits * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> 27)) * np.uint64(0x94D049BB133111EB)
    return (bits >> (64 - POSITION_BITS)).astype(np.int32)


@lru_cache(maxsize=3)
def _table(size: int, normal: bool) -> Tensor:
    return backend.constant(sample(derive(0, "table", normal), [size], normal=normal))
