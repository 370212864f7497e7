"""Generated requests get no 5xx, and no reply that the OpenAPI document does not describe."""

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode, checks

from api.routes import artifacts, datasets, events, jobs, predictions, service, specs
from tests.api.samples import spec, submit, upload

OPERATIONS = [
    "get_report",
    *(
        route.name
        for module in (artifacts, datasets, events, jobs, predictions, service, specs)
        for route in module.router.routes
    ),
]
# These go to a service without workers, so that nothing generated is ever trained.
CHANGING = {"submit_job", "cancel_job", "delete_job", "upload_dataset", "delete_dataset"}
CHECKS = [
    checks.not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]


@pytest.fixture(scope="module")
def schema(service):
    return schemathesis.openapi.from_dict(service.http.get("/openapi.json").json())


def keep_local(body, dataset):
    """A webhook's host would be looked up, and some built-in datasets would be downloaded."""
    if isinstance(body, dict):
        body.pop("webhook", None)
        for holder in (body, body.get("data")):
            if isinstance(holder, dict) and str(holder.get("dataset")).startswith("builtin:"):
                holder["dataset"] = dataset


def make_real(case, real):
    """Name things that exist, so that the request gets past the 404."""
    case.path_parameters |= {name: real[name] for name in case.path_parameters}
    if isinstance(case.body, dict):
        case.body |= {name: real[name] for name in ("data", "dataset") if name in case.body}


def test_every_operation_is_tried(schema):
    paths = schema.raw_schema["paths"].values()
    assert {found["operationId"] for path in paths for found in path.values()} == {*OPERATIONS}


@pytest.mark.parametrize("operation", OPERATIONS)
def test_replies_follow_the_document(operation, schema, service, trained, http):
    if operation in CHANGING:
        job_id = submit(http).rpartition("/")[2]
    else:
        http, job_id = service.http, trained["id"]
    dataset = upload(http)["id"]
    real = {"job_id": job_id, "name": "spec.json", "dataset_id": dataset, "dataset": dataset}
    real |= spec(http)
    found = schema.find_operation_by_id(operation)
    key = {name: value for name, value in http.headers.items() if name == "authorization"}

    @seed(0)
    @settings(
        max_examples=25,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(st.one_of([found.as_strategy(mode) for mode in GenerationMode]), st.booleans())
    def holds(case, exists):
        keep_local(case.body, dataset)
        if exists:
            make_real(case, real)
        case.call_and_validate(str(http.base_url), headers=key, checks=CHECKS)

    holds()
