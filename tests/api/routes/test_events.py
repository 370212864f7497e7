"""The event stream."""

import json

from tests.api.samples import events, submit


def read(service, job, last=None):
    headers = {} if last is None else {"Last-Event-ID": last}
    return service.http.get(f"/v1/jobs/{job['id']}/events", headers=headers)


def test_a_live_stream_has_every_epoch_once_and_ends_with_the_job(service, trained):
    job = service.submit(trained["spec"])
    reply = read(service, job)
    assert reply.headers["content-type"].startswith("text/event-stream")
    seen = list(events(reply.iter_lines()))
    epochs = [json.loads(event["data"]) for event in seen if event["event"] == "epoch"]
    assert epochs == service.http.get(f"/v1/jobs/{job['id']}/metrics").json()["data"]
    assert len(epochs) == 12
    assert (seen[-1]["event"], json.loads(seen[-1]["data"])) == ("status", service.job(job))


def test_a_stream_resumes_after_any_event(service, trained):
    whole = list(events(read(service, trained).iter_lines()))
    for position in (0, 5, len(whole) - 2):
        rest = read(service, trained, whole[position]["id"])
        assert list(events(rest.iter_lines())) == whole[position + 1 :]
    assert read(service, trained, whole[-1]["id"]).status_code == 204


def test_a_change_of_status_arrives_as_it_happens(http):
    job = submit(http)
    with http.stream("GET", f"{job}/events") as reply:
        stream = events(reply.iter_lines())
        assert [next(stream)["event"] for _ in range(2)] == ["progress", "status"]
        http.post(f"{job}/cancel")
        assert [json.loads(event["data"])["status"] for event in stream] == ["cancelled"]


def test_deleting_a_job_ends_its_stream(http):
    job = submit(http)
    with http.stream("GET", f"{job}/events") as reply:
        http.delete(job)
        assert all("id" not in event for event in events(reply.iter_lines()))


def test_a_revoked_key_is_told_nothing_more(http, keyed_store):
    job, key = submit(http), http.headers["authorization"].split()[1]
    owner = keyed_store.keys.owner(key)
    with http.stream("GET", f"{job}/events") as reply:
        stream = events(reply.iter_lines())
        assert [next(stream)["event"] for _ in range(2)] == ["progress", "status"]
        keyed_store.keys.revoke(key)
        keyed_store.queue.cancel(owner, job.split("/")[-1])
        assert list(stream) == []
