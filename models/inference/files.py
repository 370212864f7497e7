"""Predicting from a file that is not kept: one picture, or anything that could be uploaded."""

from pathlib import Path
from tempfile import TemporaryDirectory

from models.data import pictures
from models.data.dataset import Dataset
from models.data.ingest import ingest
from models.data.ingest.options import UploadOptions
from models.inference.datasets import header_is_first_row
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
    with TemporaryDirectory(dir=source.parent) as scratch:
        folder = Path(scratch)
        info = ingest(source, name, options, folder, limits, model=signature)
        if options.header is None and header_is_first_row(info, signature):
            options = options.model_copy(update={"header": True})
            ingest(source, name, options, folder, limits, model=signature)
        return predictor.predict_dataset(Dataset(folder))
