from concurrent.futures import ThreadPoolExecutor

import pytest

from models.errors import Failure
from models.results import Epoch, Progress
from models.tasks import Fanout, Finished
from store.database.tables import jobs, tasks
from store.queue.leases import Report, Superseded
from tests.support.records import OWNER, add_dataset, backdate, job, join, sent, submit, take
from tests.support.scripted import RESULT

NOTHING = Report()


def expire(store):
    backdate(store, tasks.c.due_at, 60)
    store.recovery.recover()


def test_a_repeated_message_is_claimed_once(store):
    join(store)
    submit(store)
    [task] = sent(store)
    with ThreadPoolExecutor(4) as pool:
        leases = list(pool.map(lambda worker: store.leases.claim(task, worker), "abcd"))
    assert leases.count(None) == 3


def test_then_runs_once_after_all_parts_and_outputs_keep_their_order(store):
    job_id = submit(store)
    for worker in "abcd":
        join(store, worker)
    fanout = Fanout([{"part": n} for n in range(3)], {"join": True})
    store.leases.fan_out(take(store), NOTHING, fanout)
    first, *rest = [take(store, worker) for worker in "abc"]

    def complete(lease):
        store.leases.complete(lease, NOTHING, f"output {lease.work['part']}")

    with ThreadPoolExecutor() as pool:
        list(pool.map(complete, rest))
    assert sent(store) == []
    complete(first)
    then = take(store)
    assert (then.work, sent(store)) == ({"join": True}, [])
    assert store.leases.outputs(then.job) == ["output 0", "output 1", "output 2"]
    store.leases.finish(then, NOTHING, Finished(RESULT, [], ["Careful."]), [])
    done = job(store, job_id)
    assert (done.status, done.attempts, done.progress.fraction) == ("succeeded", 1, 1)
    assert (done.result, done.warnings[-1]) == (RESULT, "Careful.")


def test_a_part_that_fans_out_is_awaited_to_its_end(store):
    submit(store)
    join(store)
    store.leases.fan_out(take(store), NOTHING, Fanout([{"n": 1}], {"n": 3}))
    store.leases.fan_out(take(store), NOTHING, Fanout([], {"n": 2}))
    for n in (2, 3):
        lease = take(store)
        assert lease.work == {"n": n}
        store.leases.complete(lease, NOTHING, None)


def test_progress_never_goes_back_and_keeps_the_leaderboard(store):
    job_id = submit(store)
    join(store)
    lease = take(store)
    store.leases.record(lease, Report(Progress(fraction=0.5, fits=8, leaderboard=[])))
    store.leases.record(lease, Report(Progress(fraction=0.4, stage="refining")))
    merged = Progress(fraction=0.5, fits=8, leaderboard=[], stage="refining")
    assert job(store, job_id).progress == merged


def test_a_superseded_worker_changes_nothing(store):
    job_id = submit(store)
    frozen = join(store, "frozen")
    stale = take(store, "frozen")
    store.leases.record(stale, NOTHING, checkpoint="saved")
    expire(store)
    assert job(store, job_id).status == "queued"
    fresh = take(store, "another")
    assert (fresh.checkpoint, fresh.token) == ("saved", stale.token + 1)

    before = store.jobs.get(OWNER, job_id)
    late, leases = Report(Progress(epoch=9), [Epoch(epoch=9, loss=0)]), store.leases
    for write in (
        lambda: leases.record(stale, late, checkpoint="stale"),
        lambda: leases.hand_back(stale, late),
        lambda: leases.complete(stale, late, "stale"),
        lambda: leases.fan_out(stale, late, Fanout([], {})),
        lambda: leases.fail(stale, late, Failure("stale", "Stale.")),
        lambda: leases.finish(stale, late, Finished(RESULT, []), []),
    ):
        with pytest.raises(Superseded):
            write()
    assert (store.jobs.get(OWNER, job_id), store.jobs.epochs(OWNER, job_id)) == (before, [])
    assert before.parse().attempts == 2

    backdate(store, tasks.c.due_at, 60)
    leases.heartbeat(frozen, ready=True, lease=stale)
    store.recovery.recover()
    assert job(store, job_id).status == "queued"


def test_a_heartbeat_renews_the_lease(store):
    job_id = submit(store)
    worker = join(store)
    lease = take(store)
    backdate(store, tasks.c.due_at, 60)
    store.leases.heartbeat(worker, ready=True, lease=lease)
    store.recovery.recover()
    assert job(store, job_id).status == "running"


def test_lost_workers_count_against_a_job_and_handing_back_does_not(open_store):
    store = open_store(max_worker_losses=2)
    add_dataset(store)
    job_id, behind = submit(store), submit(store)
    join(store)
    for _ in range(3):
        store.leases.hand_back(take(store), NOTHING)
    for _ in range(2):
        assert take(store).job_id == job_id
        expire(store)
    lost = job(store, job_id)
    assert (lost.status, lost.error.code, lost.attempts) == ("failed", "worker_lost", 5)
    assert take(store).job_id == behind


def test_the_timeout_runs_from_the_first_start(store):
    job_id = submit(store, timeout_seconds=100)
    backdate(store, jobs.c.created_at, 200)
    join(store)
    store.leases.hand_back(take(store), NOTHING)
    store.recovery.recover()
    assert job(store, job_id).status == "queued"
    backdate(store, jobs.c.started_at, 200)
    store.recovery.recover()
    assert job(store, job_id).error.code == "timeout"
    assert sent(store) == []


def test_a_job_that_ends_late_times_out_even_between_two_sweeps(store):
    join(store)
    job_id = submit(store, timeout_seconds=100)
    lease = take(store)
    backdate(store, jobs.c.started_at, 200)
    with pytest.raises(Superseded):
        store.leases.finish(lease, NOTHING, Finished(RESULT, []), [])
    assert job(store, job_id).error.code == "timeout"


def test_a_job_that_keeps_advancing_outlasts_any_number_of_workers(open_store):
    store = open_store(max_worker_losses=2)
    add_dataset(store)
    join(store)
    job_id = submit(store)
    for number in range(4):
        store.leases.record(take(store), NOTHING, checkpoint=f"checkpoint-{number}")
        expire(store)
    assert job(store, job_id).status == "queued"
    take(store)
    expire(store)
    assert job(store, job_id).error.code == "worker_lost"
