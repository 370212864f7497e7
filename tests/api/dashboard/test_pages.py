"""What the pages answer, without a browser."""

import asyncio
import re

import httpx
import pytest

from api.dashboard.pages import JOBS_PER_PAGE
from models.data.ingest.options import UploadOptions
from store.settings import Settings
from store.store import Store
from tests.support.service import Service

WINE = {"data": {"dataset": "builtin:wine"}}


@pytest.fixture(scope="module")
def locked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("locked")
    settings = {"bootstrap_key": "k" * 40, "webhook_allow": "127.0.0.1"}
    with Service(folder, workers=0, **settings) as running:
        yield running


def test_every_upload_option_has_a_field(locked):
    fields = re.findall(r'<(?:input|select) name="(\w+)"', locked.http.get("/").text)
    assert set(fields) == set(UploadOptions.model_fields)


def test_only_the_report_is_in_the_openapi_document(locked):
    paths = set(locked.http.get("/openapi.json").json()["paths"])
    assert "/v1/jobs/{job_id}/report" in paths
    assert not paths & {"/", "/jobs", "/sign-in", "/workers", "/compare"}


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/jobs/<b>", 404),
        ("/datasets/builtin:<b>", 404),
        ("/jobs?status=<b>", 422),
        ("/jobs?after=<b>", 422),
        ("/compare?job=<b>", 422),
        ("/compare", 422),
    ],
)
def test_a_wrong_address_gets_a_page(locked, path, status):
    reply = locked.http.get(path)
    assert (reply.status_code, reply.headers["content-type"]) == (
        status,
        "text/html; charset=utf-8",
    )
    assert "<b>" not in reply.text
    assert "default-src 'none'" in reply.headers["content-security-policy"]


@pytest.mark.parametrize("name", ["..%2Fpages.py", "%00", "..", "missing.css"])
def test_only_static_files_are_served(locked, name):
    assert httpx.get(f"{locked.url}/static/{name}").status_code in (401, 404)


def test_the_sign_in_form_is_bounded(locked):
    assert httpx.post(f"{locked.url}/sign-in", data={"key": "k" * 10_000}).status_code == 413


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_the_cookie_is_secure_behind_a_proxy_that_ends_tls(locked, scheme):
    origin = {"Origin": locked.url.replace("http", scheme)}
    reply = httpx.post(f"{locked.url}/sign-in", data={"key": "k" * 40}, headers=origin)
    assert ("Secure" in reply.headers["set-cookie"]) == (scheme == "https")


def test_another_owner_sees_nothing(locked):
    job = locked.submit(WINE)["id"]
    dataset = locked.upload("private.csv", b"a,b\n1,2\n3,4\n")["id"]
    store = Store(Settings(data_dir=locked.data_dir))
    cookies = {"dither_key": store.keys.create("stranger")}
    store.close()
    with httpx.Client(base_url=locked.url, cookies=cookies) as stranger:
        for path in (
            f"/jobs/{job}",
            f"/v1/jobs/{job}/report",
            f"/compare?job={job}&job={job}",
            f"/datasets/{dataset}",
            f"/datasets/builtin:digits?like={job}",
        ):
            assert locked.http.get(path).status_code == 200, path
            assert stranger.get(path).status_code == 404, path
        assert "No jobs yet" in stranger.get("/jobs").text
        assert "private.csv" not in stranger.get("/").text


def test_a_report_leaves_out_the_webhook(locked):
    job = locked.submit(WINE | {"webhook": {"url": f"{locked.url}/hook/secret-token"}})["id"]
    assert "secret-token" in locked.http.get(f"/jobs/{job}").text
    assert "secret-token" not in locked.http.get(f"/v1/jobs/{job}/report").text


def test_older_jobs_keep_the_filter(locked):
    spec = WINE | {"metadata": {"team": "r&d"}}
    locked.submit(WINE)
    oldest, *_ = (locked.submit(spec)["id"] for _ in range(JOBS_PER_PAGE + 1))
    first = locked.http.get("/jobs", params={"metadata": "team=r&d", "status": "queued"}).text
    older = re.search(r'href="([^"]+)">Older', first)[1].replace("&amp;", "&")
    assert re.findall(r'<tr id="(\w+)"', locked.http.get(older).text) == [oldest]


def test_a_failed_job_says_why(service):
    optimizer = {"type": "sgd", "learning_rate": 1e30}
    job = service.run(
        {"data": {"dataset": "builtin:diabetes"}, "training": {"optimizer": optimizer}}
    )
    assert job["error"]["code"] in service.http.get(f"/jobs/{job['id']}").text
    assert "This job failed" in service.http.get(f"/v1/jobs/{job['id']}/report").text


def test_more_pages_at_once_than_threads_are_all_answered(locked):
    async def scenario():
        options = {"headers": locked.http.headers, "limits": httpx.Limits(), "timeout": 30}
        async with httpx.AsyncClient(base_url=locked.url, **options) as client:
            return await asyncio.gather(*(client.get("/datasets/builtin:wine") for _ in range(80)))

    assert {reply.status_code for reply in asyncio.run(scenario())} == {200}
