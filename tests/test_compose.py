"""docker-compose.yml, whose services run here as local processes, with no container engine."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest

from tests.support.backends import Postgres
from tests.support.programs import free_port, require
from tests.support.service import Process, environment, until

ROOT = Path(__file__).parents[1]


def write_env(folder):
    command = [sys.executable, "-I", "-S", ROOT / "scripts/write_env.py"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return dict(re.findall(r"^(\w+)=(.*)", (folder / ".env").read_text(), re.MULTILINE))


def config(folder):
    shutil.copy(ROOT / "docker-compose.yml", folder)
    command = [require("docker-compose"), "--profile", "gpu", "config", "--format", "json"]
    bare = {"PATH": os.environ["PATH"], "HOME": str(folder)}
    return subprocess.run(command, cwd=folder, env=bare, capture_output=True, text=True)


@pytest.fixture
def services(tmp_path):
    write_env(tmp_path)
    return json.loads(config(tmp_path).stdout)["services"]


def test_secrets_are_private_fresh_and_never_overwritten(tmp_path):
    (tmp_path / "other").mkdir()
    first = write_env(tmp_path)
    assert (tmp_path / ".env").stat().st_mode & 0o777 == 0o600
    assert write_env(tmp_path) == first
    assert len({*first.values(), *write_env(tmp_path / "other").values()}) == 6


def test_there_is_no_default_secret(tmp_path):
    (tmp_path / ".env").touch()
    refusal = config(tmp_path)
    assert refusal.returncode != 0
    assert "make up" in refusal.stderr


def test_every_service_is_checked_unprivileged_and_closed_to_other_machines(services):
    assert services.keys() == {"api", "worker", "gpu-worker", "redis", "postgres"}
    assert re.findall(r"^USER (\w+)", (ROOT / "Dockerfile").read_text(), re.MULTILINE) == ["10001"]
    for name, service in services.items():
        assert service["healthcheck"]["test"]
        assert "build" in service or service["user"] == name
        assert name == "redis" or service["volumes"][0]["type"] == "volume"
    published = [port["host_ip"] for s in services.values() for port in s.get("ports", [])]
    assert published == ["127.0.0.1"]


def test_the_gpu_worker_is_the_worker_with_gpus(services):
    gpu, plain = services["gpu-worker"], services["worker"]
    assert {key for key in gpu if gpu[key] != plain.get(key)} == {"build", "deploy", "profiles"}
    assert gpu["build"]["args"] == {"EXTRAS": "gpu"}


def test_the_image_is_given_all_that_the_package_needs_and_no_more():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    wheel = project["tool"]["hatch"]["build"]["targets"]["wheel"]
    needed = {*wheel["packages"], *wheel.get("force-include", ()), project["project"]["readme"]}
    rules = (ROOT / ".dockerignore").read_text().splitlines()
    assert "*" in rules
    admitted = {rule[1:] for rule in rules if rule.startswith("!")}
    assert admitted == needed | {"pyproject.toml", "constraints.txt"}


class Stack(ExitStack):
    """Runs each service's own command and check. Only hosts, ports and the volume differ."""

    def __init__(self, services, folder):
        super().__init__()
        self.services, self.folder = services, folder
        login = services["postgres"]["environment"]
        self.postgres = Postgres(login["POSTGRES_USER"], login["POSTGRES_PASSWORD"])
        self.enter_context(self.postgres).new_database(login["POSTGRES_USER"])
        self.ports = {"5432": self.postgres.port, "6379": free_port(), "8000": free_port()}

    def localise(self, text):
        text = re.sub(r"@(postgres|redis):", "@127.0.0.1:", text)
        text = re.sub(r"\b(5432|6379|8000)\b", lambda port: str(self.ports[port[0]]), text)
        return re.sub("^/data", str(self.folder / "volume"), text)

    def call(self, name, words):
        own = {key: self.localise(text) for key, text in self.services[name]["environment"].items()}
        program = shutil.which(words[0], path=Path(sys.executable).parent)
        command = [program or require(words[0], *Postgres.FOLDERS), *map(self.localise, words[1:])]
        return command, {"env": environment(threads=1) | own, "cwd": self.folder}

    def start(self, name, *more):
        command, options = self.call(name, [*self.services[name]["command"], *more])
        return self.enter_context(Process(command, self.folder / f"{name}.log", **options))

    def healthy(self, name):
        command, options = self.call(name, self.services[name]["healthcheck"]["test"][1:])
        return subprocess.run(command, capture_output=True, **options).returncode == 0


def test_the_services_train_a_job_together_and_stop_cleanly(services, tmp_path):
    with Stack(services, tmp_path) as stack:
        stack.start("redis", "--bind", "127.0.0.1")
        until(lambda: stack.healthy("redis") and stack.healthy("postgres"))
        assert not stack.healthy("api")
        assert not stack.healthy("worker")
        api, worker = stack.start("api"), stack.start("worker")
        until(lambda: api.events("serving"))
        assert stack.healthy("api")

        url = f"http://127.0.0.1:{stack.ports['8000']}"
        assert httpx.get(f"{url}/readyz").json()["status"] == "ok"
        assert httpx.get(f"{url}/v1/jobs").status_code == 401
        key = services["api"]["environment"]["DITHER_BOOTSTRAP_KEY"]
        headers = {"Authorization": f"Bearer {key}"}
        with httpx.Client(base_url=url, headers=headers, timeout=120) as http:
            spec = {"data": {"dataset": "builtin:wine"}, "training": {"epochs": 2}}
            job = http.get(http.post("/v1/jobs", json=spec).headers["Location"] + "?wait=60").json()
            assert job["status"] == "succeeded"
            assert all(http.get(artifact["url"]).is_success for artifact in job["artifacts"])
        assert stack.healthy("worker")

        for service in (api, worker):
            service.process.terminate()
            assert service.process.wait() == 0
            assert not [secret for secret in write_env(tmp_path).values() if secret in service.log]
