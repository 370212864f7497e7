"""The API as a process: what it loads, and how it ends."""

import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from api.sandbox.work import PRELOAD
from tests.api.samples import events, submit
from tests.support.service import Service, until


def loaded_by(*modules):
    script = f"import sys, {', '.join(modules)}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_the_sandbox_loads_neither_the_web_framework_nor_the_store():
    assert not loaded_by("api.sandbox.child", *PRELOAD) & {"fastapi", "sqlalchemy", "onnxruntime"}


def test_starting_loads_no_heavy_library():
    loaded = loaded_by("api.app")
    assert "fastapi" in loaded
    assert not loaded & {"tensorflow", "keras", "polars", "onnxruntime", "sklearn", "scipy"}


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_training_and_predicting_never_bring_tensorflow_in(service, trained):
    row = {"petal": 1.0, "soil": "clay"}
    service.http.post(f"/v1/jobs/{trained['id']}/predict", json={"inputs": [row]})
    libraries = Path(f"/proc/{service.process.pid}/maps").read_text()
    assert "onnxruntime" in libraries
    assert "tensorflow" not in libraries


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_no_subprocess_or_client_outlasts_the_api(tmp_path, number):
    with Service(tmp_path, workers=0) as service:
        job = submit(service.http)
        children = psutil.Process(service.process.pid).children(recursive=True)
        assert children
        with service.http.stream("GET", f"{job}/events") as reply:
            service.process.send_signal(number)
            if number == signal.SIGTERM:
                # A stream that was cut off, and not ended, would raise here.
                assert [e["event"] for e in events(reply.iter_lines())] == ["progress", "status"]
        service.process.wait()
        until(lambda: not any(map(running, children)))
        assert "Traceback" not in service.log


def running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
