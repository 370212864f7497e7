"""The client against a real service, through a proxy that fails."""

import threading
import time
from uuid import uuid4

import httpx
import pytest

from dither_client import ApiError, BadDownload, Client, DitherError, Unreachable
from tests.support.programs import free_port
from tests.support.service import Service, until


def hang_up(call):
    return None


def lose_the_reply(call):
    call.forward()


def answer(status, **options):
    return lambda call: httpx.Response(status, **options)


def test_a_retried_submission_starts_one_job(proxy, client, stuck):
    tag = {"run": uuid4().hex}
    proxy.faults += [lose_the_reply, answer(502), lose_the_reply]
    job = client.cancel(proxy.client.submit(stuck | {"metadata": tag}))
    assert len(proxy.calls) == 4
    assert [each.id for each in client.jobs(metadata=tag)] == [job.id]


def test_a_retried_upload_sends_the_whole_file_again(proxy, tmp_path):
    (tmp_path / "a.csv").write_text("a,b\n1,2\n3,4\n")
    proxy.faults += [hang_up]
    assert proxy.client.upload(tmp_path / "a.csv").rows == 2


def test_retry_after_is_obeyed_unless_it_is_too_long(proxy, job, monkeypatch):
    pauses = []
    monkeypatch.setattr(time, "sleep", pauses.append)
    proxy.faults += [answer(429, headers={"Retry-After": seconds}) for seconds in ("7", "3600")]
    with pytest.raises(ApiError) as caught:
        proxy.client.job(job)
    assert 7 in pauses
    assert (len(proxy.calls), caught.value.status, caught.value.retry_after) == (2, 429, 3600)


def test_a_refusal_is_not_retried(proxy):
    with pytest.raises(ApiError, match=r"There is no job 'job_0'\. \(HTTP 404\)"):
        proxy.client.job("job_0")
    assert len(proxy.calls) == 1


def test_giving_up_names_the_url_but_not_its_password():
    port = free_port()
    with pytest.raises(Unreachable, match=f"http://127.0.0.1:{port}: ") as caught:
        Client(f"http://me:hunter2@127.0.0.1:{port}", retry_seconds=0.3).job("job_0")
    assert "hunter2" not in str(caught.value)


def test_a_silent_service_times_out(proxy):
    release = threading.Event()
    proxy.rule = lambda call: release.wait() and None
    with pytest.raises(Unreachable, match="timed out"):
        Client(proxy.url, timeout=0.05, retry_seconds=0).job("job_0")
    release.set()


def test_another_kind_of_server_is_named(proxy):
    proxy.rule = answer(200, text="<h1>It works!</h1>")
    with pytest.raises(Unreachable, match="not a Dither service"):
        proxy.client.job("job_0")


@pytest.mark.parametrize("options", [{"url": "localhost:8000"}, {"api_key": "dk_\u2026"}])
def test_bad_settings_are_refused_at_once(options):
    with pytest.raises(DitherError, match=r"URL must look like|API key has characters"):
        Client(**options)


def test_waiting_outlasts_a_restart(tmp_path, stuck):
    port, seen = free_port(), []
    with Service(tmp_path, workers=0, port=port) as first:
        client = Client(first.url, retry_seconds=0)
        job = client.submit(stuck)
        watcher = threading.Thread(target=lambda: seen.extend(client.watch(job)), daemon=True)
        watcher.start()
    with Service(tmp_path, workers=0, port=port):
        client.cancel(job)
        until(lambda: not watcher.is_alive())
    assert seen[-1].status == "cancelled"


def test_a_broken_download_is_retried(proxy, job, tmp_path):
    def cut_short(call):
        whole = call.forward()
        return httpx.Response(200, headers=whole.headers, content=whole.content[:100])

    proxy.faults += [cut_short]
    (path,) = proxy.client.download(job, tmp_path, names=["model.onnx"])
    assert path.stat().st_size > 100
    assert list(tmp_path.iterdir()) == [path]


def test_a_corrupt_download_leaves_the_earlier_file(proxy, job, tmp_path):
    (tmp_path / "model.onnx").write_text("earlier")
    proxy.rule = answer(200, content=b"corrupt")
    with pytest.raises(BadDownload, match="checksum"):
        proxy.client.download(job, tmp_path, names=["model.onnx"])
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize("name", ["../escaped", "{folder}/escaped", "..", "a\\b", ".profile"])
def test_an_artifact_name_is_never_a_path(proxy, job, tmp_path, name):
    def rename(call):
        body = call.forward().json()
        body["artifacts"][0]["name"] = name.format(folder=tmp_path)
        return httpx.Response(200, json=body)

    proxy.faults += [rename]
    with pytest.raises(BadDownload, match="not a plain file name"):
        proxy.client.download(job.id, tmp_path / "inner")
    assert not list(tmp_path.iterdir())
