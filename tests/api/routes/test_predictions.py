"""Predicting and evaluating over HTTP."""

import io
import json

import pytest
from PIL import Image
from sklearn.datasets import load_digits

from tests.api.samples import FLOWERS, JSON, pointers, refusal, submit, upload, zipped
from tests.support.service import until

CELLS = [line.split(",") for line in FLOWERS.splitlines()[1:]]
ROWS = [{"soil": soil, "petal": float(petal)} for petal, soil, _ in CELLS]
KINDS = [kind for _, _, kind in CELLS]


@pytest.fixture
def predict(service, trained):
    return lambda **request: service.http.post(f"/v1/jobs/{trained['id']}/predict", **request)


def test_raw_rows_are_answered_in_the_users_labels(predict):
    answer = predict(json={"inputs": ROWS}).json()
    assert (answer["predictions"], answer["classes"]) == (KINDS, ["daisy", "rosé"])
    assert [sum(row) for row in answer["probabilities"]] == pytest.approx([1] * 90, abs=1e-5)


def test_a_large_request_gives_the_same_answers(predict):
    assert predict(json={"inputs": ROWS * 120}).json()["predictions"] == KINDS * 120


def test_a_file_gives_the_same_answers_and_is_not_kept(service, predict):
    expected = predict(json={"inputs": ROWS}).json()
    datasets = service.http.get("/v1/datasets").json()
    piped = FLOWERS.replace(",", "|")
    assert predict(content=piped, params={"delimiter": "pipe"}).json() == expected
    assert predict(files={"file": ("rows.csv", FLOWERS)}).json() == expected
    assert service.http.get("/v1/datasets").json() == datasets
    until(lambda: not list(service.data_dir.glob("scratch/*/upload")))


def test_an_image_is_answered(service):
    job = service.run({"data": {"dataset": "builtin:digits"}, "training": {"epochs": 1}})
    path, digit = f"/v1/jobs/{job['id']}/predict", load_digits().images[0]
    picture = io.BytesIO()
    Image.fromarray((digit * 255 / 16).round().astype("uint8")).save(picture, "PNG")
    [as_image] = service.http.post(path, content=picture.getvalue()).json()["probabilities"]
    [as_row] = service.http.post(path, json={"inputs": [digit.tolist()]}).json()["probabilities"]
    assert as_image == pytest.approx(as_row, abs=0.01)
    archive = zipped({"0/first.png": picture.getvalue()})
    [in_zip] = service.http.post(path, content=archive).json()["probabilities"]
    assert in_zip == pytest.approx(as_image, abs=1e-6)
    refusal(service.http.post(path, content=picture.getvalue()[:60]), 422)

    service.http.delete(f"/v1/jobs/{job['id']}")
    refusal(service.http.post(path, json={"inputs": [digit.tolist()]}), 404)


def test_mistakes_in_rows_are_named(predict):
    assert "petal" in refusal(predict(json={"inputs": [{"soil": "clay"}]}), 422)
    assert pointers(predict(json={"rows": ROWS})) == ["/inputs", "/rows"]
    infinite = b'{"inputs": [{"soil": "clay", "petal": 1e999}]}'
    assert pointers(predict(content=infinite, headers=JSON))[0].startswith("/inputs/0")
    assert pointers(predict(json={"inputs": ROWS}, params={"header": False})) == ["/header"]
    assert "Content-Type" in refusal(predict(content=json.dumps({"inputs": ROWS})), 415)


def test_rows_have_a_limit_of_their_own(predict):
    body = json.dumps({"inputs": ROWS}).encode()
    assert predict(content=body.ljust(2**21), headers=JSON).status_code == 200
    reply = predict(content=body.ljust(2**25 + 1), headers=JSON)
    assert "DITHER_MAX_PREDICT_BYTES" in refusal(reply, 413)


def test_evaluating_scores_other_labelled_rows(service, trained):
    path = f"/v1/jobs/{trained['id']}/evaluate"
    mislabelled = upload(service.http, FLOWERS.replace("daisy", "rosé", 9))
    metrics = service.http.post(path, json={"dataset": mislabelled["id"]}).json()
    assert metrics["accuracy"] == pytest.approx(0.9)
    assert metrics["confusion_matrix"] == [[36, 0], [9, 45]]
    for dataset in ("ds_none", "builtin:wine"):
        assert set(pointers(service.http.post(path, json={"dataset": dataset}))) == {"/dataset"}


def test_a_job_without_a_model_says_why(http):
    job = submit(http)
    assert "queued" in refusal(http.post(f"{job}/predict", json={"inputs": ROWS}), 409)
    http.post(f"{job}/cancel")
    assert "cancelled" in refusal(http.post(f"{job}/evaluate", json={"dataset": "x"}), 409)


def test_a_failed_job_gives_its_cause(service, trained):
    job = service.run(trained["spec"] | {"timeout_seconds": 1e-6})
    reply = service.http.post(f"/v1/jobs/{job['id']}/predict", json={"inputs": ROWS})
    assert job["error"]["detail"] in refusal(reply, 409)
