"""Real `dither serve` and `dither worker` processes for tests."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import httpx

from tests.support.programs import free_port

DITHER = str(Path(sys.executable).with_name("dither"))
FINAL = ("succeeded", "failed", "cancelled")


def until(condition, seconds=120):
    """Poll until `condition()` is true, and return that value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.05)
    return value


def environment(**settings):
    """This environment without its Dither settings or GPUs, plus `settings` as `DITHER_*`."""
    inherited = {name: value for name, value in os.environ.items() if "DITHER_" not in name}
    ours = {f"DITHER_{name.upper()}": str(value) for name, value in settings.items()}
    return inherited | {"CUDA_VISIBLE_DEVICES": "-1"} | ours


class Process:
    """A program in a process group of its own, with its output in a file."""

    def __init__(self, command, log_file, **options):
        self.log_file = Path(log_file)
        with self.log_file.open("ab") as log:
            self.process = subprocess.Popen(
                list(map(str, command)),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                **options,
            )

    @property
    def log(self):
        return self.log_file.read_text()

    def events(self, event, **fields):
        """The log's entries for `event` that have these fields. Every line must be JSON."""
        entries = map(json.loads, self.log.split("\n")[:-1])
        return [entry for entry in entries if entry.items() >= {"event": event, **fields}.items()]

    def signal_all(self, number):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, number)

    def kill(self):
        self.signal_all(signal.SIGKILL)
        self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()


class Service(Process):
    """`with Service(folder, workers=0, max_queued_jobs=2) as service:`; keywords are settings."""

    def __init__(self, folder, *, workers=1, port=None, **settings):
        Path(folder).mkdir(parents=True, exist_ok=True)
        port = port or free_port()
        self.data_dir = Path(folder) / "data"
        self.env = environment(**{"data_dir": self.data_dir, "threads": 1} | settings)
        self.url = f"http://127.0.0.1:{port}"
        key = settings.get("bootstrap_key")
        self.http = httpx.Client(
            base_url=self.url,
            timeout=120,
            headers={"Authorization": f"Bearer {key}"} if key else {},
        )
        command = [DITHER, "serve", "--port", port, "--workers", workers]
        super().__init__(command, Path(folder) / "serve.log", env=self.env, cwd=folder)
        try:
            until(self._answers)
        except BaseException:
            self.kill()
            raise

    def _answers(self):
        assert self.process.poll() is None, self.log
        with contextlib.suppress(httpx.TransportError):
            return self.http.get("/healthz").is_success

    def upload(self, name, content, **options):
        reply = self.http.post("/v1/datasets", params={"name": name, **options}, content=content)
        assert reply.status_code == 201, reply.text
        return reply.json()

    def submit(self, spec):
        reply = self.http.post("/v1/jobs", json=spec)
        assert reply.status_code == 202, reply.text
        return reply.json()

    def job(self, job):
        return self.http.get(f"/v1/jobs/{job['id']}").json()

    def wait(self, job):
        """The job in its final state, whichever that is."""
        while job["status"] not in FINAL:
            job = self.http.get(f"/v1/jobs/{job['id']}?wait=30").raise_for_status().json()
        return job

    def run(self, spec):
        """Submit, wait, and return the job in its final state."""
        return self.wait(self.submit(spec))

    def artifact(self, job, name):
        return self.http.get(f"/v1/jobs/{job['id']}/artifacts/{name}").raise_for_status().content

    def kill(self):
        self.http.close()
        super().kill()


class Worker(Process):
    """`dither worker` with a data folder of its own, unless `data_dir` is among the settings."""

    def __init__(self, folder, *, concurrency=1, **settings):
        Path(folder).mkdir(parents=True, exist_ok=True)
        self.data_dir = Path(folder) / "data"
        env = environment(**{"data_dir": self.data_dir, "threads": 1} | settings)
        command = [DITHER, "worker", "--concurrency", concurrency]
        super().__init__(command, Path(folder) / "worker.log", env=env, cwd=folder)
