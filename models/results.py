"""What a job reports, while it runs and when it is done."""

from typing import Literal

from pydantic import Field

from models.plan.types import Rows
from models.spec.data import Label
from models.spec.noise import Placement
from models.spec.search import Metric
from models.values import Value, absent


class Epoch(Value):
    """`loss` and `accuracy` are running means with noise on; `val_` figures have it off."""

    epoch: int
    loss: float
    accuracy: float | None = Field(default=None, exclude_if=absent)
    val_loss: float | None = Field(default=None, exclude_if=absent)
    val_accuracy: float | None = Field(default=None, exclude_if=absent)
    val_mae: float | None = Field(default=None, exclude_if=absent)


class Interval(Value):
    low: float
    high: float


class ClassScores(Value):
    label: Label
    rows: int
    precision: float | None
    recall: float | None
    f1: float | None


class CalibrationBin(Value):
    confidence: float
    accuracy: float
    rows: int


class Calibration(Value):
    """`error` is the expected calibration error of the top class."""

    error: float
    brier: float
    bins: list[CalibrationBin]


class TargetScores(Value):
    name: str
    mae: float
    rmse: float
    r2: float | None


class Residual(Value):
    target: str
    actual: float
    predicted: float


class Metrics(Value):
    """Scores of saved weights on some rows. Fields that do not apply are left out."""

    loss: float
    accuracy: float | None = Field(default=None, exclude_if=absent)
    balanced_accuracy: float | None = Field(default=None, exclude_if=absent)
    roc_auc: float | None = Field(default=None, exclude_if=absent)
    per_class: list[ClassScores] | None = Field(default=None, exclude_if=absent)
    confusion_matrix: list[list[int]] | None = Field(
        default=None, exclude_if=absent, description="A row per true class."
    )
    calibration: Calibration | None = Field(default=None, exclude_if=absent)
    mae: float | None = Field(default=None, exclude_if=absent)
    rmse: float | None = Field(default=None, exclude_if=absent)
    r2: float | None = Field(default=None, exclude_if=absent)
    per_target: list[TargetScores] | None = Field(default=None, exclude_if=absent)
    residuals: list[Residual] | None = Field(
        default=None, exclude_if=absent, description="A sample of the rows."
    )
    baseline: dict[str, float] | None = Field(
        default=None,
        exclude_if=absent,
        description="The scores of always guessing the commonest class, or the mean.",
    )
    intervals: dict[str, Interval] | None = Field(
        default=None, exclude_if=absent, description="95% intervals, by metric."
    )


class SplitMetrics(Value):
    train: Metrics
    validation: Metrics | None
    test: Metrics | None


class RobustnessPoint(Value):
    """Scores on held-out rows whose scaled numeric features have Gaussian noise added."""

    stddev: float
    loss: float
    accuracy: float | None = Field(default=None, exclude_if=absent)
    rmse: float | None = Field(default=None, exclude_if=absent)


class Gain(Value):
    """A gain over the control in the metric's units, with its 95% interval. Positive is better."""

    estimate: float
    low: float
    high: float
    relative: float


class Improvement(Gain):
    """The best candidate's gain, corrected for having been picked."""

    metric: Metric


class Candidate(Value):
    """A candidate's held-out score, with one entry of `scores` per fit (null if it diverged)."""

    noise: list[Placement]
    status: Literal["running", "complete", "dropped", "diverged"]
    mean: float | None
    low: float | None
    high: float | None
    gain: Gain | None = Field(description="Paired with the control; not corrected for picking.")
    scores: list[float | None]
    best_epoch: float | None = Field(description="The median over its fits.")
    still_improving: bool


class Control(Value):
    """The control, retrained on all training rows."""

    noise: list[Placement]
    train: Metrics
    validation: Metrics | None
    test: Metrics | None
    gap: dict[str, float]
    robustness: list[RobustnessPoint]
    best_epoch: int
    history: list[Epoch] = Field(description="At most 200 evenly spaced epochs.")


class Study(Value):
    """`candidates` start with the control; the rest are best first."""

    verdict: Literal["helps", "hurts", "no_clear_benefit"]
    summary: str
    recommended: list[Placement]
    best: list[Placement] | None = Field(description="The candidate that `improvement` is about.")
    improvement: Improvement | None = Field(description="Null if no candidate could be compared.")
    control: Control
    fits: int
    candidates: list[Candidate]


class Result(Value):
    metrics: SplitMetrics
    gap: dict[str, float] = Field(description="By metric, how much worse test is than train.")
    robustness: list[RobustnessPoint]
    rows: Rows
    best_epoch: int
    epochs_run: int
    train_seconds: float
    export_seconds: float
    device: str
    study: Study | None = None


class Progress(Value):
    fraction: float = 0.0
    epoch: int = 0
    eta_seconds: float | None = None
    stage: str | None = None
    fits: int | None = Field(default=None, exclude_if=absent)
    leaderboard: list[Candidate] | None = Field(default=None, exclude_if=absent)
