"""Each step of the main job, through HTTP, the client and the command line, at two sizes."""

import json
import subprocess
import tempfile
from collections import defaultdict
from itertools import count
from pathlib import Path

import numpy as np
import polars as pl
import psutil

from benchmarks import workloads
from benchmarks.page import publish, spread, table
from benchmarks.running import ROUNDS, dither, finish, timed
from tests.support.service import DITHER, environment, until

SIZES = (2_000, 20_000)
SEEDS = count()
TRAINING = {"epochs": 20, "batch_size": 32, "early_stopping": None}
SEARCH = {"sites": ["input"], "stddevs": [0.1, 0.2, 0.4], "repeats": 1}


def new_file(folder, rows):
    """A table that the service has not seen: 20 numbers, a category and a label."""
    generator = np.random.default_rng(next(SEEDS))
    x = generator.normal(size=(rows, 20)).round(4)
    extra = {"shop": generator.choice(list("abcde"), rows), "y": workloads.labels(x, generator)}
    pl.DataFrame(x).with_columns(**extra).write_csv(folder / "data.csv")
    return folder / "data.csv"


def spec_for(dataset):
    return {"data": {"dataset": dataset, "target": "y"}, "training": TRAINING}


def over_http(step, service, client, file):
    def post(path, **options):
        return service.http.post(path, **options).raise_for_status().json()

    def download():
        return [service.artifact(job, artifact["name"]) for artifact in job["artifacts"]]

    spec = spec_for(step("Upload", service.upload, file.name, file.read_bytes())["id"])
    step("Validate", post, "/v1/jobs/validate", json=spec)
    job = step("Submit", service.submit, spec)
    metrics = f"/v1/jobs/{job['id']}/metrics"
    step("First epoch seen", until, lambda: service.http.get(metrics).json()["data"])
    service.wait(job)
    job = step("Whole job", service.run, spec)
    step.record("Training, of that", job["result"]["train_seconds"])
    step.record("Export, of that", job["result"]["export_seconds"])
    step("Download", download)
    path, body = f"/v1/jobs/{job['id']}/predict", file.read_bytes()
    step("Predict every row", post, path, params={"name": file.name}, content=body)
    step("Study", service.run, spec | {"search": SEARCH})


def with_client(step, service, client, file):
    spec = spec_for(step("Upload", client.upload, file).id)
    step("Validate", client.validate, spec)
    client.wait(step("Submit", client.submit, spec), progress=False)
    job = step("Whole job", finish, client, spec)
    step("Download", client.download, job, tempfile.mkdtemp(dir=file.parent))
    step("Predict every row", client.predict_file, job, file)
    step("Study", finish, client, spec | {"search": SEARCH})


def with_commands(step, service, client, file):
    def run(*arguments, spec=None):
        options = {"cwd": file.parent, "env": environment(url=service.url), "check": True}
        command = [DITHER, *arguments]
        return subprocess.run(
            command, input=json.dumps(spec), text=True, capture_output=True, **options
        )

    spec = spec_for(client.upload(file).id)
    step("Validate", run, "validate", "-", spec=spec)
    job = json.loads(step("Whole job", run, "train", "-", "--json", spec=spec).stdout)["id"]
    step("Download", run, "download", job)
    step("Predict every row", run, "predict", job, file)
    step("Study", run, "study", "-", spec=spec | {"search": SEARCH})


class Steps:
    """Times calls into `seconds[step][column]`."""

    def __init__(self, seconds, column):
        self.record = lambda name, taken: seconds[name][column].append(taken)

    def __call__(self, name, function, *arguments, **options):
        taken, result = timed(function, *arguments, **options)
        self.record(name, taken)
        return result


if __name__ == "__main__":
    ways = {"HTTP": over_http, "Client": with_client, "Command": with_commands}
    seconds, memory = defaultdict(lambda: defaultdict(list)), []
    with tempfile.TemporaryDirectory() as folder, dither() as (service, client):
        for rows in SIZES:
            for _ in range(ROUNDS):
                for way, measure in ways.items():
                    file = new_file(Path(folder), rows)
                    measure(Steps(seconds, (way, rows)), service, client, file)
            children = psutil.Process(service.process.pid).children(recursive=True)
            memory.append(f"{max(child.memory_info().rss for child in children) / 2**20:,.0f} MB")
    columns = [(way, rows) for way in ways for rows in SIZES]
    lines = [
        [name, *(spread(taken[column]) if taken[column] else "–" for column in columns)]
        for name, taken in seconds.items()
    ]
    header = ["Step", *(f"{way}, {rows:,} rows" for way, rows in columns)]
    note = (
        f"The largest worker held {memory[0]} after the smaller size, and {memory[1]} after both."
    )
    publish("interfaces", f"{table(header, lines)}\n\n{note}")
