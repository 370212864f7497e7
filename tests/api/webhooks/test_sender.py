"""Deliveries, only ever to this file's own receiver on 127.0.0.1."""

import asyncio
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import Queue

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from api.webhooks.guard import Guard
from api.webhooks.sender import Sender
from store.records.webhooks import Delivery
from tests.api.samples import submit
from tests.support.service import until


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.server.received.put((self.path, dict(self.headers), body))
        if self.path == "/slow":
            self.server.released.wait()
        self.send_response(self.server.statuses.pop(0) if self.server.statuses else 204)
        self.send_header("Location", "/moved")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def receiver():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.received, server.statuses, server.released = Queue(), [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.released.set()
        server.shutdown()


def cancelled(http, url, **fields):
    job = submit(http, webhook={"url": url}, **fields)
    http.post(f"{job}/cancel")
    return job


def delivered(http, job):
    return until(
        lambda: (state := http.get(job).json()["webhook"])["status"] != "pending" and state
    )


def send(receiver, path="/", *, allow=("127.0.0.1",), seconds=30):
    """One try at `hooks.test`, which only the fake resolver knows."""
    lookups = []

    def resolver(host):
        lookups.append(host)
        return ["127.0.0.1"]

    url = f"http://hooks.test:{receiver.server_port}{path}"
    delivery = Delivery("job_1", url, "whsec_c2VjcmV0", "{}", 0)
    error = asyncio.run(Sender(None, Guard(allow, resolver), seconds=seconds).send(delivery))
    assert lookups == ["hooks.test"]
    return error


def test_an_event_is_signed_with_its_owners_secret(new_owner, receiver):
    ann, bob = new_owner(), new_owner()
    ours, theirs = (http.get("/v1/webhooks/secret").json()["secret"] for http in (ann, bob))
    job = cancelled(ann, receiver.url, metadata={"team": "rosé"})
    _, headers, body = receiver.received.get(timeout=60)
    event = Webhook(ours).verify(body, headers)
    assert event["type"] == "job.cancelled"
    assert event["data"] == {
        "id": job.split("/")[-1],
        "status": "cancelled",
        "metadata": {"team": "rosé"},
    }
    with pytest.raises(WebhookVerificationError):
        Webhook(theirs).verify(body, headers)
    assert delivered(ann, job) == {"status": "delivered", "attempts": 1, "last_error": None}


def test_a_failed_delivery_is_tried_again_under_the_same_id(keyed, http, receiver):
    receiver.statuses.append(500)
    job = cancelled(http, f"{receiver.url}/hook?token=hush")
    first, second = (receiver.received.get(timeout=60) for _ in range(2))
    assert (first[1]["webhook-id"], first[2]) == (second[1]["webhook-id"], second[2])
    assert delivered(http, job)["attempts"] == 2
    assert "hush" not in keyed.log


def test_a_slow_receiver_delays_no_other(http, receiver):
    slow = cancelled(http, f"{receiver.url}/slow")
    receiver.received.get(timeout=60)
    assert delivered(http, cancelled(http, receiver.url))["status"] == "delivered"
    assert http.get(slow).json()["webhook"]["attempts"] == 0
    receiver.released.set()
    assert delivered(http, slow)["status"] == "delivered"


def test_the_checked_address_is_used_with_the_urls_host_and_no_proxy(receiver, monkeypatch):
    # Sent through a proxy, the request's path would be a whole URL.
    monkeypatch.setenv("http_proxy", receiver.url)
    monkeypatch.setenv("no_proxy", "")
    assert send(receiver, "/hook") is None
    path, headers, _ = receiver.received.get_nowait()
    assert (path, headers["host"]) == ("/hook", f"hooks.test:{receiver.server_port}")


def test_a_name_that_has_turned_private_is_refused_at_connection_time(receiver):
    assert "DITHER_WEBHOOK_ALLOW" in send(receiver, allow=())
    assert receiver.received.empty()


def test_a_redirect_is_not_followed(receiver):
    receiver.statuses.append(307)
    assert "Redirects are not followed" in send(receiver)
    assert receiver.received.qsize() == 1


def test_a_receiver_that_never_answers_is_given_up_on(receiver):
    assert "in time" in send(receiver, "/slow", seconds=0.5)
