import json

import pytest
from sqlalchemy import event

from models.errors import Invalid
from models.results import Epoch, Progress
from store.database.tables import workers
from store.errors import NotFound
from store.queue.leases import Report
from store.records.job import Job
from tests.support.records import OWNER, backdate, job, join, plan, submit, take


def ids(page):
    return [stored.id for stored in page.data]


def test_stored_json_is_a_whole_job(store):
    fields = {"name": 'a "name"\n', "metadata": {"run": 1}}
    stored = store.queue.submit(OWNER, plan(**fields))
    assert json.loads(stored.json).keys() == Job.model_fields.keys()
    assert stored.parse().spec == plan(**fields).spec
    assert stored.parse().name == fields["name"]
    assert store.jobs.plan(OWNER, stored.id) == plan(**fields)


def test_another_owners_job_does_not_exist(store):
    job_id = submit(store, "ada", metadata={"a": "b"})
    for call in (store.jobs.get, store.jobs.plan, store.jobs.epochs, store.queue.cancel):
        with pytest.raises(NotFound):
            call("bo", job_id)
    assert not store.queue.delete("bo", job_id)
    assert ids(store.jobs.page("bo")) == ids(store.jobs.page("bo", metadata={"a": "b"})) == []
    assert job(store, job_id, "ada").status == "queued"


@pytest.mark.parametrize("odd", ["\0", "\ud800", "x" * 5000], ids=["nul", "surrogate", "long"])
def test_any_text_may_be_looked_up(store, odd):
    for call in (store.jobs.get, store.datasets.get, store.datasets.folder):
        with pytest.raises(NotFound):
            call(OWNER, odd)
    assert store.keys.owner(odd) is None
    assert store.jobs.page(OWNER, metadata={odd: odd}).data == []
    with pytest.raises(Invalid, match="not a cursor"):
        store.jobs.page(OWNER, after=odd)


def test_pages_are_newest_first_and_hold_still_as_jobs_arrive(store):
    made = [submit(store) for _ in range(4)]
    first = store.jobs.page(OWNER, limit=2)
    submit(store)
    second = store.jobs.page(OWNER, limit=2, after=first.next)
    assert ids(first) + ids(second) == made[::-1]
    assert second.next is None


def test_filters_combine(store):
    a = submit(store, metadata={"team": "red", "run": 1, "best": True})
    b = submit(store, metadata={"team": "red", "run": 2})
    submit(store, metadata={"team": "blue", "run": 1})
    store.queue.cancel(OWNER, b)
    assert ids(store.jobs.page(OWNER, metadata={"team": "red"})) == [b, a]
    assert ids(store.jobs.page(OWNER, metadata={"team": "red", "run": "1", "best": "true"})) == [a]
    assert ids(store.jobs.page(OWNER, metadata={"team": "red"}, status="queued")) == [a]
    assert ids(store.jobs.page(OWNER, status="cancelled")) == [b]


def test_a_job_says_when_no_live_worker_can_run_it(store):
    either, gpu = submit(store), submit(store, device="gpu")
    assert "No worker" in job(store, either).waiting
    join(store)
    assert job(store, either).waiting is None
    assert "GPU" in job(store, gpu).waiting
    backdate(store, workers.c.expires_at, 60)
    assert "No worker" in job(store, either).waiting
    assert store.queue.cancel(OWNER, gpu).parse().waiting is None


def test_epochs_are_kept_once_and_move_the_revision(store):
    job_id = submit(store)
    join(store)
    lease = take(store)
    before = store.jobs.revisions([job_id])[job_id]
    epochs = [Epoch(epoch=number, loss=number) for number in (1, 2, 3)]
    store.leases.record(lease, Report(Progress(epoch=2), epochs[:2]))
    store.leases.record(lease, Report(Progress(epoch=3), epochs[1:]))
    assert store.jobs.epochs(OWNER, job_id) == epochs
    assert store.jobs.epochs(OWNER, job_id, after=2) == epochs[2:]
    assert store.jobs.epochs(OWNER, job_id, after=10**30) == []
    assert store.jobs.revisions([job_id, "job_gone"]) == {job_id: ("running", before.number + 2)}


@pytest.mark.parametrize("open_store", ["sqlite"], indirect=True)
def test_no_hot_query_scans_a_table_that_grows_with_history(store):
    statements = []
    event.listen(
        store.database.engine,
        "before_cursor_execute",
        lambda _, __, sql, values, ___, many: many or statements.append((sql, values)),
    )
    job_id = submit(store)
    join(store)
    store.leases.complete(take(store), Report(), None)
    store.jobs.page(OWNER, status="failed")
    store.jobs.page(OWNER, metadata={"a": "1", "b": "2"}, after="5")
    store.jobs.revisions([job_id])
    store.jobs.epochs(OWNER, job_id, after=3)
    store.recovery.recover()
    store.outbox.claim(limit=1, lease_seconds=1)
    store.figures()
    store.queue.delete(OWNER, job_id)

    with store.database.read() as db:
        for sql, values in list(statements):
            if sql.startswith(("SELECT", "UPDATE", "DELETE")):
                steps = [
                    row.detail for row in db.exec_driver_sql(f"EXPLAIN QUERY PLAN {sql}", values)
                ]
                scanned = {step.split()[1] for step in steps if step.startswith("SCAN")}
                assert scanned <= {"workers", "owners", "tallies"}, (sql, steps)
                if "FROM jobs" in sql:
                    assert not any("FOR ORDER BY" in step for step in steps), (sql, steps)
