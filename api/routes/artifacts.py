"""Downloading a job's files."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse
from starlette.datastructures import Headers
from starlette.types import Message, Receive, Scope, Send

from api.dependencies import Owner, StoreDep
from api.http.problems import Refusal
from api.openapi.operations import BYTES, errors

BINARY = "application/octet-stream"
MEDIA_TYPES = {".json": "application/json", ".csv": "text/csv", ".zip": "application/zip"}
ANY_FILE = {BINARY: {"schema": BYTES}, "*/*": {}}

router = APIRouter(prefix="/v1/jobs", tags=["jobs"])


@router.get(
    "/{job_id}/artifacts/{name}",
    response_class=Response,
    responses={
        200: {"description": "The file. Its `ETag` is its SHA-256.", "content": ANY_FILE},
        206: {"description": "The part that `Range` asked for.", "content": ANY_FILE},
        304: {"description": "`If-None-Match` names this file."},
        **errors(400, 404, 416),
    },
)
def download_artifact(
    request: Request, job_id: str, name: str, owner: Owner, store: StoreDep
) -> Response:
    """One of the job's `artifacts`, such as `model.onnx`."""
    artifact, path = store.jobs.artifact(owner, job_id, name)
    headers = {"ETag": f'"{artifact.sha256}"', "Cache-Control": "private, no-cache"}
    held = request.headers.get("if-none-match", "")
    if headers["ETag"] in held or held == "*":
        return Response(status_code=304, headers=headers)
    return _Download(path, 200, headers, MEDIA_TYPES.get(path.suffix, BINARY), filename=name)


class _Download(FileResponse):
    """Starlette answers a bad `Range` in plain text; this makes it a problem like any other."""

    chunk_size = 2**20

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def checked(message: Message) -> None:
            if message.get("status") == 416:
                whole = {"Content-Range": Headers(raw=message["headers"])["content-range"]}
                raise Refusal(416, "The Range lies outside the file.", whole)
            if message.get("status") == 400:
                raise Refusal(400, "The Range is malformed. Use the form 'bytes=0-1023'.")
            await send(message)

        await super().__call__(scope, receive, checked)
