"""An exported model, run by onnxruntime."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np
import onnxruntime
import polars as pl

from models.data import cells, pictures
from models.data.dataset import Dataset
from models.data.inputs import Codes
from models.data.interface import Floats, Signature
from models.data.prepare.targets import labelled
from models.errors import Invalid
from models.inference import datasets
from models.inference.predictions import Predictions
from models.inference.rows import RowReader
from models.results import Metrics

_BATCH_VALUES = 1 << 16
_SESSION_BYTES = 1 << 21
_WHITE = 255


class Predictor:
    """Safe to share between threads. `bytes` estimates the memory that it holds."""

    def __init__(self, onnx: bytes, signature: Signature) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # An arena would keep the memory of the largest request for as long as the model is cached.
        options.enable_cpu_mem_arena = False
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(onnx, options, ["CPUExecutionProvider"])
        self._reader = RowReader(signature)
        self._tokens = [np.array(["", *c.vocabulary], object) for c in signature.categories]
        marks = pl.Series(signature.notation.missing or [], dtype=pl.String)
        self._gap_marks = cells.numbers(marks).drop_nulls().cast(pl.Float32).to_list()
        self._batch = max(1, _BATCH_VALUES // prod(signature.feature_shape))
        self.signature = signature
        self.bytes = 2 * len(onnx) + _SESSION_BYTES

    def predict_rows(self, rows: Sequence[Any]) -> Predictions:
        """Rows as parsed from JSON. Problems point into `/inputs`."""
        return self._answer(self._run(*self._reader.read(rows)))

    def predict_dataset(self, dataset: Dataset) -> Predictions:
        answer = self._answer(self._run_dataset(dataset))
        notes = {"files": dataset.files(), "warnings": dataset.info.warnings or None}
        return answer.model_copy(update=notes)

    def predict_image(self, data: bytes) -> Predictions:
        signature = self.signature
        shape = [*signature.shape, 1] if len(signature.shape) == 2 else signature.shape
        white = signature.pixel_max or (set(signature.scaling.spread) == {_WHITE} and _WHITE)
        if not white or len(shape) != 3 or shape[2] not in (1, 3):
            raise Invalid.at(
                "", "The model was not trained on pictures. Send rows, a table or an NPZ."
            )
        numbers = pictures.pixels(data, shape, "The file") * np.float32(white / _WHITE)
        no_codes = np.empty((1, 0), np.int32)
        return self._answer(self._run(numbers.reshape(1, *signature.shape), no_codes))

    def evaluate(self, dataset: Dataset) -> Metrics:
        """Scores on the rows that have a target."""
        # Imported here, since prediction alone has no use for SciPy.
        from models.scoring.metrics import score

        try:
            targets = datasets.targets(dataset, self.signature)
            known = labelled(targets)
            if not known.any():
                raise Invalid.at("", "No row of the dataset has a target.")
            outputs = self._run_dataset(dataset)
        except Invalid as error:
            problems = (p.model_copy(update={"pointer": "/dataset"}) for p in error.problems)
            raise Invalid(*problems) from None
        return score(self.signature, targets[known], outputs[known], detail=True)

    def _run_dataset(self, dataset: Dataset) -> Floats:
        blocks = datasets.inputs(dataset, self.signature)
        return np.concatenate([self._run(numbers, codes) for numbers, codes in blocks])

    def _run(self, numbers: Floats, codes: Codes) -> Floats:
        outputs = np.empty((len(numbers), self.signature.outputs), np.float32)
        if self._gap_marks:
            numbers = np.where(np.isin(numbers, self._gap_marks), np.float32("nan"), numbers)
        for start in range(0, len(numbers), self._batch):
            rows = slice(start, start + self._batch)
            feed = {"numbers": numbers[rows]}
            if self._tokens:
                columns = zip(self._tokens, codes[rows].T, strict=True)
                feed["categories"] = np.stack([tokens[code] for tokens, code in columns], axis=1)
            outputs[rows] = self._session.run(None, feed)[0]
        if not np.isfinite(outputs).all():
            row = np.flatnonzero(~np.isfinite(outputs).all(axis=1))[0]
            raise Invalid.at(
                f"/inputs/{row}", "The row's values are so large that the model's answer overflows."
            )
        return outputs

    def _answer(self, outputs: Floats) -> Predictions:
        """Built unchecked, since validating 10,000 rows costs more than predicting them."""
        classes = self.signature.classes
        if classes is None:
            single = len(self.signature.targets) == 1
            return Predictions.model_construct(
                predictions=(outputs[:, 0] if single else outputs).tolist()
            )
        return Predictions.model_construct(
            predictions=[classes[index] for index in outputs.argmax(axis=1).tolist()],
            probabilities=outputs.tolist(),
            classes=classes,
        )
