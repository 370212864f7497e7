"""The training engine, as a worker sees it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from models.plan.types import Plan
from models.tasks import Host, Outcome, Work


@dataclass(frozen=True)
class Engine:
    """`run` takes the folder of the job's dataset."""

    device: str
    run: Callable[[Work, Plan, Path, Host], Outcome]


def load_engine(threads: int) -> Engine:
    """Takes seconds, so it is called once the worker has announced itself."""
    from models.engine.backend import start

    device = start(threads)

    from models.data.dataset import Dataset
    from models.engine.run import run_task

    return Engine(device, lambda work, plan, data, host: run_task(work, plan, Dataset(data), host))
