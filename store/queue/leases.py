"""What workers do to tasks. Every write is conditional on the task's token."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, bindparam, case, func, select, update

from models.errors import Failure
from models.plan.types import Plan
from models.results import Epoch, Progress
from models.tasks import Fanout, Finished, Work
from store.database.connection import Database, now, upsert
from store.database.tables import epochs, jobs, plans, tasks
from store.queue.admission import admitting, end_turn
from store.queue.broker import Broker
from store.queue.endings import end_job, job_folder
from store.queue.queue import NEW_TASK
from store.queue.recovery import OVERDUE, release, timed_out
from store.records.job import ARTIFACTS, Artifact
from store.records.workers import Identity, note_alive
from store.settings import Settings

_this_task = tasks.c.id == bindparam("task_id")
_this_job = jobs.c.seq == bindparam("job_seq")
_held = _this_task & (tasks.c.token == bindparam("held")) & (tasks.c.state == "running")
_lease_end = now + bindparam("lease_seconds")

_CLAIM = (
    update(tasks)
    .where(_this_task, tasks.c.state == "sent")
    .values(state="running", token=tasks.c.token + 1, due_at=_lease_end)
    .returning(*tasks.c["job", "token", "work", "checkpoint"])
)
_START = (
    update(jobs)
    .where(_this_job, jobs.c.status != "cancelling")
    .values(
        status="running",
        started_at=func.coalesce(jobs.c.started_at, now),
        attempts=jobs.c.attempts + case((jobs.c.attempts == 0, 1), else_=bindparam("restarts")),
        revision=jobs.c.revision + 1,
    )
    .returning(jobs.c.id, jobs.c.owner, (now - jobs.c.started_at).label("elapsed"))
)
_HOLDING = (
    select(*jobs.c["status", "progress", "timeout_seconds"], tasks.c.follower)
    .add_columns(OVERDUE.label("overdue"))
    .join_from(tasks, jobs)
    .where(_held)
)
_RENEW = update(tasks).where(_held).values(due_at=_lease_end)
_CHANGE_TASK = update(tasks).where(_this_task)
_CHANGE_JOB = update(jobs).where(_this_job).values(revision=jobs.c.revision + 1)
_part = tasks.alias()
_UNBLOCK = (
    update(tasks)
    .where(_this_task, tasks.c.state == "blocked")
    .where(~select(_part).where(_part.c.follower == tasks.c.id, _part.c.state != "done").exists())
    .values(state="ready")
)
_OUTPUTS = (
    select(tasks.c.output)
    .where(tasks.c.job == bindparam("job_seq"), tasks.c.output.is_not(None))
    .order_by(tasks.c.id)
)


class Superseded(BaseException):
    """The task is no longer this worker's. Not an `Exception`, so that no task swallows it."""


@dataclass(frozen=True)
class Lease:
    task: int
    token: int
    job: int
    job_id: str
    owner: str
    work: Work
    checkpoint: str | None
    elapsed_seconds: float

    @property
    def folder(self) -> str:
        """Where this attempt's checkpoints and output go."""
        return f"{job_folder(self.job_id)}/work/{self.task}-{self.token}"

    @property
    def artifact_folder(self) -> str:
        return f"{job_folder(self.job_id)}/artifacts-{self.task}-{self.token}"

    @property
    def names(self) -> dict[str, int]:
        return {"task_id": self.task, "held": self.token}


@dataclass(frozen=True)
class Report:
    """What a task has reported since the last write."""

    progress: Progress | None = None
    epochs: Sequence[Epoch] = ()


