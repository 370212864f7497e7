import sqlite3
from contextlib import closing

from store.database.tables import garbage, jobs
from store.files.garbage import collect
from store.queue.broker import QUEUES, Message
from store.settings import Settings
from store.store import Store
from store.sweeper import tidy
from tests.support.records import OWNER, backdate, stored_files, submit


def write(store, key):
    with store.files.scratch() as folder:
        (folder / "file").touch()
        store.files.put(folder / "file", key)


def test_an_ended_jobs_files_go_even_if_written_late_and_unknown_files_stay(store):
    ended, waiting = submit(store), submit(store)
    kept = sorted([f"jobs/{waiting}/work/checkpoint", "jobs/job_unknown/model"])
    for key in (*kept, f"jobs/{ended}/work/checkpoint"):
        write(store, key)
    store.queue.cancel(OWNER, ended)
    collect(store.database, store.files)
    assert stored_files(store) == kept
    write(store, f"jobs/{ended}/work/late")
    backdate(store, garbage.c.due_at, 2 * 3600)
    collect(store.database, store.files)
    assert stored_files(store) == kept


def test_finished_jobs_are_deleted_only_under_a_retention(store, open_store):
    old, recent, queued = submit(store), submit(store), submit(store)
    store.queue.cancel(OWNER, old)
    backdate(store, jobs.c.finished_at, 3 * 24 * 3600)
    store.queue.cancel(OWNER, recent)
    tidy(store)
    assert len(store.jobs.page(OWNER).data) == 3
    tidy(open_store(retention_days=2))
    assert [job.id for job in store.jobs.page(OWNER).data] == [queued, recent]


def test_delivered_messages_are_pruned(tmp_path):
    store = Store(Settings(data_dir=tmp_path))
    store.broker.publish([Message(1, "auto"), Message(2, "auto")])
    with store.broker.app.connection_for_read() as connection:
        assert connection.default_channel.basic_get(QUEUES["auto"], no_ack=True)
    tidy(store)
    with closing(sqlite3.connect(tmp_path / "queue.sqlite3")) as queue:
        assert queue.execute("SELECT visible FROM kombu_message").fetchall() == [(1,)]
