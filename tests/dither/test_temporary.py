"""Commands that start a service of their own, run as a user would run them."""

import json
import os
import re
import signal
import subprocess

import psutil
import pytest

from tests.support.programs import free_port
from tests.support.service import DITHER, environment


@pytest.fixture
def start(tmp_path):
    """Starts the command on one core, from a folder that has modules named like ours."""
    home, scratch = tmp_path / "home", tmp_path / "scratch"
    (home / "models").mkdir(parents=True)
    scratch.mkdir()
    for name in ("models/__init__.py", "api.py", "worker.py"):
        (home / name).write_text("raise SystemExit('the wrong module')")

    def start(*arguments, **settings):
        return subprocess.Popen(
            [DITHER, *map(str, arguments)],
            cwd=home,
            env=environment(**settings) | {"TMPDIR": str(scratch)},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: os.sched_setaffinity(0, [max(os.sched_getaffinity(0))]),
        )

    yield start
    assert not list(scratch.glob("dither-*"))


def test_a_study_goes_from_a_file_to_a_verdict_a_model_and_a_report(start, table, tmp_path):
    small = ["--epochs", 8, "--site", "input", "--set", 'search={"folds": 2, "stddevs": [0.3]}']
    # A deployment's settings must not pull the temporary service into that deployment.
    broker = f"redis://127.0.0.1:{free_port()}"
    process = start("study", table, "--target", "kind", *small, broker_url=broker)
    out, err = process.communicate()
    assert process.returncode == 0, err
    folder = tmp_path / "home/dither-out/my-plants"
    study = json.loads((folder / "job.json").read_text())["result"]["study"]
    assert out.splitlines()[0] == study["summary"]
    assert "Gaussian 0.3 at input" in out
    assert {"model.onnx", "report.html"} <= {path.name for path in folder.iterdir()}
    ours = re.compile(r"$|Read | *\d+% |Saved in |  history\.csv|  saved_model\.zip")
    assert [line for line in err.splitlines() if not ours.match(line)] == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_nothing_behind(start, tmp_path, number):
    with start("train", "builtin:digits") as process:
        assert "loading TensorFlow" in process.stderr.readline()
        children = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(number)
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 128 + number
    assert children
    assert psutil.wait_procs(children, timeout=10)[1] == []
    assert not (tmp_path / "home/dither-out").exists()


def test_asking_for_a_gpu_that_is_not_there_fails_at_once(start):
    process = start("train", "builtin:digits", "--device", "gpu")
    assert "this machine shows none" in process.communicate()[1]
    assert process.returncode == 2


def test_doctor_checks_each_part_and_keeps_secrets(start, tmp_path):
    port = free_port()
    process = start(
        "doctor",
        "--json",
        broker_url=f"redis://:hunter2@127.0.0.1:{port}/0",
        database_url=f"postgresql://me@127.0.0.1:{port}/db?password=hunter2",
    )
    out, err = process.communicate()
    findings = {finding["check"]: finding for finding in json.loads(out)}
    passed = {check for check, finding in findings.items() if finding["ok"]}
    assert (process.returncode, passed) == (1, {"devices", "files", "training"})
    assert findings["broker"]["detail"].startswith(f"redis://127.0.0.1:{port}/0: ")
    assert "Connection refused" in findings["database"]["detail"]
    assert "hunter2" not in out + err
    assert not (tmp_path / "home/dither-data").exists()
