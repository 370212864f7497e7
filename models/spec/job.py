"""The whole spec of a job."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from models.spec.base import Seed, Spec, Text
from models.spec.data import DataSpec
from models.spec.layers import ModelSpec
from models.spec.noise import Placement
from models.spec.search import SearchSpec
from models.spec.training import TrainingSpec

Device = Literal["auto", "cpu", "gpu"]
MetadataKey = Annotated[Text, Field(min_length=1, max_length=100)]
MetadataValue = Annotated[Text, Field(max_length=1000)] | bool | int | float


class WebhookSpec(Spec):
    url: Text = Field(max_length=2000)


class JobSpec(Spec):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {"data": {"dataset": "builtin:digits"}, "noise": [{"at": "input", "stddev": 0.2}]}
            ]
        }
    )

    name: Annotated[Text, Field(max_length=200)] | None = None
    data: DataSpec
    model: ModelSpec | None = Field(default=None, description="By default, a sound MLP or CNN.")
    noise: list[Placement] = Field(default=[], max_length=1000)
    training: TrainingSpec = TrainingSpec()
    search: SearchSpec | None = Field(default=None, description="Turns the job into a study.")
    seed: Seed = 0
    device: Device = "auto"
    timeout_seconds: Annotated[float, Field(gt=0, le=1e9)] | None = None
    webhook: WebhookSpec | None = None
    metadata: dict[MetadataKey, MetadataValue] = Field(default={}, max_length=50)
