"""The charts of a job, a study and a comparison."""

from collections.abc import Sequence
from dataclasses import dataclass

from api.dashboard import words
from api.dashboard.views.plot import EPOCH, Plot, Point, Series, plot
from models.results import Calibration, Epoch, Residual, RobustnessPoint
from models.spec.data import Task

MOST_TARGETS = 4


@dataclass(frozen=True)
class Run:
    """One trained model among those on a chart."""

    name: str
    style: str
    epochs: Sequence[Epoch]
    robustness: Sequence[RobustnessPoint] = ()


def learning(epochs: Sequence[Epoch], task: Task, best_epoch: int | None) -> list[Plot]:
    """One model's training beside its validation, with a line at the epoch that was kept."""
    plots = []
    for metric in ("loss", "accuracy", "mae"):
        training, validation = _curve(epochs, metric), _curve(epochs, f"val_{metric}")
        series = [Series("Training", training, "grey"), Series("Validation", validation, "c1")]
        if best_epoch and validation:
            values = [value for _, value in training + validation]
            kept = [(best_epoch, min(values)), (best_epoch, max(values))]
            series.insert(0, Series("", kept, "guide"))
        plots.append(_by_epoch(words.metric_name(metric, task), metric, series))
    return [one for one in plots if one]


def rivals(runs: Sequence[Run], task: Task) -> list[Plot]:
    """Several models' validation curves, or their training loss if none has any."""

    def chart(rows: str, field: str) -> Plot | None:
        metric = field.removeprefix("val_")
        series = [Series(run.name, _curve(run.epochs, field), run.style) for run in runs]
        return _by_epoch(f"{rows} {words.metric_name(metric, task).lower()}", metric, series)

    plots = [chart("Validation", field) for field in ("val_loss", "val_accuracy", "val_mae")]
    return [one for one in (plots if any(plots) else [chart("Training", "loss")]) if one]


def robustness(runs: Sequence[Run], task: Task) -> Plot | None:
    metric = "accuracy" if task == "classification" else "rmse"
    series = [
        Series(run.name, _pairs(run.robustness, "stddev", metric), run.style, dots=True)
        for run in runs
    ]
    title = f"{words.metric_name(metric, task)} on noisy input"
    return plot(title, "Noise added", series, y_share=metric in words.SHARES)


def calibration(model: Calibration, control: Calibration | None) -> Plot | None:
    def series(name: str, scores: Calibration, style: str) -> Series:
        return Series(name, _pairs(scores.bins, "confidence", "accuracy"), style, dots=True)

    lines = [series("This model", model, "c1")]
    if control:
        lines = [series("Control", control, "grey"), series("With noise", model, "c1")]
    diagonal = Series("", [(0, 0), (1, 1)], "guide")
    return plot(
        "How often it is right", "Confidence", [diagonal, *lines], x_share=True, y_share=True
    )


def residuals(sample: Sequence[Residual]) -> list[Plot]:
    plots = []
    for target in list(dict.fromkeys(row.target for row in sample))[:MOST_TARGETS]:
        errors = [(r.predicted, r.actual - r.predicted) for r in sample if r.target == target]
        zero = Series("", [(min(errors)[0], 0), (max(errors)[0], 0)], "guide")
        dots = Series(target, errors, "c1 faint", line=False, dots=True)
        plots.append(plot("Actual minus predicted", "Predicted", [zero, dots]))
    return [one for one in plots if one]


def _by_epoch(title: str, metric: str, series: list[Series]) -> Plot | None:
    share = metric in words.SHARES
    return plot(title, EPOCH, series, y_share=share, log=not share)


def _curve(epochs: Sequence[Epoch], field: str) -> list[Point]:
    return _pairs(epochs, "epoch", field) if field in Epoch.model_fields else []


def _pairs(rows: Sequence[object], x: str, y: str) -> list[Point]:
    return [(getattr(row, x), value) for row in rows if (value := getattr(row, y)) is not None]
