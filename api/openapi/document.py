"""Completing what FastAPI writes: bodies that routes read themselves, examples and keys."""

import json
from importlib.resources import files
from typing import Any

from fastapi import FastAPI
from pydantic.json_schema import models_json_schema

from api.http.problems import ProblemDetails
from api.openapi.operations import REFERENCE
from api.schemas import EvaluateRequest, KerasModel, PredictRequest

UNSEEN_BY_FASTAPI = (ProblemDetails, PredictRequest, EvaluateRequest, KerasModel)
PAGES = {
    "JobPage": "Job",
    "DatasetPage": "DatasetRecord",
    "EpochPage": "Epoch",
    "WorkerPage": "Worker",
}


class DocumentedApp(FastAPI):
    def openapi(self) -> dict[str, Any]:
        if self.openapi_schema is None:
            self.openapi_schema = _complete(super().openapi())
        return self.openapi_schema


def _complete(document: dict[str, Any]) -> dict[str, Any]:
    schemas = document["components"]["schemas"]
    models = [(model, "validation") for model in UNSEEN_BY_FASTAPI]
    schemas |= models_json_schema(models, ref_template=REFERENCE)[1]["$defs"]  # type: ignore[arg-type]
    examples = json.loads((files(__package__) / "examples.json").read_bytes())
    examples |= {page: {"data": [examples[item]], "next": None} for page, item in PAGES.items()}
    for name, example in examples.items():
        schemas[name]["examples"] = [example]
    for schema in schemas.values():
        for field in schema.get("properties", {}).values():
            _describe_default(field)
    document["components"]["securitySchemes"] = {
        "key": {"type": "http", "scheme": "bearer", "description": "From `dither keys create`."}
    }
    # The empty requirement is a service on which no key has ever existed.
    document["security"] = [{"key": []}, {}]
    return document


def _describe_default(field: dict[str, Any]) -> None:
    """Client generators drop a whole model if one of its fields has an object as its default."""
    if isinstance(field.get("default"), dict):
        default = f"By default `{json.dumps(field.pop('default'))}`."
        field["description"] = f"{field.get('description', '')} {default}".strip()
