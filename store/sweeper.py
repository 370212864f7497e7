"""The upkeep that every API process runs."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

import structlog
from sqlalchemy import select

from store.database.connection import now
from store.database.tables import jobs
from store.files.garbage import collect
from store.store import Store

TIDY_SECONDS = 60

log = structlog.get_logger()


def sweeping(store: Store) -> AbstractContextManager[None]:
    """Sweep in the background. Each chore has a thread, so slow files delay no recovery."""
    return _repeating(
        (0.5, store.recovery.recover),
        (1, lambda: collect(store.database, store.files)),
        (TIDY_SECONDS, lambda: tidy(store)),
    )


def tidying_disk(store: Store) -> AbstractContextManager[None]:
    """The part of the sweep that a machine with no API process must do for itself."""
    return _repeating((TIDY_SECONDS, store.files.tidy))


@contextmanager
def _repeating(*chores: tuple[float, Callable[[], None]]) -> Iterator[None]:
    stopped = threading.Event()

    def repeat(seconds: float, chore: Callable[[], None]) -> None:
        while not stopped.is_set():
            try:
                chore()
            except Exception:
                log.exception("sweeping failed")
                stopped.wait(5)
            stopped.wait(seconds)

    threads = [threading.Thread(target=repeat, args=chore, daemon=True) for chore in chores]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stopped.set()
        deadline = time.monotonic() + 1
        for thread in threads:
            thread.join(max(0, deadline - time.monotonic()))


def tidy(store: Store) -> None:
    store.files.tidy()
    store.broker.prune()
    if store.settings.retention_days is not None:
        expired = jobs.c.finished_at < now - store.settings.retention_days * 24 * 3600
        with store.database.read() as db:
            rows = db.execute(select(jobs.c.owner, jobs.c.id).where(expired).limit(1000)).all()
        for owner, job_id in rows:
            store.queue.delete(owner, job_id)
