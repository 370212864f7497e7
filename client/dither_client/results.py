"""What a job found: its metrics, and a study's verdict."""

from typing import Any

from pydantic import BaseModel, ConfigDict

Json = dict[str, Any]
Label = bool | int | float | str


class Reply(BaseModel):
    """Part of an answer. Fields that are not declared are kept, and read as attributes."""

    model_config = ConfigDict(frozen=True, extra="allow")


class Interval(Reply):
    low: float
    high: float


class Metrics(Reply):
    """Scores that do not apply to the task are None."""

    loss: float
    accuracy: float | None = None
    balanced_accuracy: float | None = None
    roc_auc: float | None = None
    confusion_matrix: list[list[int]] | None = None
    mae: float | None = None
    rmse: float | None = None
    r2: float | None = None
    baseline: dict[str, float] = {}
    intervals: dict[str, Interval] = {}


class SplitMetrics(Reply):
    train: Metrics
    validation: Metrics | None
    test: Metrics | None


class Rows(Reply):
    train: int
    validation: int
    test: int


class Epoch(Reply):
    epoch: int
    loss: float
    accuracy: float | None = None
    val_loss: float | None = None
    val_accuracy: float | None = None
    val_mae: float | None = None


class Gain(Interval):
    """A gain over the control in the metric's units, with its 95% interval. Positive is better."""

    estimate: float
    relative: float


class Improvement(Gain):
    metric: str


class Candidate(Reply):
    noise: list[Json]
    status: str
    mean: float | None
    low: float | None
    high: float | None
    gain: Gain | None
    scores: list[float | None]


class Control(SplitMetrics):
    noise: list[Json]


class Study(Reply):
    """`recommended` is what to add to the spec's `noise`. `candidates` start with the control."""

    verdict: str
    summary: str
    recommended: list[Json]
    improvement: Improvement | None
    control: Control
    fits: int
    candidates: list[Candidate]


class Result(Reply):
    metrics: SplitMetrics
    rows: Rows
    best_epoch: int
    epochs_run: int
    train_seconds: float
    device: str
    study: Study | None = None
