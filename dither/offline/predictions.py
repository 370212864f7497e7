"""Predicting with a saved folder's model, with no service."""

from hashlib import sha256
from pathlib import Path
from typing import Any

from dither.exits import Mistake
from dither.offline.inputs import staged
from dither_client import Job, Predictions
from models.data.ingest.options import UploadOptions
from models.data.interface import Signature
from models.inference.files import predict_file
from models.inference.predictor import Predictor
from models.spec.problems import validate
from store.settings import Settings


def predict(job: Job, folder: Path, file: Path, options: dict[str, Any]) -> Predictions:
    signature = Signature.model_validate_json(_artifact(job, folder / "signature.json"))
    predictor = Predictor(_artifact(job, folder / "model.onnx"), signature)
    with staged(file) as source:
        read_as = validate(UploadOptions, options)
        answer = predict_file(predictor, source, file.name, read_as, Settings())
    return Predictions.model_validate_json(answer.model_dump_json())


def _artifact(job: Job, path: Path) -> bytes:
    """A model beside another's signature would give wrong labels without any error."""
    content = path.read_bytes()
    if sha256(content).hexdigest() not in (artifact.sha256 for artifact in job.artifacts):
        raise Mistake(f"{path} has changed since it was saved, or belongs to another job.")
    return content
