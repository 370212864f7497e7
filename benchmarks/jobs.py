"""A whole job, from POST to `succeeded`, and the time that a new service takes to start."""

import tempfile
import time
from dataclasses import replace
from statistics import median

from benchmarks import workloads
from benchmarks.page import figure, publish, spread, table
from benchmarks.rivals import Peer
from benchmarks.running import CORES, ROUNDS, dither, finish, timed
from dither_client import Client
from store.settings import Settings
from tests.support.service import Service


def beside_keras(client, keras, label, versions):
    """A row for the same job on each of `versions`, of which the first only warms both sides."""
    runs = []
    for workload in versions:
        seconds, job = timed(finish, client, workload.spec(client))
        training, export = job.result.train_seconds, job.result.export_seconds
        parts = training, export, seconds - training - export
        runs.append((seconds, *parts, keras.call("job", workload)))
    columns = list(zip(*runs[1:], strict=True))
    return [label, *map(spread, columns), f"{figure(median(columns[-1]) / median(columns[0]))}×"]


def warm():
    seen = workloads.table()
    new = [
        replace(seen, layers=[workloads.NOISE, *workloads.dense(65 + more, 32, 2)])
        for more in range(ROUNDS + 1)
    ]
    cases = {
        "table, architecture seen before": [seen] * (ROUNDS + 1),
        "table, new architecture": new,
        "mlp": [workloads.mlp()] * (ROUNDS + 1),
        "cnn": [workloads.cnn()] * (ROUNDS + 1),
    }
    with Peer("tensorflow") as keras, dither(workers=1) as (_, client):
        rows = [beside_keras(client, keras, *case) for case in cases.items()]
    return table(["Job", "Dither", "Training", "Export", "The rest", "Keras", "Ratio"], rows)


def cold():
    answers, finishes = [], []
    for _ in range(ROUNDS):
        began = time.perf_counter()
        with (
            tempfile.TemporaryDirectory() as folder,
            Service(folder, workers=len(CORES), threads=Settings().threads) as service,
            Client(service.url) as client,
        ):
            answers.append(time.perf_counter() - began)
            finish(client, {"data": {"dataset": "builtin:breast_cancer"}})
            finishes.append(time.perf_counter() - began)
    rows = [["Answers", spread(answers), "2 s"], ["Finishes a first job", spread(finishes), "10 s"]]
    return table(["`dither serve` in an empty folder", "After", "Target"], rows)


if __name__ == "__main__":
    publish("jobs", f"{warm()}\n\n{cold()}")
