"""The bodies and queries that belong to HTTP alone. The rest are `models`' and `store`'s."""

from collections.abc import Iterable
from json import dumps
from typing import Annotated, Any, Literal

from fastapi import Response
from pydantic import ConfigDict, Field

from models.data.ingest.options import UploadOptions
from models.results import Epoch
from models.spec.base import Spec
from models.values import Value
from store.records.datasets import DatasetRecord
from store.records.job import Job, Status
from store.records.workers import Worker

Next = Annotated[str | None, Field(description="Pass it as `after`. Null on the last page.")]


class JobPage(Value):
    data: list[Job]
    next: Next


class DatasetPage(Value):
    data: list[DatasetRecord]
    next: Next


class EpochPage(Value):
    data: list[Epoch]
    next: Next


class WorkerPage(Value):
    data: list[Worker]
    next: None = None


class PageQuery(Value):
    model_config = ConfigDict(extra="forbid")

    limit: int = Field(default=20, ge=1, le=1000)
    after: str | None = Field(default=None, description="The `next` of the page before.")


class JobQuery(PageQuery):
    """Its extra parameters are the `metadata.KEY` filters."""

    model_config = ConfigDict(extra="allow")

    status: Status | None = None


class UploadQuery(UploadOptions):
    name: str | None = Field(
        default=None,
        max_length=255,
        pattern=r"^[^\x00]*$",
        description="The file's name. By default, the one in the form.",
    )

    @property
    def options(self) -> UploadOptions:
        return UploadOptions(**self.model_dump(exclude={"name"}))


class PredictRequest(Spec):
    inputs: list[Any] = Field(description="Raw rows: arrays, or objects keyed by column name.")


class EvaluateRequest(Spec):
    dataset: str = Field(max_length=200, description="An upload's id, or `builtin:NAME`.")


class KerasModel(Value):
    """The output of `model.to_json()`."""

    class_name: str
    config: dict[str, Any]


class WebhookSecret(Value):
    secret: str


class Health(Value):
    status: Literal["ok"] = "ok"


class Readiness(Value):
    """Without its broker the service is `degraded`: it accepts jobs, and runs them later."""

    status: Literal["ok", "degraded"]
    checks: dict[str, bool]


class RawJson(Response):
    """JSON that is already text, and is not checked again."""

    media_type = "application/json"

    @classmethod
    def page(cls, items: Iterable[str], cursor: str | None) -> RawJson:
        return cls(f'{{"data":[{",".join(items)}],"next":{dumps(cursor)}}}')
