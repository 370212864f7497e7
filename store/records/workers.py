"""The training processes that are alive."""

from datetime import datetime
from typing import Literal

from pydantic import Field
from sqlalchemy import Connection, select

from models.values import Value
from store.database.connection import Database, now, upsert
from store.database.tables import jobs, tasks, workers


class Identity(Value):
    """One training process. A restarted one is another."""

    id: str
    host: str
    pid: int
    device: Literal["cpu", "gpu"]
    gpu: str | None = Field(description="Its entry of `CUDA_VISIBLE_DEVICES`.")
    threads: int


class Worker(Identity):
    status: Literal["starting", "idle", "training"]
    job: str | None = Field(description="What it is training, unless that is another owner's.")
    started_at: datetime
    seen_at: datetime


class Workers:
    def __init__(self, database: Database) -> None:
        self._database = database

    def live(self, owner: str | None = None) -> list[Worker]:
        """Only `owner`'s jobs are named."""
        running = (tasks.c.worker == workers.c.id) & (tasks.c.state == "running")
        query = (
            select(workers, jobs.c.id.label("job_id"), jobs.c.owner)
            .select_from(workers.outerjoin(tasks, running).outerjoin(jobs))
            .where(workers.c.expires_at > now)
            .order_by(workers.c.started_at, workers.c.id)
        )
        with self._database.read() as db:
            rows = {row.id: row for row in db.execute(query)}
        return [
            Worker(
                **row._asdict(),
                status="training" if row.job_id else "idle" if row.ready else "starting",
                job=row.job_id if row.owner == owner else None,
            )
            for row in rows.values()
        ]


def note_alive(db: Connection, worker: Identity, *, ready: bool, lease_seconds: float) -> None:
    beat = worker.model_dump() | {"ready": ready, "seen_at": now, "expires_at": now + lease_seconds}
    statement = upsert(db, workers).values(**beat, started_at=now)
    db.execute(statement.on_conflict_do_update(index_elements=["id"], set_=beat))
