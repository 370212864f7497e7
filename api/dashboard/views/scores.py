"""Which metrics a page shows, and in what order."""

from collections.abc import Sequence

from models.results import Metrics, Result

ORDER = ("accuracy", "balanced_accuracy", "roc_auc", "r2", "mae", "rmse", "loss")
LOWER_IS_BETTER = {"loss", "mae", "rmse"}


def held_out(result: Result) -> tuple[str, Metrics]:
    """The most honest split that has rows, with its name."""
    splits = result.metrics
    if splits.test:
        return "test", splits.test
    return ("validation", splits.validation) if splits.validation else ("train", splits.train)


def measured(*metrics: Metrics | None) -> list[str]:
    """The metrics that any of these has, the plainest first."""
    return [name for name in ORDER if any(getattr(one, name, None) is not None for one in metrics)]


def best_of(metric: str, values: Sequence[float | None]) -> float | None:
    """The best value, or None unless some value is worse."""
    known = {value for value in values if value is not None}
    return (min if metric in LOWER_IS_BETTER else max)(known) if len(known) > 1 else None
