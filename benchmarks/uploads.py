"""How quickly a large table is ready and trained on, and how quickly a model answers."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
import psutil

from benchmarks.page import publish, spread, table
from tests.support.service import Service

MB = 10**6
ROWS = 1_000_000
LARGE_COPIES = 10
JSON = {"Content-Type": "application/json"}


def customers(rows):
    """About 100 bytes a row: an id, a date, eight measures with gaps, categories and a label."""
    random = np.random.default_rng(0)
    measures = (random.normal(size=(8, rows)) * 100).round(4)
    risk = measures[0] - measures[1] + random.normal(size=rows) * 50
    measures[2:][random.random((6, rows)) < 0.02] = np.nan
    frame = pl.DataFrame(
        {
            "id": np.arange(rows),
            "joined": np.datetime64("2015-01-01") + random.integers(3650, size=rows),
            **{f"measure_{n}": column for n, column in enumerate(measures)},
            "region": random.choice(["north", "south", "east", "west"], rows),
            "plan": random.choice(["free", "basic", "pro"], rows),
            "outcome": np.where(risk > 0, "left", "stayed"),
        }
    )
    return frame.fill_nan(None)


def timed(call):
    start = time.perf_counter()
    result = call()
    return time.perf_counter() - start, result


@contextmanager
def peak_memory(service):
    """The most that the API process, and the largest of its helpers, have held."""
    root = psutil.Process(service.process.pid)
    api = next(
        process
        for process in [root, *root.children(recursive=True)]
        if any(c.status == "LISTEN" for c in process.net_connections())
    )
    peaks, done = {"api": 0, "parser": 0}, threading.Event()

    def watch():
        while not done.wait(0.05):
            with suppress(psutil.NoSuchProcess):
                helpers = [child.memory_info().rss for child in api.children(recursive=True)]
                peaks["api"] = max(peaks["api"], api.memory_info().rss)
                peaks["parser"] = max([peaks["parser"], *helpers])

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peaks
    finally:
        done.set()
        watcher.join()


def upload(service, path, rows):
    """Seconds until the file is a dataset. It is then deleted, so that a repeat is read anew."""
    with path.open("rb") as file:
        blocks = iter(partial(file.read, 1 << 20), b"")
        seconds, dataset = timed(lambda: service.upload(path.name, blocks))
    assert dataset["rows"] == rows
    service.http.delete(f"/v1/datasets/{dataset['id']}").raise_for_status()
    return seconds


def uploads(folder, frame):
    path = folder / "customers.csv"
    frame.write_csv(path)
    size = path.stat().st_size
    with Service(folder / "uploads", workers=0) as service:
        small = [upload(service, path, ROWS) for _ in range(3)]
        with path.open("ab") as file:
            for copy in range(1, LARGE_COPIES):
                frame.with_columns(pl.col("id") + copy * ROWS).write_csv(file, include_header=False)
        large_size = path.stat().st_size
        with peak_memory(service) as peaks:
            large = upload(service, path, ROWS * LARGE_COPIES)
    path.unlink()
    growth, large_name = large / np.median(small), f"{large_size / MB:,.0f} MB CSV"
    return [
        [f"{size / MB:,.0f} MB CSV, from first byte to ready", spread(small), "under 5 s"],
        [
            f"{large_name}, from first byte to ready",
            f"{spread([large])}, {growth:.1f}× as long",
            f"at most {large_size / size:.1f}×",
        ],
        [f"{large_name}, the API's peak memory", f"{peaks['api'] / MB:,.0f} MB", "under 500 MB"],
        [f"{large_name}, the parser's peak memory", f"{peaks['parser'] / MB:,.0f} MB", ""],
    ]


def predictions(service, job, frame, rows, repeats):
    inputs = json.loads(frame.head(rows).drop("id", "outcome").write_json())
    post = partial(
        service.http.post,
        f"/v1/jobs/{job['id']}/predict",
        content=json.dumps({"inputs": inputs}),
        headers=JSON,
    )
    assert len(post().raise_for_status().json()["predictions"]) == rows
    return spread([timed(lambda: post().raise_for_status())[0] for _ in range(repeats)])


def model(folder, frame):
    with Service(folder / "model") as service:
        dataset = service.upload("customers.csv", frame.write_csv().encode())
        spec = {"data": {"dataset": dataset["id"], "target": "outcome"}, "training": {"epochs": 2}}
        planning, job = timed(lambda: service.submit(spec))
        training, job = timed(lambda: service.wait(job))
        assert job["status"] == "succeeded", job["error"]
        accuracy = job["result"]["metrics"]["test"]["accuracy"]
        return [
            ["A million rows, checked and accepted as a job", spread([planning]), ""],
            [
                "The same job, 2 epochs and exports",
                f"{spread([training])}, test accuracy {accuracy:.2f}",
                "trains",
            ],
            ["Predicting one row", predictions(service, job, frame, 1, 500), "under 5 ms"],
            ["Predicting 10,000 rows", predictions(service, job, frame, 10_000, 9), "under 0.5 s"],
        ]


def main():
    frame = customers(ROWS)
    with TemporaryDirectory() as scratch:
        rows = uploads(Path(scratch), frame) + model(Path(scratch), frame)
    method = (
        "A table of 13 columns (an id, a date, eight measures with gaps, two categories and a "
        "label) goes to an embedded service over HTTP, and the default model is trained on it. "
        "Times are the client's: the median, then the range. Rows to predict are JSON objects."
    )
    publish("uploads", f"{method}\n\n{table(['Measure', 'Measured', 'Target'], rows)}")


if __name__ == "__main__":
    main()
