"""The OpenAPI document, as tools and readers use it."""

import subprocess
import sys
from pathlib import Path

import jsonschema_rs
import pytest

from tests.api.samples import FLOWERS

GENERATED_CLIENT = """
import io, sys
from generated import Client
from generated.api.datasets import upload_dataset
from generated.api.jobs import get_job, submit_job
from generated.api.models import predict
from generated.models import DataSpec, JobSpec, Placement, PredictRequest, TrainingSpec
from generated.types import File

client = Client(sys.argv[1], raise_on_unexpected_status=True)
dataset = upload_dataset.sync(client=client, body=File(io.BytesIO(sys.stdin.buffer.read())))
spec = JobSpec(
    data=DataSpec(dataset=dataset.id, target="kind"),
    noise=[Placement(at="input", stddev=0.1)],
    training=TrainingSpec(epochs=40),
)
job = submit_job.sync(client=client, body=spec)
while job.finished_at is None:
    job = get_job.sync(job.id, client=client, wait=60)
rows = PredictRequest(inputs=[{"petal": 1.2, "soil": "clay"}])
answer = predict.sync(job.id, client=client, body=rows)
print(job.status.value, job.result.rows.train, *answer.predictions)
"""


@pytest.fixture(scope="module")
def document(service):
    return service.http.get("/openapi.json").json()


def bodies(document):
    """The schema of every JSON request and reply."""
    for path in document["paths"].values():
        for operation in path.values():
            for body in (operation.get("requestBody", {}), *operation["responses"].values()):
                for media_type, content in body.get("content", {}).items():
                    if media_type.endswith("json"):
                        yield content["schema"]


def test_every_json_body_has_a_model_and_an_example_that_fits_it(document):
    components = document["components"]
    for reference in {schema["$ref"] for schema in bodies(document)}:
        [example] = components["schemas"][reference.rpartition("/")[2]]["examples"]
        jsonschema_rs.validate({"$ref": reference, "components": components}, example)


def test_the_example_requests_work(document, service, trained):
    def post(path, model):
        [example] = document["components"]["schemas"][model]["examples"]
        return service.http.post(path, json=example).raise_for_status().json()

    assert post("/v1/jobs/validate", "JobSpec")["spec"]["noise"]
    assert post(f"/v1/jobs/{trained['id']}/predict", "PredictRequest")["predictions"] == ["daisy"]
    assert [post("/v1/specs/from-keras", "KerasModel")] == (
        document["components"]["schemas"]["Imported"]["examples"]
    )


def test_a_generated_client_runs_a_job(service, tmp_path):
    programs = Path(sys.executable).parent
    (tmp_path / "openapi.json").write_bytes(service.http.get("/openapi.json").content)
    (tmp_path / "config.json").write_text('{"post_hooks": []}')
    generate = "generate --path openapi.json --config config.json --meta none --fail-on-warning"
    subprocess.run(
        [programs / "openapi-python-client", *generate.split(), "--output-path", "generated"],
        cwd=tmp_path,
        check=True,
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", GENERATED_CLIENT, service.url],
        input=FLOWERS.encode(),
        cwd=tmp_path,
    )
    assert printed.split() == [b"succeeded", b"62", b"daisy"]