class Leases:
    """Each write for a lease raises `Superseded`, and changes nothing, unless it is still held."""

    def __init__(self, settings: Settings, database: Database, broker: Broker) -> None:
        self._database = database
        self._broker = broker
        self._seconds = settings.lease_seconds

    def heartbeat(self, worker: Identity, *, ready: bool, lease: Lease | None = None) -> None:
        """Show that a worker lives, renew its lease, and admit work for it if it is idle."""
        with admitting(self._database, self._broker, durable=False) as db:
            note_alive(db, worker, ready=ready, lease_seconds=self._seconds)
            if lease is not None:
                db.execute(_RENEW, {**lease.names, "lease_seconds": self._seconds})

    def claim(self, task: int, worker: str) -> Lease | None:
        """None if the message was a repeat, or its job has ended."""
        with self._database.write(durable=False) as db:
            values = {"task_id": task, "worker": worker, "lease_seconds": self._seconds}
            row = db.execute(_CLAIM, values).first()
            if row is None:
                return None
            job = db.execute(_START, {"job_seq": row.job, "restarts": int(row.token > 1)}).first()
            if job is None:
                end_job(db, row.job, "cancelled")
                return None
        return Lease(
            task=task,
            token=row.token,
            job=row.job,
            job_id=job.id,
            owner=job.owner,
            work=json.loads(row.work),
            checkpoint=row.checkpoint,
            elapsed_seconds=job.elapsed,
        )

    def inputs(self, job: int) -> tuple[Plan, str]:
        """A job's plan, and the key of its dataset's folder."""
        with self._database.read() as db:
            row = db.execute(select(plans).where(plans.c.job == job)).one()
        return Plan.model_validate_json(row.plan), row.dataset_folder

    def outputs(self, job: int) -> list[str]:
        with self._database.read() as db:
            return list(db.scalars(_OUTPUTS, {"job_seq": job}))

    def record(self, lease: Lease, report: Report, *, checkpoint: str | None = None) -> None:
        """Write progress and publish a checkpoint. With neither, only check the lease."""
        if report == Report() and checkpoint is None:
            with self._database.read() as db:
                if _may_go_on(db.execute(_HOLDING, lease.names).first()):
                    return
        # The checkpoint that this one replaces is about to be removed.
        with self._holding(lease, report, durable=checkpoint is not None) as (db, _):
            if checkpoint is not None:
                # A task that gets further each time is not what kills its workers.
                advanced = {"checkpoint": checkpoint, "losses": 0}
                db.execute(_CHANGE_TASK, {"task_id": lease.task, **advanced})

    def hand_back(self, lease: Lease, report: Report) -> None:
        """Let another worker resume the task. This does not count against it."""
        with self._holding(lease, report) as (db, _):
            release(db, lease.task, lease.job)

    def complete(self, lease: Lease, report: Report, output: str | None) -> None:
        with self._holding(lease, report) as (db, held):
            db.execute(_CHANGE_TASK, {"task_id": lease.task, "state": "done", "output": output})
            db.execute(_UNBLOCK, {"task_id": held.follower})
            end_turn(db, lease.job, lease.owner)

    def fan_out(self, lease: Lease, report: Report, fanout: Fanout) -> None:
        """`then` takes this task's place, so whatever waited for this one now waits for it."""
        with self._holding(lease, report) as (db, held):
            db.execute(_CHANGE_TASK, {"task_id": lease.task, "state": "done"})
            parts = [
                {"job": lease.job, "state": "ready", "work": json.dumps(work)}
                for work in fanout.parts
            ]
            # The parts are made first, since outputs are ordered by task.
            ids = db.scalars(NEW_TASK, parts).all() if parts else []
            then = {"job": lease.job, "follower": held.follower, "work": json.dumps(fanout.then)}
            follower = db.scalar(NEW_TASK, {**then, "state": "blocked" if parts else "ready"})
            db.execute(update(tasks).where(tasks.c.id.in_(ids)).values(follower=follower))
            end_turn(db, lease.job, lease.owner)

    def finish(
        self, lease: Lease, report: Report, end: Finished, artifacts: list[Artifact]
    ) -> None:
        with self._holding(lease, report, durable=True) as (db, held):
            earlier = db.execute(
                select(jobs.c.warnings).where(jobs.c.seq == lease.job)
            ).scalar_one()
            done = {"fraction": 1.0, "eta_seconds": 0.0, "stage": None, "leaderboard": None}
            progress = _merged(held.progress, report.progress).model_copy(update=done)
            end_job(
                db,
                lease.job,
                "failed" if end.failure else "succeeded",
                end.failure,
                progress=progress.model_dump_json(),
                result=end.result.model_dump_json(),
                warnings=json.dumps(list(dict.fromkeys(json.loads(earlier) + end.warnings))),
                artifacts=ARTIFACTS.dump_json(artifacts).decode(),
                artifact_folder=lease.artifact_folder,
            )

    def fail(self, lease: Lease, report: Report, failure: Failure) -> None:
        with self._holding(lease, report, durable=True) as (db, _):
            end_job(db, lease.job, "failed", failure)

    @contextmanager
    def _holding(
        self, lease: Lease, report: Report, *, durable: bool = False
    ) -> Iterator[tuple[Connection, Any]]:
        """A transaction for the lease's holder, which also writes its report."""
        with admitting(self._database, self._broker, durable=durable) as db:
            held = db.execute(_HOLDING, lease.names).first()
            if held is not None and _may_go_on(held):
                _write_report(db, lease.job, held.progress, report)
                yield db, held
                return
            if held is not None and held.status == "running":
                end_job(db, lease.job, "failed", timed_out(held.timeout_seconds))
            elif held is not None:
                end_job(db, lease.job, "cancelled")
        raise Superseded


def _may_go_on(held: Any) -> bool:
    return held is not None and held.status == "running" and not held.overdue


def _write_report(db: Connection, job: int, stored: str, report: Report) -> None:
    if report.progress is not None:
        progress = _merged(stored, report.progress).model_dump_json()
        db.execute(_CHANGE_JOB, {"job_seq": job, "progress": progress})
    if report.epochs:
        rows = [
            {"job": job, "epoch": e.epoch, "scores": e.model_dump_json()} for e in report.epochs
        ]
        new = upsert(db, epochs)
        again = {"scores": new.excluded.scores}
        db.execute(new.on_conflict_do_update(index_elements=["job", "epoch"], set_=again), rows)


def _merged(stored: str, progress: Progress | None) -> Progress:
    earlier = Progress.model_validate_json(stored)
    return earlier if progress is None else merge_progress(earlier, progress)


def merge_progress(earlier: Progress, later: Progress) -> Progress:
    """Parts of a job report out of order, and only some of them know the leaderboard."""
    fits = [progress.fits for progress in (earlier, later) if progress.fits is not None]
    kept = {
        "fraction": max(earlier.fraction, later.fraction),
        "fits": max(fits, default=None),
        "leaderboard": earlier.leaderboard if later.leaderboard is None else later.leaderboard,
    }
    return later.model_copy(update=kept)
