"""A job's server-sent events. They are read from the store, so any API process can resume them."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Header, Request, Response
from fastapi.responses import StreamingResponse
from fastapi.sse import KEEPALIVE_COMMENT, EventSourceResponse, format_sse_event

from api.dependencies import OwnedJob, Owner, Parts, PartsDep
from api.http.access import still_admitted
from api.openapi.operations import errors
from store.errors import NotFound
from store.records.job import StoredJob

KEEPALIVE_SECONDS = 15
EPOCHS_AT_ONCE = 1000
UNBUFFERED = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
EVENT = {
    "type": "object",
    "required": ["event", "data"],
    "properties": {
        "event": {"enum": ["epoch", "progress", "status"]},
        "data": {"type": "string", "description": "An `Epoch`, `Progress` or `Job`, as JSON."},
        "id": {"type": "string", "description": "Send the last one as `Last-Event-ID`."},
    },
    "examples": [{"event": "epoch", "data": '{"epoch":1,"loss":1.9,"val_loss":1.4}', "id": "1"}],
}

router = APIRouter(prefix="/v1/jobs", tags=["jobs"])

LastEventId = Annotated[int, Header(alias="Last-Event-ID", ge=0, lt=2**31)]


@router.get(
    "/{job_id}/events",
    response_class=Response,
    responses={
        200: {
            "description": "The events.",
            "content": {"text/event-stream": {"itemSchema": EVENT}},
        },
        204: {"description": "`Last-Event-ID` was the job's last event."},
        **errors(404),
    },
)
async def stream_events(
    request: Request, job: OwnedJob, owner: Owner, parts: PartsDep, last: LastEventId = 0
) -> Response:
    """`epoch`, `progress` and `status` events, until the job's final `status`."""
    # The final event's id is one past the last epoch. A 204 stops a browser reconnecting.
    from_last = partial(parts.store.jobs.epochs_json, owner, job.id, after=last - 1, limit=1)
    if job.finished and last and not await asyncio.to_thread(from_last):
        return Response(status_code=204)
    admitted = partial(still_admitted, request, parts.store.keys)
    events = _Stream(parts, owner, last, admitted).follow(job)
    return StreamingResponse(events, 200, UNBUFFERED, EventSourceResponse.media_type)


class _Stream:
    """What one client has been told."""

    def __init__(self, parts: Parts, owner: str, epoch: int, admitted: Callable[[], bool]) -> None:
        self._admitted = admitted
        self._jobs = parts.store.jobs
        self._watcher = parts.watcher
        self._owner = owner
        self._epoch = epoch
        self._progress: str | None = None
        self._status: str | None = None

    async def follow(self, job: StoredJob) -> AsyncIterator[bytes]:
        with suppress(NotFound):
            while True:
                # Read after the job, so that a final status has every epoch before it.
                while epochs := await asyncio.to_thread(self._new_epochs, job.id):
                    yield epochs
                yield self._changes(job) or KEEPALIVE_COMMENT
                if job.finished or self._watcher.closed:
                    return
                job = await self._next(job)
                if not await asyncio.to_thread(self._admitted):
                    return

    async def _next(self, job: StoredJob) -> StoredJob:
        await self._watcher.until(job.id, lambda now: now.number != job.revision, KEEPALIVE_SECONDS)
        return await asyncio.to_thread(self._jobs.get, self._owner, job.id)

    def _new_epochs(self, job_id: str) -> bytes:
        rows = self._jobs.epochs_json(self._owner, job_id, after=self._epoch, limit=EPOCHS_AT_ONCE)
        if rows:
            self._epoch = rows[-1][0]
        return b"".join(
            format_sse_event(event="epoch", id=str(epoch), data_str=scores)
            for epoch, scores in rows
        )

    def _changes(self, job: StoredJob) -> bytes:
        events = b""
        progress = json.dumps(json.loads(job.json)["progress"])
        if progress != self._progress and not job.finished:
            events += format_sse_event(event="progress", data_str=progress)
        if job.status != self._status:
            final = str(self._epoch + 1) if job.finished else None
            events += format_sse_event(event="status", id=final, data_str=job.json)
        self._progress, self._status = progress, job.status
        return events
