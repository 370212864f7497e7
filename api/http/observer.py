"""Gives each request an id, a log line and a timing, and each failure a safe reply."""

import re
import secrets
import time

import structlog
from prometheus_client import CollectorRegistry, Histogram
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from api.http.access import PROBES
from api.http.problems import CLIENT_CLOSED_REQUEST, unexpected

BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.5, 2.5, 10, 60)
REQUEST_ID = re.compile(r"[\w.-]{1,64}", re.ASCII)

log = structlog.get_logger()


class Observer:
    def __init__(self, app: ASGIApp, registry: CollectorRegistry) -> None:
        self._app = app
        self._seconds = Histogram(
            "dither_http_request_duration_seconds",
            "Time from a request's start to the end of its reply, in this API process.",
            ["operation", "status"],
            buckets=BUCKETS,
            registry=registry,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request_id = Headers(scope=scope).get("x-request-id", "")
        if not REQUEST_ID.fullmatch(request_id):
            request_id = f"req_{secrets.token_hex(8)}"
        ours = [(b"x-request-id", request_id.encode()), (b"x-content-type-options", b"nosniff")]
        started, status = time.perf_counter(), None

        async def reply(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message.get("headers", ()), *ours]
            await send(message)

        # The server gives each request a task, and so a context, of its own.
        structlog.contextvars.bind_contextvars(request_id=request_id)
        try:
            await self._app(scope, receive, reply)
        except Exception as error:
            if status is not None:
                raise
            await unexpected(error)(scope, receive, reply)
        finally:
            self._record(scope, status or CLIENT_CLOSED_REQUEST, time.perf_counter() - started)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        operation = getattr(scope.get("route"), "name", None) or "other"
        self._seconds.labels(operation, status).observe(seconds)
        ids = {k: v for k, v in scope.get("path_params", {}).items() if k.endswith("_id")}
        # The query is left out: it can hold users' data.
        (log.debug if scope["path"] in PROBES and status == 200 else log.info)(
            "request",
            method=scope["method"],
            path=scope["path"],
            status=status,
            milliseconds=round(seconds * 1000, 1),
            owner=scope.get("user"),
            **ids,
        )
