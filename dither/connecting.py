"""Reaching a service: one that is running, or a temporary one."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from dither.exits import Mistake

if TYPE_CHECKING:
    from dither_client import Client

# Someone is watching, and a wrong URL is likelier than a restart. Waiting for a job lasts longer.
RETRY_SECONDS = 2


def connect(url: str | None, *, api_key: str | None = None) -> Client:
    from dither_client import Client

    return Client(url, api_key=api_key, retry_seconds=RETRY_SECONDS)


@contextmanager
def temporary(*, workers: int | None, device: object) -> Iterator[Client]:
    """A client of a service that lasts as long as this context, and can train on `device`."""
    from dither import serve
    from worker.devices import visible_gpus

    if device == "cpu":
        os.environ["CUDA_VISIBLE_DEVICES"] = "-1"
    elif device == "gpu" and not visible_gpus():
        raise Mistake("The job asks for a GPU, and this machine shows none. Try --device auto.")
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, _unwind)
    with serve.temporary(workers) as url, connect(url, api_key="") as client:
        yield client


def _unwind(number: int, _: object) -> None:
    raise SystemExit(128 + number)
