import json

from store.database.tables import webhooks
from store.records.webhooks import RETRY_SECONDS
from tests.support.records import OWNER, backdate, job, submit

URL = "http://127.0.0.1/hook"


def claim(store):
    return store.outbox.claim(limit=10, lease_seconds=30)


def test_the_event_is_owed_from_the_final_state_until_delivered(store):
    job_id = submit(store, webhook=URL, metadata={"run": 1})
    assert claim(store) == []
    store.queue.cancel(OWNER, job_id)
    [delivery] = claim(store)
    event = json.loads(delivery.payload)
    assert event["type"] == "job.cancelled"
    assert event["data"] == {"id": job_id, "status": "cancelled", "metadata": {"run": 1}}
    assert (delivery.url, delivery.secret) == (URL, store.keys.webhook_secret(OWNER))

    assert claim(store) == []
    backdate(store, webhooks.c.due_at, 31)
    assert claim(store) == [delivery]
    store.outbox.record(delivery, None)
    store.outbox.record(delivery, "the slower sender's timeout")
    store.queue.cancel(OWNER, job_id)
    backdate(store, webhooks.c.due_at, 10**6)
    assert claim(store) == []
    assert dict(job(store, job_id).webhook) == {
        "status": "delivered",
        "attempts": 1,
        "last_error": None,
    }


def test_tries_back_off_and_end(store):
    job_id = submit(store, webhook=URL)
    store.queue.cancel(OWNER, job_id)
    for seconds in (*RETRY_SECONDS, 10**6):
        [delivery] = claim(store)
        store.outbox.record(delivery, "HTTP 500")
        assert seconds < 30 or claim(store) == []
        backdate(store, webhooks.c.due_at, seconds + 0.01)
    assert claim(store) == []
    state = job(store, job_id).webhook
    assert (state.status, state.attempts) == ("failed", len(RETRY_SECONDS) + 1)


def test_the_event_outlives_its_job(store):
    store.queue.delete(OWNER, submit(store, webhook=URL))
    [delivery] = claim(store)
    store.outbox.record(delivery, None)
    with store.database.read() as db:
        assert db.execute(webhooks.select()).all() == []
