"""Uploading, listing and deleting datasets."""

import gzip
import io
import socket
from concurrent.futures import ThreadPoolExecutor

import httpx
import numpy as np
import pytest

from tests.api.samples import FLOWERS, SMALL_LIMITS, pointers, refusal, submit, upload, zipped
from tests.support.service import until

FORM = {"Content-Type": "multipart/form-data; boundary=b"}
PART = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.csv"\r\n\r\na,b\n1,2\n'


def npz(**arrays):
    buffer = io.BytesIO()
    np.savez(buffer, **arrays)
    return buffer.getvalue()


def kept(service):
    return {*service.data_dir.glob("scratch/*"), *service.data_dir.glob("files/datasets/*")}


def test_the_reply_shows_what_was_understood(http):
    reply = http.post("/v1/datasets?name=flowers.csv", content=FLOWERS)
    dataset = reply.json()
    assert (dataset["name"], dataset["kind"], dataset["rows"]) == ("flowers.csv", "table", 90)
    assert [column["type"] for column in dataset["columns"]] == ["number", "category", "category"]
    assert http.get(reply.headers["location"]).json() == dataset


def test_the_same_bytes_and_options_give_the_same_id_however_they_are_sent(http):
    in_a_form = http.post("/v1/datasets", files={"file": ("blüten.csv", FLOWERS)}).json()
    assert in_a_form["name"] == "blüten.csv"
    for kind in ("application/json", "application/x-www-form-urlencoded"):
        reply = http.post("/v1/datasets", content=FLOWERS, headers={"Content-Type": kind})
        assert reply.json()["id"] == in_a_form["id"]
    headless = upload(http, header=False)
    assert (headless["id"] != in_a_form["id"], headless["rows"]) == (True, 91)


def test_a_reply_does_not_tell_whether_another_owner_has_the_file(new_owner):
    ann, bob, table = new_owner(), new_owner(), FLOWERS + "8,silt,daisy\n"
    before = bob.post("/v1/datasets?name=a.xlsx", content=table)
    upload(ann, table)
    after = bob.post("/v1/datasets?name=a.xlsx", content=table)
    assert refusal(after, 422) == refusal(before, 422)


def test_a_form_of_many_chunks_arrives_whole(http):
    table = "a,b\n" + "".join(f"{row},{row % 7}\n" for row in range(300_000))
    in_a_form = http.post("/v1/datasets", files={"file": ("a.csv", table)}).json()
    assert (in_a_form["rows"], in_a_form["id"]) == (
        300_000,
        upload(http, table, name="a.csv")["id"],
    )


def test_concurrent_uploads_of_one_file_store_it_once(keyed, http):
    until(lambda: not list(keyed.data_dir.glob("scratch/*")))
    before = kept(keyed)
    with ThreadPoolExecutor(4) as pool:
        ids = set(pool.map(lambda _: upload(http, FLOWERS + "7,silt,daisy\n")["id"], range(4)))
    assert len(ids) == 1
    until(lambda: len(kept(keyed) - before) == 1)


@pytest.mark.parametrize(
    ("name", "content", "status", "cause"),
    [
        ("a.npz", npz(x=np.ones((50, 3)), y=np.ones(50))[:-300], 422, "truncated"),
        ("a.csv.gz", gzip.compress(FLOWERS.encode())[:-20], 422, "truncated"),
        ("a.xlsx", FLOWERS, 422, ".xlsx"),
        ("a.npz", npz(x=np.array([{}, {}]), y=np.ones(2)), 422, "object"),
        ("a.zip", zipped({"../a/1.png": b"1", "b/2.png": b"2"}), 422, "../a/1.png"),
        ("a.zip", zipped({"a.csv": "1,2\n" * 500_000}), 413, "DITHER_MAX_UNPACKED_BYTES"),
        ("a.gz", gzip.compress(b"1,2\n" * 500_000), 413, "DITHER_MAX_UNPACKED_BYTES"),
        ("a.csv", "1,2\n" * 50_001, 413, "DITHER_MAX_UPLOAD_BYTES"),
        ("a.csv", "", 422, "empty"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_a_bad_file_is_refused_and_leaves_nothing_behind(strict, name, content, status, cause):
    upload(strict.http, name="flowers.csv")
    before = kept(strict)
    reply = strict.http.post("/v1/datasets", params={"name": name}, content=content)
    assert cause in refusal(reply, status)
    until(lambda: kept(strict) <= before)


def test_the_limit_counts_the_file_and_not_its_form(strict):
    table = "a,b\n" + "1,2\n" * (SMALL_LIMITS["max_upload_bytes"] // 4 - 1)
    assert strict.http.post("/v1/datasets", files={"file": table}).status_code == 201
    refusal(strict.http.post("/v1/datasets", files={"file": table + "\n"}), 413)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (PART, "cut short"),
        (PART + b"\r\n" + PART + b"\r\n--b--\r\n", "second"),
        (PART.replace(b'"file"', b'"header"') + b"\r\n--b--\r\n", "options go in the query"),
        (b"--b\r\n\x00\r\n", "not the multipart form"),
    ],
)
def test_a_bad_form_is_refused(strict, body, cause):
    assert cause in refusal(strict.http.post("/v1/datasets", content=body, headers=FORM), 422)


def test_a_dropped_connection_leaves_nothing_behind(strict):
    before = kept(strict)
    with socket.create_connection(("127.0.0.1", httpx.URL(strict.url).port)) as connection:
        head = "POST /v1/datasets HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9000\r\n\r\n"
        connection.sendall((head + FLOWERS).encode())
        until(lambda: kept(strict) - before)
    until(lambda: kept(strict) <= before)
    assert "Traceback" not in strict.log


@pytest.mark.parametrize("option", ["delimeter=,", "delimiter=ab", "header=maybe", "name=%00"])
def test_a_bad_option_is_named(strict, option):
    reply = strict.http.post(f"/v1/datasets?{option}", content=FLOWERS)
    assert pointers(reply) == ["/" + option.partition("=")[0]]


@pytest.mark.parametrize("limit", [1, 2, 3, 100])
def test_pages_list_uploads_and_then_built_ins(http, limit):
    uploads = [upload(http, header=header)["id"] for header in (True, False)]
    listed, query = [], {"limit": limit}
    while query.get("after", True):
        page = http.get("/v1/datasets", params=query).json()
        assert 0 < len(page["data"]) <= limit
        listed += [dataset["id"] for dataset in page["data"]]
        query["after"] = page["next"]
    assert listed[:3] == [*uploads[::-1], "builtin:digits"]
    assert len(listed) == len(set(listed)) == 9


def test_a_built_in_table_is_described_and_cannot_be_deleted(http):
    wine = http.get("/v1/datasets/builtin:wine").json()
    assert (wine["rows"], wine["columns"][-1]["distinct"]) == (178, 3)
    refusal(http.delete("/v1/datasets/builtin:wine"), 409)
    refusal(http.get("/v1/datasets/builtin:beer"), 404)


def test_deleting_waits_for_jobs_and_is_safe_to_repeat(http):
    job, path = submit(http), f"/v1/datasets/{upload(http)['id']}"
    assert job.split("/")[-1] in refusal(http.delete(path), 409)
    http.post(f"{job}/cancel")
    assert [http.delete(path).status_code for _ in range(2)] == [204, 204]
    refusal(http.get(path), 404)
