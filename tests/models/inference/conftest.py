import json

import numpy as np
import polars as pl
import pytest

from models.data.ingest.options import UploadOptions
from models.data.interface import Signature
from models.inference.files import predict_file
from models.inference.predictor import Predictor
from models.limits import Limits
from tests.models.data.ingest.files import Reader


class Model:
    """A model that the service trained, loaded as the service loads it."""

    def __init__(self, service, read, content, data, options):
        dataset = service.upload("upload", content, **options)
        training = {"epochs": 10, "optimizer": {"type": "adam", "learning_rate": 0.01}}
        self.job = service.run({"data": {"dataset": dataset["id"], **data}, "training": training})
        assert self.job["status"] == "succeeded", self.job["error"]
        signature = Signature(**json.loads(service.artifact(self.job, "signature.json")))
        self.predictor = Predictor(service.artifact(self.job, "model.onnx"), signature)
        self._read = read

    def rows(self, *rows):
        return self.predictor.predict_rows(rows)

    def file(self, content, **options):
        source = self._read.source(content)
        return predict_file(self.predictor, source, "upload", UploadOptions(**options), Limits())

    def evaluate(self, content):
        return self.predictor.evaluate(self._read(content))


@pytest.fixture(scope="session")
def train(service, tmp_path_factory):
    read = Reader(tmp_path_factory)
    return lambda content, data, **options: Model(service, read, content, data, options)


@pytest.fixture(scope="session")
def parcels():
    """Numbers, dates and categories with gaps. `zone` follows `size`."""
    random, rows = np.random.default_rng(0), 300
    size = random.uniform(0, 3, rows).round(2)
    frame = pl.DataFrame(
        {
            "size": size,
            "weight": [f"{weight:.1f} kg" for weight in random.uniform(1, 90, rows)],
            "sent": np.datetime64("2024-01-01") + random.integers(365, size=rows),
            "depot": random.choice(["08123", "10115", "01067"], rows),
            "city": random.choice(["Köln", "Bonn"], rows),
            "fragile": random.choice([True, False], rows),
            "zone": np.where(size > 1.5, "02", "01"),
        }
    )
    return frame.with_columns(
        pl.when(pl.Series(random.random(rows) > 0.05)).then(name)
        for name in ("size", "weight", "sent", "city")
    )


@pytest.fixture(scope="session")
def german(train, parcels):
    """Trained on a file with semicolons, decimal commas, days first and -999 for a gap."""
    written = parcels.with_columns(
        pl.col("weight").str.replace(".", ",", literal=True), pl.col("size").fill_null(-999)
    ).write_csv(separator=";", decimal_comma=True, date_format="%d/%m/%Y")
    return train(written.encode(), {"target": "zone"}, missing="-999")
