"""One loop that watches jobs for all the clients waiting on them."""

import asyncio
from collections.abc import Callable, Mapping

import structlog

from store.records.jobs import Revision

Waiter = asyncio.Future[None]
Condition = Callable[[Revision], bool]

INTERVAL_SECONDS = 0.015

log = structlog.get_logger()


class Watcher:
    """`read` gives the revision of each job that still exists, in one query."""

    def __init__(self, read: Callable[[list[str]], Mapping[str, Revision]]) -> None:
        self.closed = False
        self._read = read
        self._waiters: dict[Waiter, tuple[str, Condition]] = {}
        self._wanted = asyncio.Event()

    async def until(self, job_id: str, ready: Condition, seconds: float) -> None:
        """Wait until the job is `ready` or gone, the time is up, or the API stops."""
        if self.closed:
            return
        waiter: Waiter = asyncio.get_running_loop().create_future()
        self._waiters[waiter] = job_id, ready
        self._wanted.set()
        try:
            await asyncio.wait([waiter], timeout=seconds)
        finally:
            del self._waiters[waiter]
            if not self._waiters:
                self._wanted.clear()

    def close(self) -> None:
        """Release every waiter, so that none holds up a shutdown."""
        self.closed = True
        for waiter in self._waiters:
            if not waiter.done():
                waiter.set_result(None)

    async def run(self) -> None:
        while await self._wanted.wait():
            try:
                await self._look()
            except Exception:
                log.exception("watching jobs failed")
                await asyncio.sleep(1)
            await asyncio.sleep(INTERVAL_SECONDS)

    async def _look(self) -> None:
        waiters = list(self._waiters.items())
        revisions = await asyncio.to_thread(self._read, list({job for _, (job, _) in waiters}))
        for waiter, (job_id, ready) in waiters:
            revision = revisions.get(job_id)
            if not waiter.done() and (revision is None or ready(revision)):
                waiter.set_result(None)
