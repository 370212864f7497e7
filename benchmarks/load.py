"""How quickly the API answers with a long history, busy workers and many waiting clients."""

import re
import socket
import subprocess
import time
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from pathlib import Path
from random import Random
from statistics import median, quantiles
from tempfile import TemporaryDirectory

import psutil
from sqlalchemy import func, insert, literal, select

from benchmarks.page import figure, publish, table
from store.database.connection import Database
from store.database.tables import jobs
from store.settings import Settings, usable_cores
from tests.support.programs import require
from tests.support.service import Service, until

JOBS = 100_000
WAITERS = 500
REQUESTS = 1000
KEY = "benchmark-" * 4
WINE = {"data": {"dataset": "builtin:wine"}}
ENDLESS = WINE | {"training": {"epochs": 1_000_000, "early_stopping": None, "batch_size": 1}}


def fill(service, count):
    """Train one job, and copy its whole record `count` times. Returns the copies' ids."""
    job = service.run(WINE)
    assert job["status"] == "succeeded", job["error"]
    numbers = select(literal(1).label("n")).cte(recursive=True, nesting=True)
    numbers = numbers.union_all(select(numbers.c.n + 1).where(numbers.c.n < count))
    kept = [column for column in jobs.c if column.name not in ("seq", "id")]
    copies = select(func.printf("job_%020x", numbers.c.n), *kept).join_from(
        numbers, jobs, jobs.c.id == job["id"]
    )
    database = Database(Settings(data_dir=service.data_dir).records_url)
    with database.write(durable=False) as db:
        db.execute(insert(jobs).from_select([jobs.c.id, *kept], copies))
    with database.read() as db:
        db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
    database.engine.dispose()
    return [f"job_{number:020x}" for number in range(1, count + 1)]


def latency(service, paths):
    """The median and 99th percentile in milliseconds, over one kept connection."""
    taken = []
    with closing(HTTPConnection(service.url.removeprefix("http://"))) as connection:
        for path in paths:
            started = time.perf_counter()
            connection.request("GET", path, headers={"Authorization": f"Bearer {KEY}"})
            reply = connection.getresponse()
            reply.read()
            taken.append(1000 * (time.perf_counter() - started))
            assert reply.status == 200, path
    return f"{figure(median(taken))} ms, {figure(quantiles(taken, n=100)[-1])} ms"


def polls_per_second(service, job_id):
    load = [require("wrk"), "-t1", "-c16", "-d5s", "-H", f"Authorization: Bearer {KEY}"]
    report = subprocess.check_output([*load, f"{service.url}/v1/jobs/{job_id}"], text=True)
    assert not re.search("Non-2xx|Socket errors", report), report
    return float(re.search(r"Requests/sec:\s*([\d.]+)", report)[1])


def memory(service):
    """Megabytes of the API process, and of the subprocess that it keeps for reading files."""
    api = psutil.Process(service.process.pid)
    assert "tensorflow" not in Path(f"/proc/{api.pid}/maps").read_text()
    return [process.memory_info().rss / 1e6 for process in (api, *api.children())]


def among_waiters(service, paths):
    """The latency of `paths` while clients wait for a job, and the seconds to wake them all."""
    job = service.submit(WINE | {"device": "gpu"})
    request = (
        f"GET /v1/jobs/{job['id']}?wait=60 HTTP/1.1\r\nHost: localhost\r\n"
        f"Authorization: Bearer {KEY}\r\nConnection: close\r\n\r\n"
    )
    address = ("127.0.0.1", service.http.base_url.port)
    with ExitStack() as stack:
        waiters = [stack.enter_context(socket.create_connection(address)) for _ in range(WAITERS)]
        for waiter in waiters:
            waiter.sendall(request.encode())
        time.sleep(1)
        measured = latency(service, paths)
        started = time.perf_counter()
        service.http.post(f"/v1/jobs/{job['id']}/cancel")
        for waiter in waiters:
            with waiter.makefile("rb") as reply:
                assert b'"cancelled"' in reply.read()
        return measured, time.perf_counter() - started


def main():
    workers, random = usable_cores(), Random(0)
    with TemporaryDirectory() as folder:
        with Service(folder, workers=1, bootstrap_key=KEY) as service:
            ids = fill(service, JOBS)
        polls = [f"/v1/jobs/{random.choice(ids)}" for _ in range(REQUESTS)]
        pages = [f"/v1/jobs?after={random.randrange(100, JOBS)}" for _ in range(REQUESTS)]

        with Service(folder, workers=0, bootstrap_key=KEY) as service:
            service.http.post("/v1/jobs/validate", json=WINE).raise_for_status()
            rate = polls_per_second(service, ids[0])
            api, *readers = memory(service)

        with Service(folder, workers=workers, bootstrap_key=KEY) as service:
            busy = [service.submit(ENDLESS) for _ in range(workers)]
            until(lambda: all(service.job(job)["progress"]["epoch"] for job in busy))
            poll, page = latency(service, polls), latency(service, pages)
            crowded, waking = among_waiters(service, polls)
            assert all(service.job(job)["status"] == "running" for job in busy)

    quick = "under 10 ms, 100 ms"
    rows = [
        ("Poll a job while every worker trains (median, p99)", poll, quick),
        ("List 20 jobs while every worker trains", page, quick),
        (f"Poll while {WAITERS} clients wait as well", crowded, quick),
        (f"Answer all {WAITERS} once their job ends", f"{figure(waking)} s", ""),
        ("Polls a second, with no worker", figure(rate), "at least 1,000"),
        ("Memory of the idle API, which has no TensorFlow", f"{api:.0f} MB", "under 250 MB"),
        ("Memory of its subprocess for reading files", f"{sum(readers):.0f} MB", ""),
    ]
    publish(
        "load",
        f"An embedded service with an API key, {workers} workers and {JOBS:,} copies of a finished "
        f"job on record. Each latency is over {REQUESTS:,} requests for random jobs or pages; the "
        "rate is from `wrk` with 16 connections on the same machine.\n\n"
        + table(["", "Measured", "Target"], rows),
    )


if __name__ == "__main__":
    main()
