"""The Celery app. A message carries only a task's id, so losing or repeating one is harmless."""

import ssl
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple

import structlog

from store.settings import Settings

RUN_TASK = "dither.run_task"
QUEUES = {"auto": "dither.either", "cpu": "dither.cpu", "gpu": "dither.gpu"}
REST_SECONDS = 1.0

log = structlog.get_logger()


class Message(NamedTuple):
    task: int
    device: str


class Broker:
    def __init__(self, settings: Settings) -> None:
        self._url = settings.queue_url
        self.embedded = self._url.startswith("sqla+")
        self._lock = threading.Lock()
        self._connection: Any = None
        self._down_until = 0.0

    @cached_property
    def app(self) -> Any:
        # Imported here so that commands which never touch the queue start faster.
        from celery import Celery

        app = Celery("dither", set_as_current=False, fixups=[])
        app.conf.update(
            broker_read_url=self._url.removeprefix("sqla+"),
            broker_write_url=self._url.removeprefix("sqla+"),
            broker_connection_max_retries=None,
            broker_connection_retry_on_startup=True,
            broker_channel_error_retry=True,
            task_ignore_result=True,
            task_default_queue=QUEUES["auto"],
            worker_enable_remote_control=False,
            # No limit: a busy solo worker fetches nothing anyway. Under a limit, one failed
            # acknowledgement keeps its place for ever, and the worker never fetches again.
            worker_prefetch_multiplier=0,
            worker_hijack_root_logger=False,
            worker_redirect_stdouts=False,
        )
        if self._url.startswith("rediss:"):
            # Kombu's default is to trust any certificate.
            app.conf.broker_use_ssl = {"ssl_cert_reqs": ssl.CERT_REQUIRED}
        if self.embedded:
            app.conf.broker_transport = "store.queue.embedded:Transport"
        else:
            app.conf.broker_transport_options = {
                "socket_connect_timeout": 1,
                "socket_timeout": 2,
                "socket_keepalive": True,
                "max_retries": 0,
            }
        return app

    def publish(self, messages: Sequence[Message]) -> None:
        """Never raises, and never waits long: the sweeper sends again whatever is lost here."""
        if not messages or time.monotonic() < self._down_until:
            return
        try:
            with self._connected() as connection:
                for task, device in messages:
                    self.app.send_task(
                        RUN_TASK, [task], queue=QUEUES[device], connection=connection, retry=False
                    )
        except Exception as error:
            self._down_until = time.monotonic() + REST_SECONDS
            log.warning("the broker is unreachable", error=type(error).__name__)

    def check(self) -> None:
        """Raise unless the broker answers."""
        with self._connected() as connection:
            connection.default_channel.queue_declare(QUEUES["auto"])

    def prune(self) -> None:
        if self.embedded:
            with self._connected() as connection:
                connection.default_channel.prune()

    def close(self) -> None:
        if self._connection is not None:
            self._connection.collect()
            self._connection = None

    @contextmanager
    def _connected(self) -> Iterator[Any]:
        """This process's one connection for writing, made anew after any error."""
        if not self._lock.acquire(timeout=REST_SECONDS):
            raise TimeoutError("The broker is not answering.")
        try:
            if self._connection is None:
                self._connection = self.app.connection_for_write()
                self._connection.ensure_connection(max_retries=0)
            yield self._connection
        except Exception:
            self.close()
            raise
        finally:
            self._lock.release()
