"""Small inputs and checks that the API's tests share."""

import io
import zipfile

SMALL_LIMITS = {
    "max_json_bytes": 20_000,
    "max_upload_bytes": 200_000,
    "max_unpacked_bytes": 1_000_000,
    "max_queued_jobs": 2,
}
FLOWERS = "petal,soil,kind\n" + "".join(
    f"{1 + 4 * (row % 2) + row * 37 % 101 / 70:.3f},{('clay', 'sand', 'peat')[row % 3]},"
    f"{('daisy', 'rosé')[row % 2]}\n"
    for row in range(90)
)
JSON = {"Content-Type": "application/json"}


def upload(http, content=FLOWERS, **query):
    reply = http.post("/v1/datasets", params=query, content=content)
    assert reply.status_code == 201, reply.text
    return reply.json()


def spec(http, **fields):
    return {"data": {"dataset": upload(http)["id"], "target": "kind"}, **fields}


def submit(http, **fields):
    """Queue a job, and return its path."""
    reply = http.post("/v1/jobs", json=spec(http, **fields))
    assert reply.status_code == 202, reply.text
    return reply.headers["location"]


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def refusal(reply, status):
    """The detail of a well-formed problem that gives nothing of the server away."""
    assert reply.status_code == status, reply.text
    assert reply.headers["content-type"] == "application/problem+json"
    assert "Traceback" not in reply.text
    assert "scratch" not in reply.text
    problem = reply.json()
    assert problem["status"] == status
    assert status != 422 or problem["errors"]
    return problem["detail"]


def pointers(reply):
    refusal(reply, 422)
    return [error["pointer"] for error in reply.json()["errors"]]


def events(lines):
    """Server-sent events as dicts of their fields."""
    event = {}
    for line in lines:
        if line and not line.startswith(":"):
            field, _, value = line.partition(": ")
            event[field] = value
        elif event:
            yield event
            event = {}
