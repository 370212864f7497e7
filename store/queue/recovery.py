"""Taking tasks back from workers that are gone, and sending again what the broker lost."""

import structlog
from sqlalchemy import ColumnElement, Connection, case, delete, select, update

from models.errors import Failure
from store.database.connection import Database, now
from store.database.tables import jobs, tasks, workers
from store.queue.admission import admitting
from store.queue.broker import Broker
from store.queue.endings import end_job
from store.settings import Settings

OVERDUE = jobs.c.started_at + jobs.c.timeout_seconds < now

log = structlog.get_logger()


class Recovery:
    def __init__(self, settings: Settings, database: Database, broker: Broker) -> None:
        self._database = database
        self._broker = broker
        self._most_losses = settings.max_worker_losses

    def worker_gone(self, worker: str, cause: str) -> None:
        """Forget a worker that is known to be dead, without waiting for its lease to end."""
        with admitting(self._database, self._broker, durable=False) as db:
            db.execute(delete(workers).where(workers.c.id == worker))
            self._take_back(db, tasks.c.worker == worker, cause)

    def recover(self) -> None:
        """Settle whatever is overdue. Any number of processes may do so at once."""
        with admitting(self._database, self._broker, durable=False) as db:
            db.execute(delete(workers).where(workers.c.expires_at < now))
            for job in db.scalars(select(jobs.c.seq).where(jobs.c.status == "cancelling")).all():
                end_job(db, job, "cancelled")
            late = select(jobs.c.seq, jobs.c.timeout_seconds).where(
                jobs.c.status.in_(("queued", "running")), OVERDUE
            )
            for job, seconds in db.execute(late).all():
                end_job(db, job, "failed", timed_out(seconds))
            self._take_back(db, tasks.c.due_at < now, "stopped answering")
            _unsend(db)

    def _take_back(self, db: Connection, which: ColumnElement[bool], cause: str) -> None:
        columns = tasks.c.id, tasks.c.job, tasks.c.losses, jobs.c.id, jobs.c.status
        query = select(*columns).join(jobs)
        for task, job, losses, job_id, status in db.execute(
            query.where(tasks.c.state == "running", which)
        ).all():
            log.warning("a worker was lost", job_id=job_id, task=task, cause=cause)
            if status == "cancelling":
                end_job(db, job, "cancelled")
            elif losses + 1 >= self._most_losses:
                detail = f"The job lost its worker {losses + 1} times. The last one {cause}."
                end_job(db, job, "failed", Failure("worker_lost", detail))
            else:
                db.execute(update(tasks).where(tasks.c.id == task).values(losses=losses + 1))
                release(db, task, job)


def release(db: Connection, task: int, job: int) -> None:
    """Make a running task ready again. Its job is `queued` while nothing else of it runs."""
    db.execute(update(tasks).where(tasks.c.id == task).values(state="ready", worker=None))
    running = select(tasks.c.id).where(tasks.c.job == job, tasks.c.state == "running").exists()
    db.execute(
        update(jobs)
        .where(jobs.c.seq == job, jobs.c.status == "running")
        # It has waited its turn once already.
        .values(turn=jobs.c.created_at, revision=jobs.c.revision + 1)
        .values(status=case((running, "running"), else_="queued"))
    )


def timed_out(seconds: float) -> Failure:
    return Failure(
        "timeout",
        f"The job ran past its timeout_seconds of {seconds:g}. Raise it, or train fewer epochs.",
    )


def _unsend(db: Connection) -> None:
    """Put tasks that no worker took back at the front, to be sent again if one is idle."""
    untaken = update(tasks).where(tasks.c.state == "sent", tasks.c.due_at < now)
    if waiting := db.scalars(untaken.values(state="ready").returning(tasks.c.job)).all():
        front = update(jobs).where(jobs.c.seq.in_(waiting))
        db.execute(front.values(turn=jobs.c.created_at))
