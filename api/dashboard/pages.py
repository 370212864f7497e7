"""The dashboard's pages. They only read: their buttons call the public routes.

A page that waits for the catalog is async. If it held a thread while the catalog asked for
another, enough such pages at once would hold every thread for good.
"""

from collections.abc import Callable, Coroutine
from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute

from api.dashboard import reading
from api.dashboard.rendering import page
from api.dashboard.views.comparison import MOST_COMPARED, Comparison
from api.dependencies import Owner, PartsDep, StoreDep
from models.errors import Invalid
from models.values import Value
from store.errors import NotFound
from store.records.job import Job, Status

JOBS_PER_PAGE = 25
RECENT_UPLOADS = 7


class PageRoute(APIRoute):
    """Answers a wrong address with a page, where the API would answer with JSON."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_as_page(request: Request) -> Response:
            try:
                return await handle(request)
            except NotFound as error:
                return page(request, "error.html", 404, title="Not found", detail=str(error))
            except Invalid as error:
                detail = str(error)
            except RequestValidationError as error:
                detail = " ".join(f"{one['loc'][1]}: {one['msg']}." for one in error.errors())
            return page(request, "error.html", 422, title="That address is wrong", detail=detail)

        return handle_as_page


class JobFilter(Value):
    status: Status | None = None
    metadata: str = ""
    after: str | None = None


router = APIRouter(route_class=PageRoute, include_in_schema=False)


@router.get("/")
def start(request: Request, parts: PartsDep, owner: Owner, options: bool = False) -> Response:
    uploads = parts.store.datasets.page(owner, limit=RECENT_UPLOADS).data
    builtins = reading.builtins(parts, owner).values()
    return page(request, "start.html", uploads=uploads, builtins=builtins, options=options)


@router.get("/datasets/{dataset_id}")
async def dataset(
    request: Request, parts: PartsDep, owner: Owner, dataset_id: str, like: str | None = None
) -> Response:
    """`like` names a job whose spec to start from."""
    source = await parts.catalog.get(owner, dataset_id)
    data = {"dataset": source.id} | ({"target": source.target} if source.target else {})
    spec = {"name": source.name[:200], "data": data}
    if like:
        earlier = await run_in_threadpool(parts.store.jobs.get, owner, like)
        spec = earlier.parse().spec.model_dump(mode="json")
    return await run_in_threadpool(
        page, request, "dataset.html", dataset=source, spec=spec, copied=bool(like)
    )


@router.get("/jobs")
def jobs(
    request: Request, store: StoreDep, owner: Owner, query: Annotated[JobFilter, Query()]
) -> Response:
    key, _, value = query.metadata.partition("=")
    found = store.jobs.page(
        owner,
        status=query.status,
        metadata={key.strip(): value.strip()} if key else None,
        limit=JOBS_PER_PAGE,
        after=query.after,
    )
    listed = [job.parse() for job in found.data]
    refresh = _refresh(*listed) or 5
    return page(request, "jobs.html", jobs=listed, next=found.next, query=query, refresh=refresh)


@router.get("/jobs/{job_id}")
async def job(request: Request, parts: PartsDep, owner: Owner, job_id: str) -> Response:
    shown = await run_in_threadpool(reading.job_page, parts, owner, job_id)
    if shown.job.status == "succeeded" and shown.dataset and not shown.dataset.preview:
        shown = replace(shown, dataset=await parts.catalog.get(owner, shown.dataset.id))
    refresh = _refresh(shown.job)
    return await run_in_threadpool(page, request, "job.html", page=shown, refresh=refresh)


@router.get("/compare")
def compare(
    request: Request,
    parts: PartsDep,
    owner: Owner,
    job: Annotated[list[str], Query(min_length=2, max_length=MOST_COMPARED)],
) -> Response:
    shown = [reading.job_page(parts, owner, job_id) for job_id in job]
    refresh = _refresh(*(one.job for one in shown))
    return page(request, "compare.html", comparison=Comparison(shown), refresh=refresh)


@router.get("/workers")
def workers(request: Request, store: StoreDep, owner: Owner) -> Response:
    live = store.workers.live(owner)
    return page(request, "workers.html", workers=live, figures=store.figures(), refresh=2)


def _refresh(*shown: Job) -> float | None:
    """Seconds until the page should be fetched again, if these jobs can still change."""
    return 0.7 if any(job.finished_at is None for job in shown) else None
