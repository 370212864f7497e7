"""Datasets, plans, jobs and predictions, as the service describes them."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Self

from dither_client.results import Json, Label, Reply, Result, Rows


class Page[R: Reply](Reply):
    data: list[R]
    next: str | int | None


class Problem(Reply):
    """One mistake: a JSON pointer to the field, what arrived and what would work."""

    pointer: str
    detail: str


class Column(Reply):
    name: str
    type: str
    missing: int


class Dataset(Reply):
    id: str
    name: str
    kind: str
    rows: int
    columns: list[Column]
    shape: list[int]
    preview: list[Json]
    warnings: list[str]


class Layer(Reply):
    name: str
    type: str
    shape: list[int]
    parameters: int


class Site(Reply):
    name: str
    group: str | None = None


class ColumnRole(Reply):
    name: str
    role: str
    reason: str


class Plan(Reply):
    """A spec checked against its data. `spec` has every default filled in."""

    spec: Json
    layers: list[Layer]
    parameters: int
    sites: list[Site]
    rows: Rows
    columns: list[ColumnRole]
    warnings: list[str]


class Progress(Reply):
    fraction: float
    epoch: int
    eta_seconds: float | None = None
    stage: str | None = None
    fits: int | None = None


class Artifact(Reply):
    name: str
    url: str
    bytes: int
    sha256: str


class JobError(Reply):
    code: str
    detail: str


class Job(Reply):
    """A job as it was when fetched. `waiting` says why, while no live worker can run it."""

    id: str
    name: str | None
    status: str
    attempts: int
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    waiting: str | None
    progress: Progress
    spec: Json
    result: Result | None
    artifacts: list[Artifact]
    warnings: list[str]
    error: JobError | None

    @property
    def finished(self) -> bool:
        return self.status in ("succeeded", "failed", "cancelled")

    def __repr_args__(self) -> list[tuple[str, Any]]:
        return [("id", self.id), ("name", self.name), ("status", self.status)]


class Predictions(Reply):
    """An entry per row. `probabilities` follow the order of `classes`; regression has neither.

    For a ZIP, `files` names the image behind each row.
    """

    predictions: list[Label | list[float]]
    probabilities: list[list[float]] | None = None
    classes: list[Label] | None = None
    files: list[str] | None = None
    warnings: list[str] = []

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """The answers to consecutive batches, as one."""
        probabilities = [row for part in parts for row in part.probabilities or ()]
        whole = {
            "predictions": [row for part in parts for row in part.predictions],
            "probabilities": None if parts[0].probabilities is None else probabilities,
            "warnings": list(dict.fromkeys(text for part in parts for text in part.warnings)),
        }
        return parts[0].model_copy(update=whole)
