from models.errors import Failure
from models.tasks import Fanout
from store.queue.leases import Report
from tests.support.records import join, sent, submit, take


def start_study(store, owner, parts):
    job_id = submit(store, owner)
    store.leases.fan_out(take(store), Report(), Fanout([{"part": n} for n in range(parts)], {}))
    return job_id


def run_next(store):
    lease = take(store)
    store.leases.fail(lease, Report(), Failure("test", "Over."))
    return lease


def test_only_as_many_tasks_are_sent_as_there_are_idle_workers(store):
    for _ in range(5):
        submit(store)
    assert sent(store) == []
    join(store, "a")
    join(store, "b")
    assert len(sent(store)) == 2
    take(store, "a")
    store.recovery.recover()
    assert len(sent(store)) == 1


def test_one_owners_jobs_run_in_order(store):
    made = [submit(store) for _ in range(6)]
    join(store)
    assert [run_next(store).job_id for _ in made] == made


def test_a_small_job_waits_for_one_pack_of_a_study(store):
    join(store)
    study = start_study(store, "ada", 500)
    pack = take(store)
    small = submit(store, "ada")
    store.leases.complete(pack, Report(), None)
    assert run_next(store).job_id == small
    assert take(store).job_id == study


def test_a_backlog_cannot_starve_another_owner(store):
    for owner in ["ada"] * 6 + ["bo"] * 2:
        submit(store, owner)
    join(store)
    assert [run_next(store).owner for _ in range(6)] == ["ada", "bo", "ada", "bo", "ada", "ada"]


def test_a_free_worker_goes_to_the_owner_with_fewer_tasks_under_way(store):
    for owner in ["ada"] * 3 + ["bo"] * 3:
        submit(store, owner)
    join(store, "slow")
    assert take(store, "slow").owner == "ada"
    join(store)
    assert [run_next(store).owner for _ in range(4)] == ["bo", "bo", "bo", "ada"]


def test_a_job_for_an_absent_device_blocks_no_one(store):
    gpu, cpu = submit(store, device="gpu"), submit(store, device="cpu")
    join(store)
    assert run_next(store).job_id == cpu
    assert sent(store) == []
    join(store, "with a gpu", "gpu")
    assert take(store, "with a gpu").job_id == gpu
