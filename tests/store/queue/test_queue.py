from concurrent.futures import ThreadPoolExecutor

import pytest

from store.database.tables import deletions
from store.errors import KeyReused, NotFound, QueueFull
from store.queue.leases import Report, Superseded
from store.queue.queue import Idempotency
from tests.support.records import OWNER, backdate, job, join, plan, sent, submit, take


def test_concurrent_repeats_make_one_job(store):
    request, same = Idempotency("key", "body"), plan()
    assert store.queue.repeated(OWNER, request) is None
    with ThreadPoolExecutor(8) as pool:
        [job_id] = set(pool.map(lambda _: store.queue.submit(OWNER, same, request).id, range(8)))
    assert store.queue.repeated(OWNER, request).id == job_id
    assert store.queue.submit("another", same, request).id != job_id
    with pytest.raises(KeyReused):
        store.queue.submit(OWNER, same, Idempotency("key", "another body"))


def test_a_key_outlasts_its_deleted_job_by_a_day(store):
    request = Idempotency("key", "body")
    store.queue.delete(OWNER, store.queue.submit(OWNER, plan(), request).id)
    backdate(store, deletions.c.deleted_at, 23.9 * 3600)
    with pytest.raises(KeyReused, match="deleted"):
        store.queue.submit(OWNER, plan(), request)
    assert store.queue.submit("another", plan(), request).status == "queued"
    backdate(store, deletions.c.deleted_at, 3600)
    assert store.queue.submit(OWNER, plan(), request).status == "queued"


def test_a_full_queue_refuses_new_jobs_but_answers_repeats(store, open_store):
    small, request = open_store(max_queued_jobs=1), Idempotency("key", "body")
    first = small.queue.submit(OWNER, plan(), request)
    with pytest.raises(QueueFull, match="DITHER_MAX_QUEUED_JOBS"):
        submit(small)
    assert small.queue.submit(OWNER, plan(), request).id == first.id
    assert small.queue.submit("another owner", plan()).status == "queued"


def test_a_queued_job_is_cancelled_at_once_and_its_message_is_harmless(store):
    join(store)
    job_id = submit(store)
    [task] = sent(store)
    cancelled = store.queue.cancel(OWNER, job_id)
    assert cancelled.status == "cancelled"
    assert store.leases.claim(task, "worker") is None
    assert store.queue.cancel(OWNER, job_id) == cancelled


@pytest.mark.parametrize("settled_by", ["worker", "sweeper"])
def test_a_running_job_is_cancelling_until_settled(store, settled_by):
    join(store)
    job_id = submit(store)
    lease = take(store)
    assert store.queue.cancel(OWNER, job_id).status == "cancelling"
    if settled_by == "sweeper":
        store.recovery.recover()
        assert job(store, job_id).status == "cancelled"
    with pytest.raises(Superseded):
        store.leases.record(lease, Report())
    assert job(store, job_id).status == "cancelled"


def test_deleting_a_running_job_voids_its_lease(store):
    join(store)
    job_id = submit(store)
    lease = take(store)
    assert store.queue.delete(OWNER, job_id)
    assert store.queue.delete(OWNER, job_id)
    assert not store.queue.delete("another", job_id)
    with pytest.raises(Superseded):
        store.leases.complete(lease, Report(), None)
    with pytest.raises(NotFound):
        job(store, job_id)
