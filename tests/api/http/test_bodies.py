"""Bodies that break a default FastAPI service."""

import json
import socket

import httpx
import pytest

from tests.api.samples import JSON, pointers, refusal, spec

START = b'{"data": {"dataset": "builtin:wine"}, '


def post(service, body):
    return service.http.post("/v1/jobs/validate", content=body, headers=JSON)


@pytest.mark.parametrize(
    ("body", "pointer"),
    [
        (START + b'"noise": [{"at": "input", "stddev": NaN}]}', "/noise/0/stddev"),
        (START + b'"noise": [{"at": "input", "stddev": 1e999}]}', "/noise/0/stddev"),
        (START + b'"noise": [{"at": "input", "stddev": "NaN"}]}', "/noise/0/stddev"),
        (START + b'"metadata": {"a": -Infinity}}', "/metadata/a"),
        (START + b'"metadata": {"a/b": "\\u0000"}}', "/metadata/a~1b"),
        (START + b'"metadata": {"\\u0000": 1}}', "/metadata"),
        (START + b'"seed": true}', "/seed"),
        (START + b'"sede": 1}', "/sede"),
        (START + b'"model": {"layers": [{"type": "dense", "units": 0}]}}', "/model/layers/0/units"),
        (START + b'"name": "\xff"}', ""),
        (START + b'"name": "\\ud800"}', ""),
        (START + b'"seed": ' + b"9" * 5000 + b"}", ""),
        (START, ""),
        (b"[]", ""),
        (b"", ""),
    ],
    ids=lambda value: repr(value)[-40:],
)
def test_a_bad_body_is_a_422_that_points_at_the_cause(strict, body, pointer):
    assert pointers(post(strict, body)) == [pointer]


def test_every_mistake_is_listed(strict):
    reply = post(strict, START + b'"seed": -1, "device": "tpu", "training": {"epochs": 0}}')
    assert sorted(pointers(reply)) == ["/device", "/seed", "/training/epochs"]


@pytest.mark.parametrize(("depth", "refused"), [(32, False), (33, True), (5000, True)])
def test_nesting_is_limited(strict, depth, refused):
    detail = refusal(post(strict, b"[" * depth + b"]" * depth), 422)
    assert ("DITHER_MAX_JSON_DEPTH" in detail) == refused


def test_a_byte_order_mark_and_text_that_only_looks_odd_are_accepted(strict):
    name = "\\u0000 " + "[" * 40 + " 🌸"
    reply = post(strict, json.dumps(spec(strict.http, name=name)).encode("utf-8-sig"))
    assert reply.json()["spec"]["name"] == name


@pytest.mark.parametrize("headers", [{}, {"Content-Type": "application/x-www-form-urlencoded"}])
def test_a_missing_content_type_is_named(strict, headers):
    reply = strict.http.post("/v1/jobs", content=b"{}", headers=headers)
    assert "Content-Type: application/json" in refusal(reply, 415)


def test_a_body_of_unknown_length_is_limited(strict):
    assert "DITHER_MAX_JSON_BYTES" in refusal(post(strict, iter([b" " * 9000] * 3)), 413)


@pytest.mark.parametrize("path", ["/v1/jobs", "/v1/datasets"])
def test_a_declared_length_is_refused_before_the_body_is_sent(strict, path):
    with socket.create_connection(("127.0.0.1", httpx.URL(strict.url).port), 30) as connection:
        connection.sendall(
            f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
            "Content-Length: 9000000000\r\nExpect: 100-continue\r\n\r\n".encode()
        )
        assert connection.recv(100).startswith(b"HTTP/1.1 413")
