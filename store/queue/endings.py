"""The one way in which a job reaches its final state."""

import json
from typing import Any

from sqlalchemy import Connection, bindparam, delete, update

from models.errors import Failure
from store.database.connection import now
from store.database.tables import jobs, tasks, webhooks
from store.files.garbage import discard
from store.records.figures import tally
from store.records.job import JobError, Status, timestamp

_END = (
    update(jobs)
    .where(jobs.c.seq == bindparam("job_seq"), jobs.c.finished_at.is_(None))
    .values(finished_at=now, turn=None, revision=jobs.c.revision + 1)
    .returning(*jobs.c["id", "started_at", "finished_at", "artifact_folder", "spec"])
)
_DROP_TASKS = delete(tasks).where(tasks.c.job == bindparam("job_seq"))


def job_folder(job_id: str) -> str:
    return f"jobs/{job_id}"


def end_job(
    db: Connection, job: int, status: Status, failure: Failure | None = None, **columns: Any
) -> None:
    """Does nothing to a finished job. Dropping the tasks voids every lease on them."""
    if failure is not None:
        columns["error"] = JobError(code=failure.code, detail=failure.detail).model_dump_json()
    row = db.execute(_END, {"job_seq": job, "status": status, **columns}).first()
    if row is None:
        return
    db.execute(_DROP_TASKS, {"job_seq": job})
    discard(db, job_folder(row.id), keep=row.artifact_folder)
    seconds = row.finished_at - (row.started_at or row.finished_at)
    tally(db, status, failure.code if failure else "", seconds)

    spec = json.loads(row.spec)
    if spec.get("webhook"):
        event = {
            "type": f"job.{status}",
            "timestamp": timestamp(row.finished_at),
            "data": {"id": row.id, "status": status, "metadata": spec["metadata"]},
        }
        owed = update(webhooks).where(webhooks.c.job_id == row.id)
        db.execute(owed.values(payload=json.dumps(event), due_at=now))
