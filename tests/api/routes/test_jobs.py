"""Submitting, following and removing jobs."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from store.records.job import Job
from tests.api.samples import JSON, pointers, refusal, spec, submit, upload

KEY = {"Idempotency-Key": "once"}


def test_a_job_is_accepted_with_the_plan_that_validate_gave(http):
    body = spec(http, noise=[{"at": "input", "stddev": 0.1}])
    plan = http.post("/v1/jobs/validate", json=body).json()
    assert http.get("/v1/jobs").json() == {"data": [], "next": None}
    reply = http.post("/v1/jobs", json=body)
    job = Job.model_validate_json(reply.content)
    assert (reply.status_code, reply.headers["location"]) == (202, f"/v1/jobs/{job.id}")
    assert (job.status, reply.json()["spec"]) == ("queued", plan["spec"])
    assert http.get(f"/v1/jobs/{job.id}/plan").json() == plan


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"data": {"dataset": "builtin:digts"}}, ["/data/dataset"]),
        ({"noise": [{"at": "inptu", "stddev": 1}]}, ["/noise/0/at"]),
        ({"webhook": {"url": "http://127.0.0.1:1/"}}, ["/webhook/url"]),
        (
            {"noise": [{"at": "inptu", "stddev": 1}], "webhook": {"url": "nowhere"}},
            ["/noise/0/at", "/webhook/url"],
        ),
    ],
)
def test_validate_fails_exactly_as_submitting_does(strict, change, expected):
    body = spec(strict.http) | change
    submitted = strict.http.post("/v1/jobs", json=body)
    assert pointers(submitted) == expected
    assert strict.http.post("/v1/jobs/validate", json=body).json() == submitted.json()


def test_a_full_queue_refuses_new_jobs_but_not_repeats(strict):
    http, body = strict.http, spec(strict.http)
    jobs = [http.post("/v1/jobs", json=body, headers=KEY).headers["location"], submit(http)]
    try:
        for path in ("/v1/jobs", "/v1/jobs/validate"):
            reply = http.post(path, json=body)
            assert "DITHER_MAX_QUEUED_JOBS" in refusal(reply, 429)
            assert reply.headers["retry-after"]
        assert http.post("/v1/jobs", json=body, headers=KEY).headers["location"] == jobs[0]
    finally:
        for job in jobs:
            http.delete(job)


def test_concurrent_repeats_make_one_job(http):
    body = spec(http)
    with ThreadPoolExecutor(12) as pool:
        replies = list(pool.map(lambda _: http.post("/v1/jobs", json=body, headers=KEY), range(12)))
    [job] = http.get("/v1/jobs").json()["data"]
    assert {(reply.status_code, reply.json()["id"]) for reply in replies} == {(202, job["id"])}


def test_a_key_belongs_to_one_owner_and_one_body(new_owner):
    ann, bob = new_owner(), new_owner()
    body = spec(ann, metadata={"b": 1, "a": 2})
    job = ann.post("/v1/jobs", json=body, headers=KEY).json()["id"]
    other = ann.post("/v1/jobs", json=body | {"seed": 1}, headers=KEY)
    assert "Idempotency-Key" in refusal(other, 422)
    assert bob.post("/v1/jobs", json=spec(bob), headers=KEY).json()["id"] != job

    ann.post(f"/v1/jobs/{job}/cancel")
    assert ann.delete(f"/v1/datasets/{upload(ann)['id']}").status_code == 204
    respelled = json.dumps(body, indent=2, sort_keys=True)
    assert ann.post("/v1/jobs", content=respelled, headers=KEY | JSON).json()["id"] == job


def test_a_late_repeat_does_not_start_a_deleted_job_again(http):
    body = spec(http)
    http.delete(http.post("/v1/jobs", json=body, headers=KEY).headers["location"])
    for again in (body, body | {"seed": 1}):
        assert "deleted" in refusal(http.post("/v1/jobs", json=again, headers=KEY), 422)
    assert http.get("/v1/jobs").json()["data"] == []


def test_jobs_are_listed_newest_first_and_filtered(http):
    paths = [submit(http, name=str(n), metadata={"odd": n % 2 == 1, "n": n}) for n in range(4)]
    http.post(f"{paths[1]}/cancel")

    def page(query):
        reply = http.get(f"/v1/jobs?{query}").json()
        return "".join(job["name"] for job in reply["data"]), reply["next"]

    names, cursor = page("limit=3")
    assert (names, page(f"after={cursor}")) == ("321", ("0", None))
    assert page("metadata.odd=true") == ("31", None)
    assert page("metadata.odd=true&metadata.n=1") == ("1", None)
    assert page("metadata.odd=true&status=queued") == ("3", None)
    assert page("metadata.n=%00") == ("", None)


@pytest.mark.parametrize(
    "query", ["?limit=0", "?status=done", "?after=x", "?stauts=queued", "/x?wait=61", "/x?wait=nan"]
)
def test_a_bad_query_is_named(http, query):
    assert pointers(http.get(f"/v1/jobs{query}")) == ["/" + query.split("?")[1].split("=")[0]]


def test_cancelling_and_deleting_are_safe_to_repeat(http):
    job = submit(http)
    first, second = (http.post(f"{job}/cancel").json() for _ in range(2))
    assert (first["status"], first) == ("cancelled", second)
    assert [http.delete(job).status_code for _ in range(2)] == [204, 204]
    refusal(http.get(job), 404)


def test_a_wait_that_runs_out_gives_the_job_as_it_is(http):
    assert http.get(f"{submit(http)}?wait=0.05").json()["status"] == "queued"


def test_more_waiters_than_threads_block_no_one_and_all_wake(http):
    cancelled, deleted = submit(http), submit(http)

    async def scenario():
        options = {"headers": http.headers, "limits": httpx.Limits(), "timeout": 50}
        async with httpx.AsyncClient(base_url=http.base_url, **options) as client:
            paths = [cancelled] * 50 + [deleted]
            waiters = [asyncio.create_task(client.get(f"{path}?wait=60")) for path in paths]
            await asyncio.sleep(0.3)
            assert (await client.get("/v1/jobs")).status_code == 200
            assert not any(waiter.done() for waiter in waiters)
            await client.post(f"{cancelled}/cancel")
            await client.delete(deleted)
            return [reply.json()["status"] for reply in await asyncio.gather(*waiters)]

    assert asyncio.run(scenario()) == ["cancelled"] * 50 + [404]


def test_epochs_come_in_pages(service, trained):
    path = f"/v1/jobs/{trained['id']}/metrics"
    whole = service.http.get(path).json()
    assert ([row["epoch"] for row in whole["data"]], whole["next"]) == (list(range(1, 13)), None)
    assert {"loss", "val_loss", "val_accuracy"} <= whole["data"][0].keys()
    page = service.http.get(f"{path}?after=3&limit=2").json()
    assert page == {"data": whole["data"][3:5], "next": "5"}
