"""The dashboard's routes: its pages, their files, and the report."""

from fastapi import APIRouter, Request, Response
from fastapi.staticfiles import StaticFiles

from api.dashboard import pages, reading, rendering, sign_in
from api.dependencies import Owner, PartsDep
from api.openapi.operations import errors, gives

router = APIRouter()
router.include_router(pages.router)
router.include_router(sign_in.router)

_files = StaticFiles(directory=rendering.STATIC)


@router.get("/static/{name}", include_in_schema=False)
async def static(request: Request, name: str) -> Response:
    reply = await _files.get_response(name, request.scope)
    # Browsers must ask each time, or an upgrade would mix new pages with old scripts.
    reply.headers["Cache-Control"] = "no-cache"
    return reply


@router.get(
    "/v1/jobs/{job_id}/report",
    tags=["jobs"],
    response_class=Response,
    responses={200: gives("The report.", "text/html", example="<!doctype html>…"), **errors(404)},
)
def get_report(job_id: str, owner: Owner, parts: PartsDep) -> Response:
    """The job's page of the dashboard, as one file that opens offline."""
    return rendering.report(reading.job_page(parts, owner, job_id))
