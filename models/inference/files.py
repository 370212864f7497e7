"""Predicting from a file that is not kept: one picture, or anything that could be uploaded."""

from pathlib import Path
from tempfile import TemporaryDirectory

from models.data import pictures
from models.data.dataset import Dataset
from models.data.ingest import ingest
from models.data.ingest.options import UploadOptions
from models.inference.predictions import Predictions
from models.inference.predictor import Predictor
from models.limits import Limits


def predict_file(
    predictor: Predictor, source: Path, name: str, options: UploadOptions, limits: Limits
) -> Predictions:
    """Works in a temporary folder beside `source`."""
    with source.open("rb") as file:
        if pictures.SIGNATURE.match(file.read(16)):
            return predictor.predict_image(source.read_bytes())
    signature = predictor.signature
    size = signature.shape if signature.kind == "images" else None
    with TemporaryDirectory(dir=source.parent) as folder:
        ingest(source, name, options, Path(folder), limits, picture_shape=size)
        return predictor.predict_dataset(Dataset(Path(folder)))
