"""Who is let in, with and without keys."""

import asyncio
import re
import subprocess

import httpx
import pytest

from api.http.access import Access
from store.settings import Settings
from store.store import Store
from tests.api.samples import refusal, spec, submit, upload
from tests.support.service import DITHER, Service


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "elsewhere.test"},
        {"Host": "localhost.elsewhere.test:8000"},
        {"Host": "elsewhere.test", "Sec-Fetch-Site": "same-origin"},
        {"Origin": "http://elsewhere.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_without_keys_other_sites_are_refused(strict, headers):
    refusal(strict.http.get("/v1/jobs", headers=headers), 403)
    refusal(strict.http.post("/v1/datasets", content="a\n1\n", headers=headers), 403)


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:80", "127.0.0.1:9", "[::1]:8000"])
def test_without_keys_this_machine_is_served(strict, host):
    headers = {"Host": host, "Origin": f"http://{host}"}
    assert strict.http.get("/v1/jobs", headers=headers).status_code == 200


def test_without_keys_other_machines_are_refused(tmp_path):
    app = Access(None, Store(Settings(data_dir=tmp_path)).keys)
    transport = httpx.ASGITransport(app, client=("192.0.2.1", 1))
    reply = asyncio.run(httpx.AsyncClient(transport=transport).get("http://localhost/v1/jobs"))
    assert "dither keys create" in refusal(reply, 403)


def test_keys_take_effect_at_once_and_revoking_the_last_opens_nothing(tmp_path):
    with Service(tmp_path, workers=0) as service:

        def keys(*arguments):
            command = [DITHER, "keys", *arguments]
            return subprocess.check_output(command, env=service.env, text=True).strip()

        assert service.http.get("/v1/jobs").status_code == 200
        key = keys("create", "ann")
        bearer = {"Authorization": f"Bearer {key}"}
        refusal(service.http.get("/v1/jobs"), 401)
        assert service.http.get("/v1/jobs", headers=bearer).status_code == 200
        keys("revoke", key)
        assert "revoked" in refusal(service.http.get("/v1/jobs", headers=bearer), 401)
        refusal(service.http.get("/v1/jobs"), 401)
        assert key not in service.log


def test_every_route_but_health_needs_a_key(keyed):
    paths = keyed.http.get("/openapi.json").json()["paths"]
    routes = [(method, path) for path in paths for method in paths[path]]
    with httpx.Client(base_url=keyed.url) as nobody:
        for method, path in [*routes, ("get", "/"), ("get", "/openapi.json")]:
            reply = nobody.request(method, re.sub(r"{\w+}", "x", path))
            if path in ("/healthz", "/readyz"):
                assert reply.status_code == 200
            else:
                refusal(reply, 401)
                assert reply.headers["www-authenticate"] == "Bearer"
        assert nobody.get("/static/%2e%2e/v1/jobs").status_code == 404


def test_a_browser_is_sent_to_sign_in(keyed):
    reply = httpx.get(keyed.url, headers={"Accept": "text/html"}, follow_redirects=True)
    assert (reply.url.path, reply.status_code) == ("/sign-in", 200)


def test_the_cookie_works_only_from_our_own_pages(keyed, http):
    cancel = f"{submit(http)}/cancel"
    http.cookies["dither_key"] = http.headers.pop("authorization").removeprefix("Bearer ")
    refusal(http.post(cancel, headers={"Origin": "http://127.0.0.1:1"}), 403)
    assert http.get("/v1/jobs").json()["data"][0]["status"] == "queued"
    assert http.post(cancel, headers={"Origin": keyed.url}).json()["status"] == "cancelled"


def test_an_owner_sees_and_touches_only_their_own(new_owner):
    ann, bob = new_owner(), new_owner()
    job, dataset = submit(ann), f"/v1/datasets/{upload(ann)['id']}"
    for part in ("", "?wait=5", "/plan", "/metrics", "/events", "/report", "/artifacts/spec.json"):
        refusal(bob.get(job + part), 404)
    refusal(bob.post(f"{job}/cancel"), 404)
    refusal(bob.post(f"{job}/predict", json={"inputs": [[1]]}), 404)
    refusal(bob.post(f"{job}/evaluate", json={"dataset": "builtin:wine"}), 404)
    refusal(bob.delete(job), 404)
    refusal(bob.get(dataset), 404)
    refusal(bob.delete(dataset), 404)
    assert "no dataset" in refusal(bob.post("/v1/jobs", json=spec(ann)), 422)
    assert bob.get("/v1/jobs").json()["data"] == []
    assert all(d["id"].startswith("builtin:") for d in bob.get("/v1/datasets").json()["data"])
    assert upload(bob)["id"] != upload(ann)["id"]
    assert ann.get(job).json()["status"] == "queued"
