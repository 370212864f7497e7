"""An embedded service for a benchmark, and timing."""

import os
import tempfile
import time
from contextlib import contextmanager

from dither_client import Client
from store.settings import Settings
from tests.support.service import Service, until

CORES = sorted(os.sched_getaffinity(0))
ROUNDS = int(os.environ.get("BENCH_ROUNDS", 3))


@contextmanager
def dither(workers=None, threads=None):
    """A service whose workers have loaded TensorFlow, and its client. None means the default."""
    workers, threads = workers or len(CORES), threads or Settings().threads
    with (
        tempfile.TemporaryDirectory() as folder,
        Service(folder, workers=workers, threads=threads) as service,
        Client(service.url) as client,
    ):

        def ready():
            listed = service.http.get("/v1/workers").json()["data"]
            return sum(worker["status"] == "idle" for worker in listed) == workers

        until(ready)
        yield service, client


def timed(function, *arguments, **options):
    """Seconds, and the result."""
    began = time.perf_counter()
    result = function(*arguments, **options)
    return time.perf_counter() - began, result


def finish(client, spec):
    return client.wait(client.submit(spec), progress=False)
