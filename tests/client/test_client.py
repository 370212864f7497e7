import hashlib
import json
import pickle
import subprocess
import sys
import threading
import tomllib
from pathlib import Path
from uuid import uuid4

import httpx
import numpy as np
import pytest

import dither_client
from dither_client import ApiError, Client, DitherError, JobFailed, WaitTimeout
from tests.client.test_uploads import as_polars


def test_a_job_has_typed_results_and_a_row_per_epoch(client, job):
    assert job.result.metrics.test.accuracy > 0.5
    assert job.finished_at >= job.created_at
    assert [row.epoch for row in client.metrics(job, after=4)] == [5, 6]


def test_fields_that_a_later_service_adds_are_kept(proxy, job):
    proxy.rule = lambda call: httpx.Response(200, json=call.forward().json() | {"novel": 1})
    assert proxy.client.job(job.id).novel == 1


def test_validate_gives_the_plan_or_every_problem(client):
    assert client.validate({"data": {"dataset": "builtin:digits"}, "seed": np.int64(3)}).rows.test
    with pytest.raises(ApiError) as caught:
        client.validate({"data": {"dataset": "builtin:digits"}, "sed": 1, "device": "tpu"})
    error = pickle.loads(pickle.dumps(caught.value))
    assert error.status == 422
    assert {problem.pointer for problem in error.errors} == {"/sed", "/device"}
    assert "\n  /sed: There is no field 'sed'" in str(error)


def test_a_nan_in_a_spec_is_refused_and_not_taken_for_a_default(client):
    with pytest.raises(ApiError, match="/timeout_seconds"):
        client.validate({"data": {"dataset": "builtin:digits"}, "timeout_seconds": np.nan})


def test_listing_follows_pages_and_filters(client, stuck, monkeypatch):
    monkeypatch.setattr("dither_client.client.PAGE_SIZE", 2)
    tag = {"batch": f"a&b {uuid4()}"}
    ids = [client.cancel(client.submit(stuck | {"metadata": tag})).id for _ in range(5)]
    client.delete(ids.pop())
    assert [job.id for job in client.jobs(status="cancelled", metadata=tag)] == ids[::-1]


def test_waiting_times_out_says_why_and_ends_on_a_cancel(client, stuck, capsys):
    job = client.submit(stuck)
    with pytest.raises(WaitTimeout):
        client.wait(job, timeout=0.05, progress=True)
    assert "no GPU worker" in capsys.readouterr().err
    threading.Timer(0.1, client.cancel, [job]).start()
    with pytest.raises(JobFailed, match="was cancelled") as caught:
        client.wait(job)
    assert caught.value.job.id == job.id
    assert capsys.readouterr().err == ""


def test_downloads_match_their_checksums(client, job, tmp_path):
    paths = client.download(job.id, tmp_path / "new")
    assert {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in paths} == {
        artifact.name: artifact.sha256 for artifact in job.artifacts
    }
    assert client.download(job, tmp_path, names=["spec.json"]) == [tmp_path / "spec.json"]
    with pytest.raises(DitherError, match=r"no 'model\.h5', only .*model\.onnx"):
        client.download(job, tmp_path, names=["model.h5"])
    assert job.id in client.report(job, tmp_path / "report.html").read_text()


def test_saving_loses_no_file_that_was_there(client, job, tmp_path):
    for name in ("spec.json", "report.html"):
        (tmp_path / name).write_text("mine")
    with pytest.warns(UserWarning, match=r"Moved spec\.json"):
        paths = client.download(job, tmp_path)
    with pytest.warns(UserWarning, match=r"Moved report\.html"):
        client.report(job, tmp_path / "report.html")
    assert client.download(job, tmp_path) == paths
    assert [path.read_text() for path in tmp_path.glob("earlier*/*")] == ["mine"] * 2


def test_a_filter_for_null_is_not_dropped(client, job):
    assert list(client.jobs(metadata={"no such key": None})) == []


def test_every_form_of_rows_gives_the_same_predictions(client, job, frame, tmp_path):
    frame.to_csv(tmp_path / "rows.csv", index=False)
    expected = client.predict_file(job, tmp_path / "rows.csv")
    assert expected.classes == ["large", "small"]
    forms = [
        frame[frame.columns[::-1]],
        as_polars(frame),
        frame.to_dict("records"),
        [row for _, row in frame.iterrows()],
        frame.drop(columns="kind").to_numpy(),
    ]
    for rows in forms:
        answer = client.predict(job, rows)
        assert answer.predictions == expected.predictions
        np.testing.assert_allclose(answer.probabilities, expected.probabilities, atol=1e-5)


def test_rows_over_the_limit_go_in_batches(proxy, client, job, frame, monkeypatch):
    expected = client.predict(job, frame)
    monkeypatch.setattr("dither_client.client.PREDICT_BATCH_BYTES", 6000)
    proxy.rule = lambda call: httpx.Response(413) if len(call.body) > 4000 else call.forward()
    answer = proxy.client.predict(job, frame)
    assert answer.predictions == expected.predictions
    np.testing.assert_allclose(answer.probabilities, expected.probabilities, atol=1e-6)
    assert max(len(call.body) for call in proxy.calls) < 6100

    rows = frame.to_dict("records")
    rows[100]["size"] = "huge"
    with pytest.raises(ApiError, match=r"^/inputs/100/size: "):
        proxy.client.predict(job, rows)


def test_evaluate_agrees_with_predict(client, job, frame):
    right = np.array(client.predict(job, frame).predictions) == frame["kind"]
    assert client.evaluate(job, client.upload(frame)).accuracy == pytest.approx(right.mean())


def test_a_keras_model_becomes_part_of_a_spec(client):
    layers = [
        {"class_name": "InputLayer", "config": {"name": "in", "batch_shape": [None, 13]}},
        {"class_name": "GaussianNoise", "config": {"name": "jitter", "stddev": 0.2}},
        {"class_name": "Dense", "config": {"name": "out", "units": 3, "activation": "softmax"}},
    ]
    text = json.dumps({"class_name": "Sequential", "config": {"name": "net", "layers": layers}})
    plan = client.validate({"data": {"dataset": "builtin:wine"}, **client.from_keras(text)})
    assert (plan.parameters, plan.spec["noise"][0]["stddev"]) == (42, 0.2)


def test_the_environment_gives_the_url_and_key(proxy, job, monkeypatch):
    monkeypatch.setenv("DITHER_URL", proxy.url + "/")
    monkeypatch.setenv("DITHER_API_KEY", "dk_secret\n")
    monkeypatch.setenv("HTTP_PROXY", proxy.url)
    proxy.rule = lambda _: httpx.Response(204)
    with Client() as client:
        client.delete("a/b?c")
    (call,) = proxy.calls
    assert (call.path, call.headers["Authorization"]) == ("/v1/jobs/a%2Fb%3Fc", "Bearer dk_secret")


def test_the_client_imports_only_what_it_declares():
    project = tomllib.loads(
        (Path(dither_client.__file__).parents[1] / "pyproject.toml").read_text()
    )
    declared = {each.partition(">")[0] for each in project["project"]["dependencies"]}
    code = "import sys, dither_client; print(*{name.partition('.')[0] for name in sys.modules})"
    loaded = set(subprocess.check_output([sys.executable, "-P", "-c", code], text=True).split())
    assert declared <= loaded
    assert not loaded & {"numpy", "pandas", "polars", "models", "store", "api", "dither"}
