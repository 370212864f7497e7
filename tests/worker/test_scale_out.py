"""Two API processes and two workers that share PostgreSQL, Redis and S3, and no disk."""

import hashlib
import os
import shutil
import signal
from contextlib import ExitStack, closing
from types import SimpleNamespace

import psutil
import pytest

from store.settings import Settings
from store.store import Store
from tests.support.backends import Redis
from tests.support.resuming import SPEC, checkpointed, outcome, pid_training, resumed
from tests.support.service import Service, Worker, until

TABLE = "x,colour,y\n" + "".join(f"{n % 7},{'rgb'[n % 3]},{'ab'[n % 7 > 3]}\n" for n in range(120))


@pytest.fixture(scope="module")
def site(tmp_path_factory, postgres, s3_server):
    folder = tmp_path_factory.mktemp("site")
    with ExitStack() as stack:
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        for name, value in s3_server.environment.items():
            patch.setenv(name, value)
        shared = {
            "database_url": postgres.new_database(),
            "broker_url": stack.enter_context(Redis(folder)).url,
            "files_url": s3_server.new_url(),
            "lease_seconds": 5,
            "checkpoint_seconds": 0.01,
        }
        abandoned = folder / "worker0/data/scratch/abandoned"
        abandoned.mkdir(parents=True)
        os.utime(abandoned, (0, 0))
        workers = [stack.enter_context(Worker(folder / f"worker{n}", **shared)) for n in range(2)]
        apis = [
            stack.enter_context(
                Service(folder / f"api{n}", workers=0, bootstrap_key="key", **shared)
            )
            for n in range(2)
        ]
        until(lambda: all(worker.events("worker ready") for worker in workers))
        yield SimpleNamespace(apis=apis, workers=workers, shared=shared, folder=folder)


def test_a_study_spans_machines_and_any_api_serves_its_files(site, s3_server):
    one, other = site.apis
    data = {"dataset": one.upload("table.csv", TABLE)["id"], "target": "y"}
    search = {"sites": ["input"], "stddevs": [0.3], "folds": 3, "repeats": 2}
    job = one.wait(other.submit({"data": data, "training": {"epochs": 5}, "search": search}))
    assert job["status"] == "succeeded", job["error"]
    assert all(worker.events("task done", job_id=job["id"]) for worker in site.workers)
    for artifact in job["artifacts"]:
        content = other.artifact(job, artifact["name"])
        assert hashlib.sha256(content).hexdigest() == artifact["sha256"]
    rows = {"inputs": [{"x": 1, "colour": "r"}]}
    first, second = (api.http.post(f"/v1/jobs/{job['id']}/predict", json=rows) for api in site.apis)
    assert first.raise_for_status().json() == second.json()

    def stored():
        # SeaweedFS, unlike S3, goes on listing an emptied folder for a while.
        found = s3_server.files.find(f"{site.shared['files_url']}/jobs/{job['id']}", detail=True)
        return [key for key, entry in found.items() if entry["size"]]

    until(lambda: len(stored()) == len(job["artifacts"]))
    one.http.delete(f"/v1/jobs/{job['id']}").raise_for_status()
    assert stored() == []
    assert other.http.post(f"/v1/jobs/{job['id']}/predict", json=rows).status_code == 404


def test_a_machine_with_no_api_tidies_its_own_disk(site):
    assert until(lambda: not (site.workers[0].data_dir / "scratch/abandoned").exists())


def test_one_owners_backlog_cannot_starve_another(site):
    api, quick = site.apis[0], {"data": {"dataset": "builtin:wine"}, "training": {"epochs": 1}}
    settings = Settings(data_dir=site.folder / "admin", **site.shared)
    with closing(Store(settings)) as store:
        latecomer = {"Authorization": f"Bearer {store.keys.create('latecomer')}"}
    endless = quick | {"training": {"epochs": 100_000, "batch_size": 1, "early_stopping": None}}
    backlog = [api.submit(endless) for _ in range(8)]
    for job in backlog[:2]:
        pid_training(api, job)
    late = api.http.post("/v1/jobs", json=quick, headers=latecomer).json()

    api.http.delete(f"/v1/jobs/{backlog.pop(0)['id']}")
    late = api.http.get(f"/v1/jobs/{late['id']}?wait=60", headers=latecomer).json()
    assert late["status"] == "succeeded"
    for job in reversed(backlog):
        api.http.delete(f"/v1/jobs/{job['id']}")


def test_a_job_resumes_on_another_machine_when_its_own_is_gone(site):
    one, other = site.apis
    reference, job = one.submit(SPEC), one.submit(SPEC)
    epoch = checkpointed(one, job)
    pool = psutil.Process(pid_training(one, job)).ppid()
    [lost] = [worker for worker in site.workers if worker.process.pid == pool]
    lost.signal_all(signal.SIGKILL)
    shutil.rmtree(lost.data_dir)
    one.kill()

    job = resumed(other, job, epoch)
    assert job["attempts"] == 2
    assert outcome(other, job) == outcome(other, other.wait(reference))
