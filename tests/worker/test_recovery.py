"""The embedded service with the real engine, interrupted in every way."""

import os
import signal

import psutil
import pytest

from tests.support.resuming import SPEC, checkpointed, outcome, pid_training, resumed
from tests.support.service import Service, until

STUDY = {
    "data": {"dataset": "builtin:wine"},
    "model": {
        "layers": [{"type": "dense", "units": 8}, {"type": "dense", "units": 3}],
    },
    "training": {"epochs": 150, "batch_size": 8, "early_stopping": {"patience": 150}},
    "search": {"sites": ["input"], "stddevs": [0.3], "folds": 4, "repeats": 2},
}


class Restartable:
    """Its leases never run out, so any recovery is the prompt kind."""

    def __init__(self, folder):
        self.folder = folder
        self.start()

    def start(self):
        self.service = Service(self.folder, checkpoint_seconds=0.01, lease_seconds=3600)
        return self.service


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    machine = Restartable(tmp_path_factory.mktemp("machine"))
    yield machine
    machine.service.kill()


@pytest.fixture
def service(machine):
    return machine.service


@pytest.fixture(scope="module")
def undisturbed(machine):
    return outcome(machine.service, machine.service.run(SPEC))


def tasks_done(service, job):
    return [entry["task"] for entry in service.events("task done", job_id=job["id"])]


def test_a_killed_workers_job_resumes_to_the_same_weights(service, undisturbed):
    job = service.submit(SPEC)
    epoch = checkpointed(service, job)
    os.kill(pid_training(service, job), signal.SIGKILL)
    job = resumed(service, job, epoch)
    assert job["attempts"] == 2
    assert outcome(service, job) == undisturbed


def test_so_does_one_whose_whole_service_is_killed(machine, service, undisturbed):
    job, queued = service.submit(SPEC), service.submit(SPEC | {"training": {"epochs": 1}})
    epoch = checkpointed(service, job)
    service.kill()
    service = machine.start()
    job = resumed(service, job, epoch)
    assert job["attempts"] == 2
    assert outcome(service, job) == undisturbed
    assert service.wait(queued)["status"] == "succeeded"


def test_ctrl_c_leaves_no_process_and_loses_no_work(machine, service, undisturbed):
    job = service.submit(SPEC)
    epoch = checkpointed(service, job)
    children = psutil.Process(service.process.pid).children(recursive=True)
    losses = service.events("a worker was lost")
    service.signal_all(signal.SIGINT)
    assert service.process.wait() == 0
    assert len(children) >= 2
    assert [child for child in children if child.is_running()] == []
    service.kill()

    service = machine.start()
    assert outcome(service, resumed(service, job, epoch)) == undisturbed
    assert service.events("a worker was lost") == losses


def test_a_study_repeats_only_its_unfinished_pack(service):
    whole = service.run(STUDY)
    job = service.submit(STUDY)
    until(lambda: len(tasks_done(service, job)) >= 4)
    pid = pid_training(service, job)
    os.kill(pid, signal.SIGKILL)
    job = service.wait(job)
    assert job["result"]["study"] == whole["result"]["study"]
    assert outcome(service, job) == outcome(service, whole)

    started = service.events("task started", job_id=job["id"])
    assert len({entry["worker"] for entry in started}) == 2
    assert len(started) - len(service.events("task started", job_id=whole["id"])) in (0, 1)


def test_a_small_job_waits_for_at_most_one_pack_of_a_study(service):
    study = service.submit(STUDY | {"search": STUDY["search"] | {"folds": 20, "repeats": 50}})
    until(lambda: len(tasks_done(service, study)) >= 4)
    small = service.run(SPEC | {"training": {"epochs": 1}})
    service.http.post(f"/v1/jobs/{study['id']}/cancel")
    assert service.wait(study)["status"] == "cancelled"

    # The study's task that was already on its way to the worker may still start.
    starts = [entry["timestamp"] for entry in service.events("task started", job_id=study["id"])]
    assert sum(small["created_at"] < start < small["started_at"] for start in starts) <= 1


def test_cancelling_inside_a_long_epoch_frees_the_same_worker(service):
    long_epoch = {
        "model": {
            "layers": [
                {"type": "flatten"},
                *[{"type": "dense", "units": 1024, "activation": "relu"}] * 3,
                {"type": "dense", "units": 10},
            ]
        },
        "noise": [{"at": "dataset", "stddev": 0.1, "copies": 100}],
        "training": {"batch_size": 1},
    }
    job = service.submit(SPEC | long_epoch)
    until(lambda: service.job(job)["progress"]["fraction"])
    service.http.post(f"/v1/jobs/{job['id']}/cancel")
    job = service.wait(job)
    assert (job["status"], job["progress"]["epoch"], job["artifacts"]) == ("cancelled", 0, [])

    after = service.run(SPEC | {"training": {"epochs": 1}})
    workers = [service.events("task started", job_id=j["id"])[0]["worker"] for j in (job, after)]
    assert workers[0] == workers[1]
    until(lambda: not (service.data_dir / "files/jobs" / job["id"]).exists())


def test_the_log_is_all_ours_with_none_of_tensorflows_chatter(service):
    assert until(lambda: service.events("worker ready"))
    assert "oneDNN" not in service.log
