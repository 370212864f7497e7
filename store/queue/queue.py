"""What clients do to jobs: submit, cancel and delete."""

import json
from dataclasses import dataclass

from sqlalchemy import Connection, bindparam, delete, func, insert, select, update

from models.plan.types import Plan
from models.results import Progress
from store.database.connection import Database, now
from store.database.tables import jobs, labels, plans, tasks, webhooks
from store.errors import KeyReused, QueueFull
from store.files.files import Files
from store.files.garbage import discard
from store.ids import digest, new_id, plausible
from store.queue.admission import admitting
from store.queue.broker import Broker
from store.queue.endings import end_job, job_folder
from store.records.datasets import folder_key
from store.records.deletions import note_deleted, was_deleted
from store.records.job import StoredJob
from store.records.jobs import label, read_job
from store.records.keys import ensure_owner
from store.settings import Settings

# How long an idempotency key outlasts its job.
KEY_SECONDS = 24 * 3600

NEW_TASK = insert(tasks).values(token=0, losses=0).returning(tasks.c.id)

_QUEUED = select(func.count()).where(jobs.c.owner == bindparam("owner"), jobs.c.status == "queued")
_REPEAT = select(jobs.c.id, jobs.c.request_digest).where(jobs.c.request_key == bindparam("key"))
_NEW_JOB = (
    insert(jobs)
    .values(status="queued", revision=0, attempts=0, created_at=now, turn=now)
    .values(progress=Progress().model_dump_json(), artifacts="[]", result="null", error="null")
    .returning(jobs.c.seq)
)


@dataclass(frozen=True)
class Idempotency:
    """A request's `Idempotency-Key`, and its body or a fingerprint of it."""

    key: str
    body: str


class Queue:
    def __init__(
        self, settings: Settings, database: Database, files: Files, broker: Broker
    ) -> None:
        self._settings = settings
        self._database = database
        self._files = files
        self._broker = broker

    def repeated(self, owner: str, request: Idempotency) -> StoredJob | None:
        """The job that this request made before.

        Raises `KeyReused` if the body differs, or that job was lately deleted.
        """
        with self._database.read() as db:
            return _repeated(db, owner, request)

    def check_room(self, owner: str) -> None:
        """Raise `QueueFull` if `submit` would."""
        with self._database.read() as db:
            self._check_room(db, owner)

    def submit(self, owner: str, plan: Plan, request: Idempotency | None = None) -> StoredJob:
        """Accept a job, whether or not the broker is up.

        Raises `KeyReused`, `QueueFull`, or `NotFound` if the dataset has just been deleted.
        """
        with admitting(self._database, self._broker, durable=True) as db:
            if request and (earlier := _repeated(db, owner, request)):
                return earlier
            self._check_room(db, owner)
            return read_job(db, owner, _insert(db, owner, plan, request))

    def cancel(self, owner: str, job_id: str) -> StoredJob:
        """A running job is `cancelling` until a worker stops, or the sweeper stops waiting."""
        with admitting(self._database, self._broker, durable=True) as db:
            if read_job(db, owner, job_id).status in ("queued", "running"):
                job = db.execute(select(jobs.c.seq).where(jobs.c.id == job_id)).scalar_one()
                running = (tasks.c.job == job) & (tasks.c.state == "running")
                if db.scalar(select(tasks.c.id).where(running).limit(1)):
                    stopping = {
                        "status": "cancelling",
                        "turn": None,
                        "revision": jobs.c.revision + 1,
                    }
                    db.execute(update(jobs).where(jobs.c.seq == job).values(stopping))
                else:
                    end_job(db, job, "cancelled")
            return read_job(db, owner, job_id)

    def delete(self, owner: str, job_id: str) -> bool:
        """Cancel a job and remove it with its files. False if the owner never had it."""
        owned = (jobs.c.id == plausible(job_id)) & (jobs.c.owner == owner)
        with admitting(self._database, self._broker, durable=True) as db:
            job = db.execute(select(jobs.c.seq, jobs.c.request_key).where(owned)).first()
            if job is None:
                return was_deleted(db, owner, job_id)
            note_deleted(db, owner, job_id)
            if job.request_key:
                note_deleted(db, owner, job.request_key)
            end_job(db, job.seq, "cancelled")
            db.execute(delete(jobs).where(owned))
            settled = (webhooks.c.job_id == job_id) & (webhooks.c.status != "pending")
            db.execute(delete(webhooks).where(settled))
            discard(db, job_folder(job_id))
        self._files.remove(job_folder(job_id))
        return True

    def _check_room(self, db: Connection, owner: str) -> None:
        most = self._settings.max_queued_jobs
        if db.execute(_QUEUED, {"owner": owner}).scalar_one() >= most:
            raise QueueFull(
                f"You have {most:,} jobs queued, the most that DITHER_MAX_QUEUED_JOBS allows. "
                "Try again when some have started."
            )


def _repeated(db: Connection, owner: str, request: Idempotency) -> StoredJob | None:
    key = digest(owner, request.key)
    row = db.execute(_REPEAT, {"key": key}).first()
    if row is None:
        if was_deleted(db, owner, key, within=KEY_SECONDS):
            raise KeyReused(
                "This Idempotency-Key made a job that has since been deleted. "
                "To start another, use a new key."
            )
        return None
    if row.request_digest != digest(request.body):
        raise KeyReused(
            f"This Idempotency-Key made {row.id} from another body. "
            "Send that body again, or use a new key."
        )
    return read_job(db, owner, row.id)


def _insert(db: Connection, owner: str, plan: Plan, request: Idempotency | None) -> str:
    spec, job_id = plan.spec, new_id("job")
    dataset_folder = folder_key(db, owner, spec.data.dataset)
    ensure_owner(db, owner)
    row = {
        "id": job_id,
        "owner": owner,
        "name": json.dumps(spec.name),
        "device": spec.device,
        "dataset": spec.data.dataset,
        "timeout_seconds": spec.timeout_seconds,
        "spec": spec.model_dump_json(),
        "warnings": json.dumps(plan.warnings),
        "request_key": request and digest(owner, request.key),
        "request_digest": request and digest(request.body),
    }
    job = db.execute(_NEW_JOB, row).scalar_one()
    stored_plan = {"job": job, "dataset_folder": dataset_folder, "plan": plan.model_dump_json()}
    db.execute(insert(plans), stored_plan)
    db.execute(NEW_TASK, {"job": job, "state": "ready", "work": "{}"})
    if spec.metadata:
        entries = [{"job": job, "digest": label(owner, *entry)} for entry in spec.metadata.items()]
        db.execute(insert(labels), entries)
    if spec.webhook:
        target = {"job_id": job_id, "owner": owner, "target": json.dumps(spec.webhook.url)}
        db.execute(insert(webhooks), {**target, "status": "pending", "attempts": 0})
    return job_id
