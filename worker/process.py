"""The life of one training process: announce, warm up, then serve Celery's queues."""

import json
import os
import select
import signal
import socket
import sys
import tempfile
import threading
from collections.abc import Callable
from typing import Any

import structlog
from celery.worker.consumer import Consumer

from store.logs import configure_logs
from store.queue.broker import QUEUES, RUN_TASK
from store.records.workers import Identity
from store.settings import Settings
from store.store import Store
from worker.engine import Engine
from worker.loading import for_life
from worker.trainer import Trainer

log = structlog.get_logger()


class PromptConsumer(Consumer):  # type: ignore[misc]
    """Celery's own pause between tries to reach the broker grows to 30 seconds."""

    def ensure_connected(self, connection: Any) -> Any:
        def warn(error: Exception, _: float) -> None:
            log.warning("the broker is unreachable", error=type(error).__name__)

        return connection.ensure_connection(
            warn, interval_start=0.25, interval_step=0.25, interval_max=2
        )


def main(load_engine: Callable[[int], Engine]) -> None:
    order = json.loads(sys.stdin.readline())
    settings = Settings(**order["settings"])
    configure_logs(settings.log_level, sys.stdout)
    store = Store(settings)
    identity = Identity(
        id=order["id"],
        host=socket.gethostname(),
        pid=os.getpid(),
        device="gpu" if order["gpu"] else "cpu",
        gpu=order["gpu"],
        threads=settings.threads,
    )
    trainer = Trainer(store, identity)
    _when_told_to_stop(trainer.stop)
    threading.Thread(target=trainer.keep_in_touch, daemon=True).start()

    with for_life():
        engine = load_engine(settings.threads)
    if identity.device == "gpu" and engine.device != "gpu":
        log.warning(
            "TensorFlow cannot use this GPU. Install the `gpu` extra; "
            "DITHER_LOG_LEVEL=debug shows TensorFlow's reason",
            gpu=identity.gpu,
        )
        trainer.identity = identity.model_copy(update={"device": "cpu", "gpu": None})

    # TensorFlow removes its temporary files only at an ordinary exit, which no worker makes.
    with store.files.scratch() as folder:
        tempfile.tempdir = str(folder)
        _consume(store.broker.app, trainer, engine)


def _consume(app: Any, trainer: Trainer, engine: Engine) -> None:
    identity = trainer.identity
    app.set_current()

    def run_task(task: int) -> None:
        trainer.run(engine, task)

    app.task(run_task, name=RUN_TASK, shared=False)
    app.WorkController(
        hostname=f"{identity.id}@{identity.host}",
        pool_cls="solo",
        consumer_cls=PromptConsumer,
        concurrency=1,
        queues=[QUEUES[identity.device], QUEUES["auto"]],
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
        ready_callback=lambda _: trainer.ready(),
    ).start()


def _when_told_to_stop(stop: Callable[[], None]) -> None:
    """Call `stop` in a thread on SIGTERM, or when the pool closes standard input or dies.

    A signal handler would have to wait for the main thread to come out of TensorFlow.
    """
    signals, wakeup = os.pipe()
    os.set_blocking(wakeup, False)
    signal.set_wakeup_fd(wakeup)
    signal.signal(signal.SIGTERM, lambda *_: None)

    def wait() -> None:
        select.select([signals, sys.stdin], [], [])
        stop()

    threading.Thread(target=wait, daemon=True).start()
