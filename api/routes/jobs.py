"""Submitting, following and removing jobs."""

import asyncio
from typing import Annotated

import structlog
from fastapi import APIRouter, Header, Query, Response

from api import submission
from api.dependencies import Owner, PartsDep, StoreDep, body
from api.openapi.operations import errors, json_of, takes
from api.schemas import EpochPage, JobPage, JobQuery, RawJson
from models.errors import Invalid
from models.plan.types import Plan
from models.spec.job import JobSpec
from store.ids import missing
from store.records.job import FINAL, Job

METADATA = "metadata."
MOST_FILTERS = 50

router = APIRouter(prefix="/v1/jobs", tags=["jobs"])
log = structlog.get_logger()

SpecBody = Annotated[JobSpec, body(JobSpec)]
IdempotencyKey = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        min_length=1,
        max_length=255,
        description="A repeat with the same key and body returns the first job.",
    ),
]
Wait = Annotated[float, Query(ge=0, le=60, description="Seconds to wait for the job to finish.")]


@router.get("/{job_id}", response_model=Job, responses=errors(404))
async def get_job(job_id: str, owner: Owner, parts: PartsDep, wait: Wait = 0) -> Response:
    """The job now or, with `wait`, as soon as it finishes or the time is up."""
    job = await asyncio.to_thread(parts.store.jobs.get, owner, job_id)
    if wait and not job.finished:
        await parts.watcher.until(job_id, lambda now: now.status in FINAL, wait)
        job = await asyncio.to_thread(parts.store.jobs.get, owner, job_id)
    return RawJson(job.json)


@router.post(
    "",
    status_code=202,
    response_model=Job,
    openapi_extra=takes(json_of(JobSpec)),
    responses=errors(404, 413, 415, 429, 507),
)
async def submit_job(
    spec: SpecBody, owner: Owner, parts: PartsDep, key: IdempotencyKey = None
) -> Response:
    """Check a spec and queue it. With `search` it is a study."""
    job = await submission.submit(parts, owner, spec, key)
    log.info("job accepted", job_id=job.id, owner=owner)
    return RawJson(job.json, 202, {"Location": f"/v1/jobs/{job.id}"})


@router.post("/validate", openapi_extra=takes(json_of(JobSpec)), responses=errors(413, 415, 429))
async def validate_job(spec: SpecBody, owner: Owner, parts: PartsDep) -> Plan:
    """The plan that submitting would follow. Fails exactly when submitting would."""
    return await submission.check(parts, owner, spec)


@router.get("", response_model=JobPage)
def list_jobs(query: Annotated[JobQuery, Query()], owner: Owner, store: StoreDep) -> Response:
    """Your jobs, newest first. Add `metadata.KEY=VALUE` for each entry that must match."""
    page = store.jobs.page(
        owner, status=query.status, metadata=_metadata(query), limit=query.limit, after=query.after
    )
    return RawJson.page((job.json for job in page.data), page.next)


@router.get("/{job_id}/plan", responses=errors(404))
def get_plan(job_id: str, owner: Owner, store: StoreDep) -> Plan:
    """The plan that the job follows: layers, noise sites, rows and each column's role."""
    return store.jobs.plan(owner, job_id)


@router.get("/{job_id}/metrics", response_model=EpochPage, responses=errors(404))
def list_epochs(
    job_id: str,
    owner: Owner,
    store: StoreDep,
    after: Annotated[int, Query(ge=0, description="The last epoch that you have.")] = 0,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 10_000,
) -> Response:
    """A row per epoch so far, from 1."""
    rows = store.jobs.epochs_json(owner, job_id, after=after, limit=limit + 1)
    cursor = str(rows[limit - 1][0]) if len(rows) > limit else None
    return RawJson.page((scores for _, scores in rows[:limit]), cursor)


@router.post("/{job_id}/cancel", response_model=Job, responses=errors(404))
def cancel_job(job_id: str, owner: Owner, store: StoreDep) -> Response:
    """Stop the job. A finished one is left as it is."""
    return RawJson(store.queue.cancel(owner, job_id).json)


@router.delete("/{job_id}", status_code=204, responses=errors(404))
def delete_job(job_id: str, owner: Owner, store: StoreDep) -> None:
    """Stop the job, and remove it with its files."""
    if not store.queue.delete(owner, job_id):
        raise missing("job", job_id)


def _metadata(query: JobQuery) -> dict[str, str]:
    """A mistyped filter is refused: ignored, it would match every job."""
    filters = {}
    for name, value in (query.model_extra or {}).items():
        if not name.startswith(METADATA):
            known = "status, metadata.KEY, limit or after"
            raise Invalid.at(f"/{name}", f"There is no query parameter {name!r}. Use {known}.")
        if not isinstance(value, str):
            raise Invalid.at(f"/{name}", f"{name} is given more than once. Give it one value.")
        filters[name.removeprefix(METADATA)] = value
    if len(filters) > MOST_FILTERS:
        raise Invalid.at("", f"There are {len(filters)} filters. Give at most {MOST_FILTERS}.")
    return filters
