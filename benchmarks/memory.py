"""The most memory that a worker holds over many jobs, no two with the same model.

`python -m benchmarks.memory 20` runs only 20 jobs.
"""

import random
import sys
import threading
from collections import defaultdict
from contextlib import suppress
from tempfile import TemporaryDirectory

import psutil

from benchmarks.page import publish, table
from store.settings import usable_cores
from tests.support.service import Service

JOBS = 300
SAMPLE_SECONDS = 0.05


def spec(number):
    """Dense, convolutional and recurrent models by turns. `number` sets a width of its own."""
    pick = random.Random(number).choice
    width, activation = pick([8, 16, 32]), pick(["relu", "tanh", "gelu"])
    dense = {"type": "dense", "units": 4 * width, "activation": activation}
    bodies = [
        [{"type": "flatten"}, dense],
        [{"type": "flatten"}, dense, {"type": "batch_normalization"}, dense],
        [{"type": "flatten"}, dense, {"type": "dropout", "rate": 0.2}],
        [
            {"type": "reshape", "target_shape": [8, 8, 1]},
            {"type": "conv2d", "filters": width, "kernel_size": 3, "activation": activation},
            {"type": "flatten"},
        ],
        [{"type": "flatten"}, dense, {"type": "layer_normalization"}],
        [
            {"type": "reshape", "target_shape": [8, 8]},
            {"type": pick(["lstm", "gru"]), "units": width},
        ],
    ]
    own = {"type": "dense", "name": "own", "units": 8 + number, "activation": activation}
    return {
        "data": {"dataset": "builtin:digits"},
        "model": {"layers": [*bodies[number % len(bodies)], own, {"type": "dense", "units": 10}]},
        "noise": [{"at": pick(["input", "own", "output"]), "stddev": 0.1}],
        "training": {"epochs": 2, "optimizer": {"type": pick(["adam", "sgd", "rmsprop"])}},
    }


def watch(service, peaks, done):
    """Keep each training process's largest resident size."""
    parent = psutil.Process(service.process.pid)
    while not done.wait(SAMPLE_SECONDS):
        for child in parent.children():
            with suppress(psutil.Error):
                if child.cmdline()[-1:] == ["worker"]:
                    peaks[child.pid] = max(peaks[child.pid], child.memory_info().rss)


def main(count):
    peaks, done, workers = defaultdict(int), threading.Event(), min(2, usable_cores())
    with TemporaryDirectory() as folder, Service(folder, workers=workers) as service:
        watcher = threading.Thread(target=watch, args=(service, peaks, done), daemon=True)
        watcher.start()
        for job in [service.submit(spec(number)) for number in range(count)]:
            job = service.wait(job)
            assert (job["status"], job["attempts"]) == ("succeeded", 1), job["error"]
        done.set()
        watcher.join()
        recycled = len(service.events("worker recycled"))
    rows = [
        ("The largest worker", f"{max(peaks.values()) / 1e9:.2f} GB", "under 2 GB"),
        ("Workers replaced for having grown", recycled, ""),
    ]
    publish(
        "memory",
        f"{count} jobs, each with a different dense, convolutional or recurrent model, ran on "
        f"{workers} workers at default settings. Resident memory, shared libraries included, was "
        f"read every {SAMPLE_SECONDS * 1000:g} ms.\n\n" + table(["", "Measured", "Target"], rows),
    )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else JOBS)
