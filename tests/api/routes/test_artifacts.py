"""Downloading a job's files."""

import hashlib

import pytest

from tests.api.samples import refusal


@pytest.fixture
def model(trained):
    return f"/v1/jobs/{trained['id']}/artifacts/model.onnx"


def test_each_artifact_matches_its_record(service, trained):
    assert len(trained["artifacts"]) == 7
    for artifact in trained["artifacts"]:
        reply = service.http.get(artifact["url"])
        assert hashlib.sha256(reply.content).hexdigest() == artifact["sha256"]
        assert reply.headers["etag"] == f'"{artifact["sha256"]}"'
        assert artifact["name"] in reply.headers["content-disposition"]
        assert (
            int(service.http.head(artifact["url"]).headers["content-length"]) == artifact["bytes"]
        )


def test_a_download_can_be_resumed_or_skipped(service, model):
    whole = service.http.get(model)
    tag = whole.headers["etag"]
    rest = service.http.get(model, headers={"Range": "bytes=100-", "If-Range": tag})
    assert (rest.status_code, rest.content) == (206, whole.content[100:])
    stale = service.http.get(model, headers={"Range": "bytes=100-", "If-Range": '"old"'})
    assert stale.content == whole.content
    assert service.http.get(model, headers={"If-None-Match": f'"old", W/{tag}'}).status_code == 304
    assert service.http.get(model, headers={"If-None-Match": '"old"'}).status_code == 200


def test_a_bad_range_is_a_problem(service, model):
    outside = service.http.get(model, headers={"Range": "bytes=999999999-"})
    refusal(outside, 416)
    assert outside.headers["content-range"].startswith("bytes */")
    refusal(service.http.get(model, headers={"Range": "bytes"}), 400)


@pytest.mark.parametrize("name", ["model.h5", "%2e%2e"])
def test_only_listed_names_are_served(service, model, name):
    assert "model.onnx" in refusal(service.http.get(model.replace("model.onnx", name)), 404)
