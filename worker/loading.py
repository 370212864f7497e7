"""Loading what a process keeps for life."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def for_life() -> Iterator[None]:
    """Keep the collector away from everything made so far and in this block.

    Walking TensorFlow's objects takes a sixth of its import, and as long as a small job each time.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
