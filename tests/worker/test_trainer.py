"""What one worker does with each way in which a task can end."""

import hashlib
import os
import signal

import pytest

from tests.support.records import OWNER, stored_files
from tests.support.service import until


def files_of(cluster, job_id):
    return [key.rpartition("/")[2] for key in stored_files(cluster.store, f"jobs/{job_id}")]


def test_a_study_joins_its_parts_and_leaves_only_its_artifacts(cluster):
    job_id = cluster.submit("study", parts=12)
    answer = cluster.answer(job_id)
    assert answer == "0 1 2 3 4 5 6 7 8 9 10 11"
    [artifact] = cluster.job(job_id).artifacts
    assert artifact.sha256 == hashlib.sha256(answer.encode()).hexdigest()
    assert artifact.bytes == len(answer)
    assert cluster.job(job_id).attempts == 1
    until(lambda: files_of(cluster, job_id) == ["answer.txt"])


@pytest.mark.parametrize(
    ("script", "code"),
    [
        ("diverge", "diverged"),
        ("fill_disk", "disk_full"),
        ("exhaust", "out_of_memory"),
        ("crash", "internal"),
    ],
)
def test_an_error_fails_the_job_cleanly_and_the_worker_goes_on(cluster, script, code):
    if script == "fill_disk" and not os.access("/dev/full", os.W_OK):
        pytest.skip("this system has no /dev/full")
    before = cluster.answer(cluster.submit("where"))
    job = cluster.wait(cluster.submit(script))
    assert (job.status, job.error.code, job.attempts) == ("failed", code, 1)
    assert "/" not in job.error.detail
    assert cluster.answer(cluster.submit("where")) == before


def test_epochs_are_live_and_cancelling_frees_the_worker(cluster, tmp_path):
    job_id = cluster.submit("count", gate=tmp_path / "never")
    until(lambda: cluster.store.jobs.epochs(OWNER, job_id, after=30))
    cluster.store.queue.cancel(OWNER, job_id)
    assert cluster.wait(job_id).status == "cancelled"
    numbers = [epoch.epoch for epoch in cluster.store.jobs.epochs(OWNER, job_id)]
    assert numbers == list(range(1, len(numbers) + 1))
    assert cluster.answer(cluster.submit("where"))


def test_a_task_that_does_not_pause_is_cancelled_and_publishes_nothing(cluster, tmp_path):
    job_id = cluster.submit("deaf", gate=tmp_path / "gate")
    cluster.pid(job_id)
    cluster.store.queue.cancel(OWNER, job_id)
    cancelled = cluster.wait(job_id)
    (tmp_path / "gate").touch()
    cluster.answer(cluster.submit("where"))
    assert (cluster.job(job_id), files_of(cluster, job_id)) == (cancelled, [])


def test_a_job_past_its_timeout_fails_and_the_queue_moves_on(cluster, tmp_path):
    slow = cluster.submit("count", timeout_seconds=0.2, gate=tmp_path / "never")
    assert cluster.answer(cluster.submit("where"))
    assert cluster.job(slow).error.code == "timeout"


def test_sigterm_checkpoints_and_does_not_count_as_a_loss(cluster, tmp_path):
    job_id = cluster.submit("count", gate=tmp_path / "gate")
    for attempt in (1, 2):
        until(lambda: cluster.job(job_id).attempts == attempt)  # noqa: B023
        until(lambda: cluster.job(job_id).progress.epoch)
        os.kill(cluster.pid(job_id), signal.SIGTERM)
    until(lambda: cluster.job(job_id).attempts == 3)
    (tmp_path / "gate").touch()
    assert int(cluster.answer(job_id)) > 0


def test_a_job_that_keeps_killing_its_worker_fails_with_the_cause(cluster):
    poison, behind = cluster.submit("die"), cluster.submit("where")
    job = cluster.wait(poison)
    assert (job.error.code, job.attempts) == ("worker_lost", 2)
    assert "SIGKILL" in job.error.detail
    assert cluster.answer(behind)
