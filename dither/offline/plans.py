"""Validating with no service."""

from pathlib import Path
from tempfile import TemporaryDirectory

from dither.offline.inputs import staged
from dither.request import Request
from dither_client import Plan
from models.data.builtin import BUILTINS, write_builtin
from models.data.dataset import Dataset
from models.data.ingest import ingest
from models.data.ingest.options import UploadOptions
from models.errors import Invalid, suggest
from models.plan.planner import make_plan
from models.spec import problems
from models.spec.data import BUILTIN
from models.spec.job import JobSpec
from store.settings import Settings


def validate(request: Request) -> Plan:
    limits, file = Settings(), request.file
    spec = problems.validate(JobSpec, request.spec_on(request.name[:200]) if file else request.spec)
    with TemporaryDirectory(prefix="dither-") as name:
        folder = Path(name)
        if file:
            with staged(file) as source:
                ingest(
                    source,
                    file.name,
                    problems.validate(UploadOptions, request.upload),
                    folder,
                    limits,
                )
        else:
            write_builtin(_builtin_name(spec.data.dataset), folder)
        plan = make_plan(spec, Dataset(folder), limits)
    return Plan.model_validate_json(plan.model_dump_json())


def _builtin_name(dataset: str) -> str:
    known = {BUILTIN + name: name for name in BUILTINS}
    if dataset in known:
        return known[dataset]
    hint = "Give its file with --data, or the service that has it with --url."
    if dataset.startswith(BUILTIN):
        hint = suggest(dataset, known)
    raise Invalid.at("/data/dataset", f"There is no dataset {dataset!r} here. {hint}")
