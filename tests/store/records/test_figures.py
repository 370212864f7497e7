from models.errors import Failure
from store.database.tables import jobs
from store.queue.leases import Report
from tests.support.records import OWNER, backdate, join, submit, take


def test_figures_count_the_queue_and_never_forget_a_finished_job(store):
    failing = submit(store)
    submit(store, device="gpu")
    join(store)
    lease = take(store)
    backdate(store, jobs.c.created_at, 100)
    backdate(store, jobs.c.started_at, 100)
    store.leases.fail(lease, Report(), Failure("diverged", "Lower the learning rate."))
    store.queue.delete(OWNER, failing)

    figures = store.figures()
    assert figures.queued == {"auto": 0, "cpu": 0, "gpu": 1}
    assert figures.oldest_queued_seconds["gpu"] > 99
    assert figures.finished == {"succeeded": 0, "failed": 1, "cancelled": 0}
    assert figures.failures == {"diverged": 1}
    assert [dict(figures.duration_buckets)[bound] for bound in (60, 300, 900)] == [0, 1, 1]
    assert figures.workers == {"cpu": 1, "gpu": 0}


def test_workers_name_only_the_askers_jobs(store):
    job_id = submit(store, "ada")
    join(store)
    take(store)
    assert [(w.status, w.job) for w in store.workers.live("ada")] == [("training", job_id)]
    assert [(w.status, w.job) for w in store.workers.live("bo")] == [("training", None)]
