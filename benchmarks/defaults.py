"""What default settings reach on well-known data, and how long they take."""

import subprocess
import tempfile

from benchmarks import sources, workloads
from benchmarks.page import publish, spread, table
from benchmarks.running import dither, finish, timed
from tests.support.service import DITHER, environment


def fashion(client):
    (x, y), (x_test, y_test) = sources.fashion("train"), sources.fashion("t10k")
    dataset = client.upload({"x_train": x, "y_train": y, "x_test": x_test, "y_test": y_test})
    spec = {
        "data": {"dataset": dataset.id},
        "model": {"layers": workloads.dense(256, 128, 100, 10)},
    }
    seconds, job = timed(finish, client, spec)
    accuracy = f"test accuracy {job.result.metrics.test.accuracy:.4f}"
    return ["Fashion-MNIST, 256-128-100 MLP", accuracy, spread([seconds]), "0.88"]


def mnist(client):
    x, y = sources.mnist()
    split = {"validation": 0.06, "test": 0.6, "train_rows": 1000}
    spec = {
        "data": {"dataset": client.upload({"x": x, "y": y}).id, "split": split},
        "model": {"layers": workloads.dense(128, 64, 10)},
        "search": {},
    }
    seconds, job = timed(finish, client, spec)
    study = job.result.study
    loss, control = job.result.metrics.test.loss, study.control.test.loss
    outcome = (
        f"`{study.verdict}` after {study.fits} fits; test log-loss {loss:.3f} against the "
        f"control's {control:.3f}, {1 - loss / control:.0%} lower"
    )
    target = "`helps`, 20% lower, 180 s"
    return ["Study of 1,000 MNIST rows, 128-64 MLP", outcome, spread([seconds]), target]


def small_table(client):
    x, y = workloads.cancer()
    spec = {"data": {"dataset": client.upload({"x": x[:500], "y": y[:500]}).id}, "search": {}}
    seconds, job = timed(finish, client, spec)
    outcome = f"`{job.result.study.verdict}` after {job.result.study.fits} fits"
    return ["Study of 500 breast cancer rows", outcome, spread([seconds]), "20 s"]


def cold_command():
    with tempfile.TemporaryDirectory() as folder:
        sources.mlbench("Ionosphere").to_csv(f"{folder}/data.csv", index=False)
        command = [DITHER, "study", "data.csv", "--target", "Class"]
        options = {"cwd": folder, "env": environment(), "check": True, "capture_output": True}
        seconds, _ = timed(subprocess.run, command, **options)
    label = "`dither study` on the 351-row ionosphere CSV, from a cold start"
    return [label, "a verdict, a model and a report", spread([seconds]), "40 s"]


if __name__ == "__main__":
    with dither() as (_, client):
        rows = [measure(client) for measure in (small_table, mnist, fashion)]
    publish("defaults", table(["Run", "Result", "Time", "Target"], [*rows, cold_command()]))
