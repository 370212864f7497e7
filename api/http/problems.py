"""Errors as RFC 9457 problem details."""

import errno
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

import structlog
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import Field
from sqlalchemy import exc
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from models.errors import Invalid, Problem, TooLarge
from models.values import Value, absent
from store.errors import InUse, KeyReused, NotFound, QueueFull

MEDIA_TYPE = "application/problem+json"
CLIENT_CLOSED_REQUEST = 499
UNAVAILABLE = (exc.OperationalError, exc.InterfaceError, exc.TimeoutError, ConnectionError)

log = structlog.get_logger()


class ProblemDetails(Value):
    type: str = "about:blank"
    title: str
    status: int
    detail: str
    errors: list[Problem] | None = Field(
        default=None, exclude_if=absent, description="Every mistake, with a pointer to its field."
    )


class Refusal(HTTPException):
    """A status other than 422, with a detail written for the user."""


def problem(
    status: int,
    detail: str,
    *,
    errors: Sequence[Problem] | None = None,
    headers: Mapping[str, str] | None = None,
) -> Response:
    body = ProblemDetails(
        title=HTTPStatus(status).phrase,
        status=status,
        detail=detail,
        errors=None if errors is None else list(errors),
    )
    return Response(body.model_dump_json(), status, headers, MEDIA_TYPE)


def unexpected(error: Exception) -> Response:
    """Log `error`, and answer with none of its text."""
    log.error("request failed", exc_info=error)
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return problem(507, "The service's disk is full.")
    if isinstance(error, UNAVAILABLE):
        detail = "The service cannot reach its storage. Try again shortly."
        return problem(503, detail, headers={"Retry-After": "1"})
    return problem(500, "The service failed. Its log has the cause, under this X-Request-ID.")


def handle_errors(app: FastAPI) -> None:
    app.exception_handler(HTTPException)(_refused)
    app.exception_handler(Invalid)(_invalid)
    app.exception_handler(RequestValidationError)(_bad_parameters)
    app.exception_handler(ClientDisconnect)(_disconnected)
    for refusal in (NotFound, InUse, QueueFull, KeyReused):
        app.exception_handler(refusal)(_refused_by_store)


async def _refused(request: Request, error: HTTPException) -> Response:
    detail = error.detail
    if not isinstance(error, Refusal) and error.status_code in (404, 405):
        detail = f"There is no {request.method} {request.scope['path']}. See /openapi.json."
    return problem(error.status_code, detail, headers=error.headers)


async def _refused_by_store(request: Request, error: Exception) -> Response:
    match error:
        case NotFound():
            return problem(404, str(error))
        case InUse():
            return problem(409, str(error))
        case QueueFull():
            return problem(429, str(error), headers={"Retry-After": "5"})
        case _:
            return await _invalid(request, Invalid.at("", str(error)))


async def _invalid(_: Request, error: Invalid) -> Response:
    first, *rest = error.problems
    detail = first.detail + (f" And {len(rest)} more: see `errors`." if rest else "")
    return problem(413 if isinstance(error, TooLarge) else 422, detail, errors=error.problems)


async def _bad_parameters(request: Request, error: RequestValidationError) -> Response:
    """Bodies are checked by `api.http.bodies`, so these are about the query or a header."""
    return await _invalid(request, Invalid(*map(_parameter_problem, error.errors())))


def _parameter_problem(error: Mapping[str, Any]) -> Problem:
    place, name = error["loc"][0], error["loc"][-1]
    reason = error["msg"].removeprefix("Value error, ")
    if error["type"] == "extra_forbidden":
        reason = "There is no such parameter; /openapi.json lists them"
    arrived = "" if error["type"] == "missing" else f" is {error['input']!r:.100}"
    return Problem(pointer=f"/{name}", detail=f"The {place} parameter {name}{arrived}: {reason}.")


async def _disconnected(_: Request, __: ClientDisconnect) -> Response:
    return Response(status_code=CLIENT_CLOSED_REQUEST)
