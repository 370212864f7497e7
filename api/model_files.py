"""Where a job's model lies. The sandbox imports this, so it knows nothing of HTTP or the store."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from models.inference.predictor import Predictor


@dataclass(frozen=True)
class ModelFiles:
    onnx: Path
    signature: Path

    def load(self) -> Predictor:
        # Imported here, so that the API starts without onnxruntime and polars.
        from models.data.interface import Signature
        from models.inference.predictor import Predictor

        signature = Signature.model_validate_json(self.signature.read_bytes())
        return Predictor(self.onnx.read_bytes(), signature)
