"""A job as clients see it."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from pydantic import Field, JsonValue, TypeAdapter
from sqlalchemy import case, select

from models.results import Progress, Result
from models.spec.job import JobSpec
from models.values import Value
from store.database.connection import now
from store.database.tables import jobs, webhooks, workers
from store.records.pages import AnyRow

Status = Literal["queued", "running", "cancelling", "succeeded", "failed", "cancelled"]
UNFINISHED = ("queued", "running", "cancelling")
FINAL = ("succeeded", "failed", "cancelled")

WAITING = {
    "auto": "No worker is running. Start one with `dither worker`.",
    "cpu": "This job asks for a CPU, and no CPU worker is running.",
    "gpu": "This job asks for a GPU, and no GPU worker is running.",
}


class Artifact(Value):
    name: str
    url: str
    bytes: int
    sha256: str


class JobError(Value):
    code: str
    detail: str


class WebhookState(Value):
    status: Literal["pending", "delivered", "failed"]
    attempts: int
    last_error: str | None


class Job(Value):
    id: str
    name: str | None
    status: Status
    attempts: int = Field(description="How many times the job was started.")
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    waiting: str | None = Field(description="Set while no live worker can run the job.")
    progress: Progress
    spec: JobSpec
    result: Result | None
    artifacts: list[Artifact]
    webhook: WebhookState | None
    warnings: list[str]
    error: JobError | None


@dataclass(frozen=True)
class StoredJob:
    """`json` is a `Job`, put together from stored text without parsing it."""

    id: str
    status: Status
    revision: int
    json: str

    @property
    def finished(self) -> bool:
        return self.status in FINAL

    def parse(self) -> Job:
        return Job.model_validate_json(self.json)


ARTIFACTS = TypeAdapter(list[Artifact])
DOCUMENTS = ("name", "progress", "spec", "result", "artifacts", "warnings", "error")

_has_worker = (
    select(workers.c.id)
    .where(workers.c.expires_at > now)
    .where((jobs.c.device == "auto") | (jobs.c.device == workers.c.device))
    .exists()
)
JOB_VIEW = select(
    *jobs.c["seq", "id", "status", "revision", "attempts", "device"],
    *jobs.c["created_at", "started_at", "finished_at"],
    *jobs.c[DOCUMENTS],
    case((jobs.c.finished_at.is_(None), _has_worker), else_=True).label("has_worker"),
    webhooks.c.status.label("webhook_status"),
    webhooks.c.attempts.label("webhook_attempts"),
    webhooks.c.last_error,
).select_from(jobs.outerjoin(webhooks, webhooks.c.job_id == jobs.c.id))


def stored_job(row: AnyRow) -> StoredJob:
    """Read a row of `JOB_VIEW`."""
    webhook: JsonValue = row.webhook_status and {
        "status": row.webhook_status,
        "attempts": row.webhook_attempts,
        "last_error": row.last_error,
    }
    head = {
        "id": row.id,
        "status": row.status,
        "attempts": row.attempts,
        "created_at": timestamp(row.created_at),
        "started_at": timestamp(row.started_at),
        "finished_at": timestamp(row.finished_at),
        "waiting": None if row.has_worker else WAITING[row.device],
        "webhook": webhook,
    }
    documents = "".join(f', "{name}": {getattr(row, name)}' for name in DOCUMENTS)
    return StoredJob(row.id, row.status, row.revision, f"{json.dumps(head)[:-1]}{documents}}}")


def timestamp(seconds: float | None) -> str | None:
    if seconds is None:
        return None
    moment = datetime.fromtimestamp(seconds, UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
