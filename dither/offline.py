"""What a service would answer, worked out in this process: plans and predictions."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from dither.request import Request
from dither_client import Plan
from models.data.builtin import BUILTINS, write_builtin
from models.data.dataset import Dataset
from models.data.ingest import ingest
from models.data.ingest.options import UploadOptions
from models.errors import Invalid, suggest
from models.plan.planner import make_plan
from models.spec.job import JobSpec
from models.spec.problems import problems
from store.settings import Settings

Model = TypeVar("Model", bound=BaseModel)


def validate(request: Request) -> Plan:
    settings = Settings()
    spec = _checked(JobSpec, request.spec_on(request.file.name) if request.file else request.spec)
    with TemporaryDirectory(prefix="dither-") as name:
        folder = Path(name)
        if request.file:
            options = _checked(UploadOptions, request.upload)
            ingest(request.file, request.file.name, options, folder, settings)
        else:
            write_builtin(_builtin_name(spec.data.dataset), folder)
        plan = make_plan(spec, Dataset(folder), settings)
    return Plan.model_validate_json(plan.model_dump_json())


def _builtin_name(dataset: str) -> str:
    known = {f"builtin:{name}": name for name in BUILTINS}
    if dataset in known:
        return known[dataset]
    hint = "Give its file with --data, or the service that has it with --url."
    if dataset.startswith("builtin:"):
        hint = suggest(dataset, known)
    raise Invalid.at("/data/dataset", f"There is no dataset {dataset!r} here. {hint}")


def _checked(model: type[Model], value: Any) -> Model:
    try:
        return model.model_validate(value)
    except ValidationError as error:
        raise Invalid(*problems(error, model)) from None
