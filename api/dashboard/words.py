"""Numbers, times, noise and records as people read them."""

from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import groupby
from typing import TYPE_CHECKING

from models.spec.data import BUILTIN, Label, Task
from models.spec.noise import Placement

if TYPE_CHECKING:
    from models.data.info import DatasetInfo
    from store.records.job import Job

NOTHING = "–"
SHARES = {"accuracy", "balanced_accuracy"}
METRICS = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "roc_auc": "ROC AUC",
    "r2": "R²",
    "mae": "Mean absolute error",
    "rmse": "Root mean squared error",
    "loss": "Loss",
}
KINDS = {
    "gaussian": "Gaussian",
    "multiplicative": "Multiplicative",
    "uniform": "Uniform",
    "dropout": "Dropout",
    "flip": "Flipping",
    "smooth": "Smoothing",
}


def number(value: float | None) -> str:
    """Three significant digits, or all those before the point."""
    if value is None:
        return NOTHING
    if value == 0:
        return "0"
    text = f"{value:,.0f}" if 99.95 <= abs(value) < 1e12 else f"{value:#.3g}"
    return text.replace("-", "−")


def count(value: int, noun: str = "") -> str:
    return f"{value:,} {noun}{'s' if noun and value != 1 else ''}".strip()


def percent(share: float | None) -> str:
    """Only a perfect score reads as 100%."""
    if share is None:
        return NOTHING
    if 0.9995 <= share <= 1:
        return "100%" if share == 1 else ">99.9%"
    return f"{share:z.1%}".replace("-", "−")


def change(share: float) -> str:
    """A signed percentage, short enough for a cell of the noise map."""
    return f"{share:+z,.{0 if abs(share) >= 0.0995 else 1}%}".replace("-", "−")


def score(value: float | None, metric: str) -> str:
    return percent(value) if metric in SHARES else number(value)


def metric_name(metric: str, task: Task) -> str:
    return "Log-loss" if (metric, task) == ("loss", "classification") else METRICS[metric]


def label(value: Label | None) -> str:
    """A cell or a class, spelled as JSON would but without quotes."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.15g}"
    return "" if value is None else str(value)


def shape(axes: Sequence[int]) -> str:
    return " × ".join(f"{axis:,}" for axis in axes)


def size(bytes_: float) -> str:
    for unit, scale in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if bytes_ >= scale:
            return f"{bytes_ / scale:.1f} {unit}"
    return f"{bytes_:.0f} B"


def duration(seconds: float) -> str:
    for unit, scale in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * scale:
            return f"{seconds / scale:.0f} {unit}"
    return f"{seconds:.{1 if seconds < 10 else 0}f} s"


def ago(moment: datetime) -> str:
    seconds = (datetime.now(UTC) - moment).total_seconds()
    return "just now" if seconds < 10 else f"{duration(seconds)} ago"


def timestamp(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%d %b %Y, %H:%M} UTC".lstrip("0")


def strength(placement: Placement) -> str:
    """How much noise, and its kind unless that is Gaussian."""
    if placement.kind == "gaussian":
        return f"σ {placement.strength:.3g}" + (" rel." if placement.relative else "")
    return f"{placement.kind} {placement.strength:.3g}"


def manner(placement: Placement) -> list[str]:
    """What sets a placement apart from others of its kind, site and strength."""
    copies = f"{placement.copies} {'copy' if placement.copies == 1 else 'copies'}"
    return (["relative"] if placement.relative else []) + ([copies] if placement.copies else [])


def noise(placements: Sequence[Placement]) -> str:
    """A kind is named once for a run of placements."""
    runs = groupby(placements, key=lambda placement: KINDS[placement.kind])
    return " + ".join(f"{k} {' + '.join(map(_placement, run))}" for k, run in runs) or "No noise"


def _placement(placement: Placement) -> str:
    text, details = f"{placement.strength:.3g} at {placement.at}", ", ".join(manner(placement))
    return f"{text} ({details})" if details else text


def kind(job: Job) -> str:
    return "Study" if job.spec.search else "Job"


def job_name(job: Job) -> str:
    data = job.spec.data
    if name := (job.name or "").strip():
        return name
    if data.dataset.startswith(BUILTIN):
        return data.dataset.removeprefix(BUILTIN)
    return f"Predict {data.target}" if isinstance(data.target, str) else job.id


def contents(dataset: DatasetInfo) -> str:
    if dataset.kind == "table":
        return count(len(dataset.columns), "column")
    if dataset.kind == "images":
        return f"{shape(dataset.shape[:2])} pictures"
    return f"arrays of {shape(dataset.shape) or 1}"


FILTERS = (
    ago, change, contents, count, duration, job_name, kind, label, metric_name, noise, number,
    percent, score, shape, size, timestamp,
)  # fmt: skip
