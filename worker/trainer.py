"""Running tasks one at a time, while a second thread keeps in touch with the database."""

import os
import threading
import time
from contextlib import suppress
from typing import NoReturn

import structlog
from cachetools import LRUCache, cached

from store.memory import private_bytes
from store.queue.leases import Lease, Report, Superseded
from store.records.workers import Identity
from store.store import Store
from worker.attempt import Attempt, Unreachable, reaching
from worker.engine import Engine
from worker.failures import as_failure

TICK_SECONDS = 0.2
HAND_BACK_SECONDS = 7.0
# A task that is over but does not pause for this long is stuck, and its process is replaced.
STUCK_SECONDS = 15.0
OUTAGE_SECONDS = 1.0
# What a write raises when the store is down, or its disk is full.
TROUBLE = (Unreachable, Exception)

log = structlog.get_logger()


class Trainer:
    def __init__(self, store: Store, identity: Identity) -> None:
        self.identity = identity
        self._store = store
        self._warm_bytes: int | None = None
        self._lease: Lease | None = None
        self._attempt: Attempt | None = None
        self._busy = threading.Lock()
        self._beating = threading.Lock()
        self._stopping = threading.Event()
        self._cut_off = False
        self._inputs = cached(LRUCache(4))(store.leases.inputs)

    def ready(self) -> None:
        """Ask for work. Called whenever the broker is connected."""
        self._warm_bytes = self._warm_bytes or private_bytes()
        with suppress(*TROUBLE):
            self._heartbeat()
        log.info(
            "worker ready", **self.identity.model_dump(exclude={"id"}), worker=self.identity.id
        )

    def run(self, engine: Engine, task: int) -> None:
        with (
            self._busy,
            structlog.contextvars.bound_contextvars(worker=self.identity.id, task=task),
        ):
            if self._stopping.is_set():
                return
            try:
                with reaching():
                    self._lease = self._store.leases.claim(task, self.identity.id)
                if self._lease is not None:
                    with structlog.contextvars.bound_contextvars(job_id=self._lease.job_id):
                        self._run(engine, self._lease)
            except Superseded:
                log.info("task let go", job_id=self._lease and self._lease.job_id)
            except TROUBLE as error:
                log.exception("task abandoned", job_id=self._lease and self._lease.job_id)
                known = isinstance(error, Unreachable)
                self._abandon(str(error) if known else "could not record how the task ended")
            finally:
                self._lease = self._attempt = None
            # TensorFlow never gives memory back.
            grown = private_bytes() - (self._warm_bytes or 0)
            if grown > self._store.settings.worker_growth_bytes:
                log.info("worker recycled", grown_bytes=grown)
                self._exit()

    def stop(self) -> NoReturn:
        """Let the task checkpoint and hand itself back, or do that for it, and exit."""
        self._stopping.set()
        asked = time.monotonic()
        while not self._busy.acquire(timeout=0.02):
            if attempt := self._attempt:
                attempt.stopping_since = asked
                if attempt.superseded_since or time.monotonic() - asked > HAND_BACK_SECONDS:
                    with suppress(Superseded, *TROUBLE):
                        attempt.hand_back()
                    break
        self._exit()

    def keep_in_touch(self) -> NoReturn:
        """Renew the lease, write progress and learn of cancelling, whatever the task is doing."""
        period = min(self._store.settings.lease_seconds / 4, 5)
        next_beat = 0.0
        while True:
            attempt = self._attempt
            try:
                if time.monotonic() >= next_beat:
                    self._heartbeat()
                    next_beat = time.monotonic() + period
                if attempt and not attempt.superseded_since:
                    attempt.flush()
            except Superseded:
                pass
            except TROUBLE:
                log.warning("the database cannot be written", worker=self.identity.id)
                time.sleep(1)
            over_since = attempt and attempt.superseded_since
            if over_since and time.monotonic() - over_since > STUCK_SECONDS:
                log.warning("a task would not stop", worker=self.identity.id)
                self._exit()
            time.sleep(min(TICK_SECONDS, period))

    def _run(self, engine: Engine, lease: Lease) -> None:
        started, store = time.monotonic(), self._store
        log.info("task started", attempt=lease.token, resuming=lease.checkpoint is not None)
        # Until there is scratch space, which a full disk denies, the attempt can only fail.
        attempt = Attempt(store, lease, store.files.scratch.root)
        try:
            with store.files.scratch() as scratch:
                self._attempt = attempt = Attempt(store, lease, scratch)
                with reaching():
                    plan, dataset = self._inputs(lease.job)
                    folder = store.files.local(dataset)
                outcome = engine.run(lease.work, plan, folder, attempt)
                attempt.publish(outcome)
        except Exception as error:
            failure = as_failure(error)
            attempt.fail(failure)
            log.warning("task failed", code=failure.code, exc_info=failure is not error)
        else:
            seconds = round(time.monotonic() - started, 3)
            log.info("task done", outcome=type(outcome).__name__, seconds=seconds)

    def _abandon(self, cause: str) -> None:
        """Give the task up. It counts as a loss only if the store works for everything else."""
        self._attempt, self._cut_off = None, True
        if self._store_answers():
            with suppress(*TROUBLE):
                self._store.recovery.worker_gone(self.identity.id, cause)
        else:
            self._sit_out_outage()
        self._cut_off = False
        with suppress(*TROUBLE):
            self._heartbeat()

    def _sit_out_outage(self) -> None:
        """Ask for no work meanwhile, or every queued job would be tried and lost in turn."""
        over = False
        while True:
            with suppress(Superseded, *TROUBLE):
                self._heartbeat()
                if self._lease is not None:
                    self._store.leases.hand_back(self._lease, Report())
            if over or self._stopping.wait(OUTAGE_SECONDS):
                return
            over = self._store_answers()

    def _store_answers(self) -> bool:
        try:
            self._store.database.check()
            self._store.files.check()
        except Exception as error:
            log.warning("waiting for the database and file store", error=type(error).__name__)
            return False
        return True

    def _heartbeat(self) -> None:
        with self._beating, reaching():
            ready = self._warm_bytes is not None and not (self._cut_off or self._stopping.is_set())
            self._store.leases.heartbeat(self.identity, ready=ready, lease=self._lease)

    def _exit(self) -> NoReturn:
        """Exit without unwinding: the main thread may be deep in TensorFlow or Celery."""
        try:
            self._beating.acquire(timeout=1)
            self._store.recovery.worker_gone(self.identity.id, "was stopped")
        finally:
            os._exit(0)
