"""The calls that run in the sandbox.

The API imports this module to name them, so each imports its heavy libraries itself.
"""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from api.model_files import ModelFiles
from models.data.info import DatasetInfo
from models.data.ingest.options import UploadOptions
from models.limits import Limits
from models.plan.types import Plan
from models.results import Metrics
from models.spec.job import JobSpec

if TYPE_CHECKING:
    from models.data.dataset import Dataset

PRELOAD = (__name__, "models.plan.planner", "models.data.ingest.formats")

_predictor = lru_cache(maxsize=1)(ModelFiles.load)


def builtin(name: str, folder: Path) -> DatasetInfo:
    from models.data.builtin import write_builtin

    return write_builtin(name, folder)


def describe(folder: Path) -> DatasetInfo:
    return _dataset(folder).info


def plan(spec: JobSpec, folder: Path, limits: Limits) -> Plan:
    from models.plan.planner import make_plan

    return make_plan(spec, _dataset(folder), limits)


def evaluate(model: ModelFiles, folder: Path) -> Metrics:
    return _predictor(model).evaluate(_dataset(folder))


def predict_file(
    model: ModelFiles, source: Path, name: str, options: UploadOptions, limits: Limits
) -> Path:
    """Write the predictions for an image or a whole dataset beside it, as JSON."""
    from models.inference import files

    predictions = files.predict_file(_predictor(model), source, name, options, limits)
    answer = source.with_name("predictions.json")
    answer.write_text(predictions.model_dump_json(), encoding="utf-8")
    return answer


def _dataset(folder: Path) -> Dataset:
    from models.data.dataset import Dataset

    return Dataset(folder)
