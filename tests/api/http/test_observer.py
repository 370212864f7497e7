"""Request ids, log lines, and replies to failures."""

import asyncio
import errno
import json

import httpx
import pytest
from prometheus_client import CollectorRegistry
from sqlalchemy.exc import OperationalError

from api.http.observer import Observer
from tests.api.samples import refusal, submit
from tests.support.service import until


def test_a_log_line_has_the_request_and_job_ids(keyed, http):
    job = submit(http)
    request_id = http.get(job).headers["x-request-id"]
    [line] = until(lambda: [line for line in keyed.log.splitlines() if request_id in line])
    entry = json.loads(line)
    assert (entry["request_id"], entry["status"]) == (request_id, 200)
    assert job == f"/v1/jobs/{entry['job_id']}"


@pytest.mark.parametrize(("given", "kept"), [("trace-1.a_b", True), ('a "b"', False)])
def test_a_plain_request_id_from_the_client_is_kept(strict, given, kept):
    reply = strict.http.get("/healthz", headers={"X-Request-ID": given})
    assert (reply.headers["x-request-id"] == given) == kept


def test_an_unknown_route_or_method_is_a_problem(strict):
    assert "GET /v2/jobs" in refusal(strict.http.get("/v2/jobs"), 404)
    assert "PUT /v1/jobs" in refusal(strict.http.put("/v1/jobs"), 405)
    refusal(strict.http.get("/v1/jobs/%00%ff"), 404)


@pytest.mark.parametrize(
    ("error", "status"),
    [
        (KeyError("/srv/secret"), 500),
        (OSError(errno.ENOSPC, "full", "/srv/secret"), 507),
        (OperationalError("SELECT", {}, Exception("/srv/secret")), 503),
    ],
)
def test_a_failure_shows_nothing_of_its_cause(error, status):
    async def failing(*_):
        raise error

    transport = httpx.ASGITransport(Observer(failing, CollectorRegistry()))
    reply = asyncio.run(httpx.AsyncClient(transport=transport).get("http://localhost/"))
    assert "secret" not in refusal(reply, status)
    assert reply.headers["x-request-id"]
