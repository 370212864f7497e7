"""Jobs put straight into a store, and workers played by the test."""

import functools
import os
import tempfile
from pathlib import Path

from sqlalchemy import select, update

from models.data.builtin import write_builtin
from models.data.dataset import Dataset
from models.data.info import DatasetInfo
from models.limits import Limits
from models.plan.planner import make_plan
from models.spec.job import JobSpec, WebhookSpec
from store.database.tables import tasks
from store.records.workers import Identity

OWNER = "default"
INFO = DatasetInfo(kind="table", rows=1, shape=[1])


@functools.cache
def wine_plan():
    with tempfile.TemporaryDirectory() as folder:
        write_builtin("wine", Path(folder))
        spec = JobSpec.model_validate({"data": {"dataset": "builtin:wine"}})
        return make_plan(spec, Dataset(Path(folder)), Limits())


def plan(dataset="builtin:wine", webhook=None, **fields):
    """A real plan, with these fields of its spec replaced."""
    spec = wine_plan().spec
    fields["data"] = spec.data.model_copy(update={"dataset": dataset})
    fields["webhook"] = webhook and WebhookSpec(url=webhook)
    return wine_plan().model_copy(update={"spec": spec.model_copy(update=fields)})


def add_dataset(store, content="builtin:wine", owner=None):
    """A one-file dataset: an upload if it has an owner, else a built-in."""
    with store.files.scratch() as folder:
        (folder / "data").write_text(content)
        if owner is None:
            return store.datasets.add_builtin(content, folder, INFO)
        return store.datasets.add(owner, "data.csv", content, folder, INFO)


def submit(store, owner=OWNER, **fields):
    return store.queue.submit(owner, plan(**fields)).id


def job(store, job_id, owner=OWNER):
    return store.jobs.get(owner, job_id).parse()


def join(store, name="worker", device="cpu"):
    """Announce an idle worker."""
    identity = Identity(id=name, host="elsewhere", pid=1, device=device, gpu=None, threads=1)
    store.leases.heartbeat(identity, ready=True)
    return identity


def sent(store):
    """The ids of the tasks that are in the broker."""
    with store.database.read() as db:
        return db.scalars(select(tasks.c.id).where(tasks.c.state == "sent").order_by("id")).all()


def take(store, worker="worker"):
    return store.leases.claim(sent(store)[0], worker)


def backdate(store, column, seconds):
    """Move a time into the past, in place of waiting."""
    with store.database.write() as db:
        db.execute(update(column.table).values({column: column - seconds}))


def stored_files(store, folder="jobs"):
    root = store.settings.data_dir / "files"
    # Unlike `rglob`, a walk passes over folders that the sweeper removes meanwhile.
    paths = (Path(parent, name) for parent, _, names in os.walk(root / folder) for name in names)
    return sorted(str(path.relative_to(root)) for path in paths)
