"""The entry point of every task."""

from pathlib import Path

from cachetools import LRUCache, cached

from models.data.dataset import Dataset
from models.data.interface import Splits
from models.data.prepare.load import load
from models.engine import backend, plain
from models.engine.deliver import deliver
from models.engine.study import steps
from models.errors import Failure
from models.plan.types import Plan
from models.tasks import Host, Outcome, Work

CACHED_BYTES = 2**28


def run_task(work: Work, plan: Plan, dataset: Dataset, host: Host) -> Outcome:
    try:
        splits = _splits(plan, dataset)
        if plan.spec.search:
            return steps.run(work, plan, plan.spec.search, splits, host)
        trained = plain.train(plan, splits, plan.spec.noise, host)
        return deliver(plan, splits, trained, plan.spec.noise, host)
    except (MemoryError, backend.OutOfMemory) as error:
        raise Failure(
            "out_of_memory",
            "The worker ran out of memory. Lower training.batch_size, use a smaller model, "
            "or learn from fewer rows with data.split.train_rows.",
        ) from error


def _key(plan: Plan, dataset: Dataset) -> tuple[Path, str]:
    return dataset.folder, plan.spec.data.model_dump_json()


def _size(splits: Splits) -> int:
    """Bytes, with a floor that also bounds the number of entries."""
    arrays = (array for part in vars(splits).values() for array in vars(part).values())
    return max(CACHED_BYTES // 16, sum(array.nbytes for array in arrays))


@cached(LRUCache(CACHED_BYTES, getsizeof=_size), key=_key)
def _splits(plan: Plan, dataset: Dataset) -> Splits:
    """A study's many tasks read the same rows, so recent ones are kept."""
    return load(plan, dataset)
