"""Seconds per fit of a search, beside KerasTuner and Optuna, and what a second worker adds."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from statistics import median

import numpy as np
import psutil

from benchmarks import workloads
from benchmarks.page import figure, publish, spread, table
from benchmarks.rivals import Peer
from benchmarks.running import CORES, ROUNDS, dither, finish, timed

FOLDS = 5
# Untimed studies, after which every worker has traced both the packs and the export.
WARMING = 2
# Candidates in Dither's study, and fits that KerasTuner and each Optuna process are timed on.
SIZES = {"table": (32, 2, 16), "mlp": (8, 2, 2), "cnn": (8, 2, 2)}


def stddevs(count):
    return np.geomspace(0.05, 0.8, count).round(3).tolist()


def study(client, workload, candidates):
    """Seconds from POST to the verdict, exports included, and the fits trained."""
    layers = workload.layers
    at = layers.index(workloads.NOISE)
    spec = replace(workload, layers=layers[:at] + layers[at + 1 :]).spec(client)
    site = f"{layers[at - 1]['type']}_1" if at else "input"
    search = {"sites": [site], "stddevs": stddevs(candidates - 1), "folds": FOLDS, "repeats": 1}
    seconds, job = timed(finish, client, spec | {"search": search})
    return seconds, job.result.study.fits


def one_fold(workload):
    """The workload with as many training rows as a fold leaves."""
    data = np.load(workload.file)
    rows = len(data["x_train"]) * (FOLDS - 1) // FOLDS
    x, y = (np.concatenate([data[f"{n}_train"][:rows], data[f"{n}_val"]]) for n in "xy")
    return replace(workload, file=workloads.saved(x, y, rows))


def compare(client, keras, torches, make):
    workload, (candidates, tuner_fits, optuna_fits) = make(), SIZES[make.__name__]
    fold, runs = one_fold(workload), []

    def optuna(peer):
        return peer.call("search", fold, stddevs=stddevs(optuna_fits))

    for _ in range(WARMING):
        study(client, workload, candidates)
    for _ in range(ROUNDS):
        seconds, fits = study(client, workload, candidates)
        tuner = keras.call("search", fold, stddevs=stddevs(tuner_fits))
        with ThreadPoolExecutor(len(torches)) as threads:
            together = max(threads.map(optuna, torches)) / len(torches)
        runs.append((seconds, seconds / fits, tuner, together))
    columns = list(zip(*runs, strict=True))
    ratios = [f"{figure(median(peer) / median(columns[1]))}×" for peer in columns[2:]]
    return [make.__name__, candidates, fits, *map(spread, columns), *ratios]


def beside_peers():
    with ExitStack() as stack:
        keras = stack.enter_context(Peer("tensorflow"))
        torches = [stack.enter_context(Peer("torch", core)) for core in CORES]
        service, client = stack.enter_context(dither())
        rows = [compare(client, keras, torches, make) for make in workloads.USUAL]
        children = psutil.Process(service.process.pid).children(recursive=True)
        memory = max(child.memory_info().rss for child in children)
    header = ["Workload", "Candidates", "Fits", "Dither, in all", "Dither", "KerasTuner", "Optuna"]
    return (
        table([*header, "Against KerasTuner", "Against Optuna"], rows)
        + f"\n\nAfterwards the largest worker held {memory / 2**20:,.0f} MB."
    )


def scaling():
    rows = []
    with dither(workers=1, threads=1) as (_, one), dither(workers=2, threads=1) as (_, two):
        for make, candidates in ((workloads.table, 32), (workloads.mlp, 4)):
            workload = make()
            runs = [
                [study(client, workload, candidates)[0] for client in (one, two)]
                for _ in range(WARMING + ROUNDS)
            ]
            columns = list(zip(*runs[WARMING:], strict=True))
            gain = f"{figure(median(columns[0]) / median(columns[1]))}×"
            rows.append([make.__name__, candidates, *map(spread, columns), gain])
    return table(["At one thread each", "Candidates", "One worker", "Two workers", "Gain"], rows)


if __name__ == "__main__":
    publish("studies", f"{beside_peers()}\n\n{scaling()}")
