"""A job long enough to interrupt, and ways to tell how it went on."""

import io
from zipfile import ZipFile

import h5py

from tests.support.service import FINAL, until

# Batch statistics, Adam's moments, noise and the best epoch are all state that must carry over.
SPEC = {
    "data": {"dataset": "builtin:digits"},
    "model": {
        "layers": [
            {"type": "flatten"},
            {"type": "dense", "name": "h1", "units": 32, "activation": "relu"},
            {"type": "batch_normalization"},
            {"type": "dropout", "rate": 0.1},
            {"type": "dense", "units": 10, "activation": "softmax"},
        ]
    },
    "noise": [{"at": "input", "stddev": 0.2}, {"at": "h1", "stddev": 0.1}],
    "training": {"epochs": 100, "batch_size": 8, "early_stopping": {"patience": 100}},
}


def outcome(service, job):
    """The weights, bit for bit, with the history and metrics."""
    assert job["status"] == "succeeded", job["error"]
    weights = {}

    def keep(name, entry):
        if isinstance(entry, h5py.Dataset):
            weights[name] = entry[()].tobytes()

    with ZipFile(io.BytesIO(service.artifact(job, "model.keras"))) as archive:
        h5py.File(io.BytesIO(archive.read("model.weights.h5"))).visititems(keep)
    assert weights
    live = service.http.get(f"/v1/jobs/{job['id']}/metrics").json()["data"]
    return weights, service.artifact(job, "history.csv"), live, job["result"]["metrics"]


def checkpointed(service, job):
    """Wait for an epoch that a checkpoint has surely reached, as a later one has been reported."""

    def after(epoch):
        reached = service.job(job)["progress"]["epoch"] or 0
        return reached > epoch and reached

    epoch = until(lambda: after(10))
    until(lambda: after(epoch))
    return epoch


def resumed(service, job, epoch):
    """The job in its final state, having never gone back before `epoch`."""

    def finished():
        now = service.job(job)
        assert now["progress"]["epoch"] >= epoch
        return now["status"] in FINAL and now

    return until(finished)


def pid_training(service, job):
    def pids():
        workers = service.http.get("/v1/workers").json()["data"]
        return [worker["pid"] for worker in workers if worker["job"] == job["id"]]

    return until(pids)[0]
