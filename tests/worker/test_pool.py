"""Several processes, their devices, and their deaths."""

import os
import shutil
import signal

import psutil
import pytest
from structlog.testing import capture_logs

from tests.support.records import OWNER, add_dataset, stored_files, submit
from tests.support.service import until


@pytest.mark.parametrize("broker", [None, "redis"])
def test_each_gpu_gets_a_process_and_jobs_go_to_their_device(
    new_cluster, tmp_path, request, broker
):
    cluster = new_cluster(broker_url=broker and request.getfixturevalue(broker).url)
    cluster.start(2, gpus="3")
    for device, visible in [("gpu", "3"), ("cpu", "-1")] * 2:
        assert cluster.answer(cluster.submit("where", device=device)).split()[1] == visible
    assert {(w.device, w.gpu) for w in cluster.store.workers.live()} == {
        ("gpu", "3"),
        ("cpu", None),
    }

    # No message waits behind a long task while another process is free.
    cluster.pid(cluster.submit("deaf", gate=tmp_path / "never"))
    assert cluster.answer(cluster.submit("study", parts=4)) == "0 1 2 3"


def test_a_process_that_has_grown_is_replaced(new_cluster):
    cluster = new_cluster(worker_growth_bytes=100 * 2**20)
    cluster.start()
    jobs = [cluster.submit("grow", megabytes=60) for _ in range(3)]
    first, second, third = map(cluster.answer, jobs)
    assert first == second != third
    assert [cluster.job(job_id).attempts for job_id in jobs] == [1, 1, 1]


def test_a_killed_process_gives_up_its_task_without_waiting_for_the_lease(new_cluster, tmp_path):
    cluster = new_cluster(lease_seconds=3600, checkpoint_seconds=0.05)
    cluster.start()
    job_id = cluster.submit("count", gate=tmp_path / "gate")
    until(lambda: cluster.job(job_id).progress.epoch > 30)
    os.kill(cluster.pid(job_id), signal.SIGKILL)
    assert len(stored_files(cluster.store)) <= 2
    (tmp_path / "gate").touch()
    assert int(cluster.answer(job_id)) > 0
    assert cluster.job(job_id).attempts == 2


def test_stopping_hands_back_even_a_task_that_does_not_pause(new_cluster, tmp_path):
    cluster = new_cluster(max_worker_losses=1)
    pool = cluster.start()
    job_id = cluster.submit("deaf", gate=tmp_path / "never")
    pid = cluster.pid(job_id)
    pool.stop()
    assert cluster.job(job_id).status == "queued"
    assert (psutil.pid_exists(pid), cluster.store.workers.live()) == (False, [])


def test_a_worker_frozen_past_its_lease_changes_nothing(new_cluster, postgres, redis, tmp_path):
    cluster = new_cluster(database_url=postgres.new_database(), broker_url=redis.url)
    cluster.start(lease_seconds=2)
    job_id = cluster.submit("deaf", gate=tmp_path / "gate")
    frozen = cluster.pid(job_id)
    os.kill(frozen, signal.SIGSTOP)
    (tmp_path / "gate").touch()
    successor = cluster.start()
    assert cluster.answer(job_id) != str(frozen)
    successor.stop()
    before = cluster.store.jobs.get(OWNER, job_id), stored_files(cluster.store, f"jobs/{job_id}")

    os.kill(frozen, signal.SIGCONT)
    assert cluster.answer(cluster.submit("where")).split()[0] == str(frozen)
    after = cluster.store.jobs.get(OWNER, job_id), stored_files(cluster.store, f"jobs/{job_id}")
    assert after == before


def test_jobs_accepted_while_redis_is_down_run_when_it_is_back_empty(new_cluster, redis):
    cluster = new_cluster(broker_url=redis.url)
    cluster.start()
    worker = cluster.answer(cluster.submit("where"))
    for _ in range(2):
        redis.kill()
        jobs = [cluster.submit("where") for _ in range(3)]
        redis.restart()
        assert [cluster.answer(job_id) for job_id in jobs] == [worker] * 3

    # A Redis that accepts connections and never answers.
    redis.signal_all(signal.SIGSTOP)
    job_id = cluster.submit("where")
    redis.signal_all(signal.SIGCONT)
    assert cluster.answer(job_id) == worker


def test_a_running_job_outlasts_a_restart_of_the_database(new_cluster, postgres, tmp_path):
    cluster = new_cluster(database_url=postgres.new_database())
    cluster.start()
    job_id = cluster.submit("count", gate=tmp_path / "gate")
    until(lambda: cluster.job(job_id).progress.epoch)
    postgres.stop()
    postgres.restart()
    (tmp_path / "gate").touch()
    assert cluster.answer(job_id) == "0"
    done = cluster.job(job_id)
    assert len(cluster.store.jobs.epochs(OWNER, job_id)) == done.progress.epoch


def test_a_crash_is_logged_with_the_processs_last_words(new_cluster):
    cluster = new_cluster(max_worker_losses=1)
    with capture_logs() as logs:
        cluster.start()
        assert "status 134" in cluster.wait(cluster.submit("abort")).error.detail
    [death] = [entry for entry in logs if entry["event"] == "a worker died"]
    assert "last words" in death["said"]


def test_an_outage_of_the_file_store_costs_no_job(new_cluster, tmp_path):
    cluster = new_cluster(max_worker_losses=1)
    cluster.start()
    jobs = [cluster.submit("deaf", gate=tmp_path / "gate") for _ in range(3)]
    cluster.pid(jobs[0])
    files = tmp_path / "data/files"
    files.rename(tmp_path / "unmounted")
    files.touch()
    (tmp_path / "gate").touch()
    until(lambda: cluster.job(jobs[0]).status == "queued")
    assert [worker.status for worker in cluster.store.workers.live()] == ["starting"]

    files.unlink()
    files.symlink_to(tmp_path / "unmounted")
    assert all(map(cluster.answer, jobs))
    assert [cluster.job(job_id).attempts for job_id in jobs] == [2, 1, 1]


def test_a_job_whose_own_files_are_gone_fails_and_the_queue_moves_on(new_cluster, tmp_path):
    cluster = new_cluster(max_worker_losses=2)
    [folder] = (tmp_path / "data/files/datasets").iterdir()
    shutil.rmtree(folder)
    add_dataset(cluster.store, "builtin:digits")
    orphan = cluster.submit("where")
    behind = submit(cluster.store, name="where", dataset="builtin:digits")
    cluster.start()
    assert "could not use the file store" in cluster.wait(orphan).error.detail
    assert cluster.answer(behind)


def test_a_worker_whose_task_ends_while_redis_is_down_goes_on(new_cluster, redis, tmp_path):
    cluster = new_cluster(broker_url=redis.url)
    cluster.start()
    job_id = cluster.submit("deaf", gate=tmp_path / "gate")
    cluster.pid(job_id)
    redis.kill()
    (tmp_path / "gate").touch()
    worker = cluster.answer(job_id)
    redis.restart()
    assert cluster.answer(cluster.submit("where")).split()[0] == worker
