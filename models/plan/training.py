"""Checking how a network is trained, and sizing the defaults to the data."""

from math import inf
from typing import NamedTuple

from models.data.interface import Interface
from models.data.prepare.targets import MISSING, locate
from models.plan.data import DataPlan
from models.plan.findings import Findings
from models.spec.problems import pointer_to
from models.spec.training import SGD, BaseOptimizer, EarlyStopping, TrainingSpec
from models.wording import listed


class Defaults(NamedTuple):
    most_rows: float
    epochs: int
    patience: int
    epochs_without_stopping: int
    batch_size: int


# Noisy fits can peak many times later than plain ones, so early stopping is given ample room.
DEFAULTS = (
    Defaults(5_000, 1000, 30, 100, 32),
    Defaults(20_000, 400, 15, 50, 64),
    Defaults(100_000, 150, 8, 30, 128),
    Defaults(400_000, 60, 5, 15, 256),
    Defaults(inf, 30, 3, 10, 512),
)


def plan_training(training: TrainingSpec, data: DataPlan, findings: Findings) -> TrainingSpec:
    """`training` with all but its loss resolved."""
    defaults = next(tier for tier in DEFAULTS if data.rows.train <= tier.most_rows)
    stopping = _early_stopping(training, data, findings)
    if stopping:
        stopping = stopping.model_copy(update={"patience": stopping.patience or defaults.patience})
    epochs = defaults.epochs if stopping else defaults.epochs_without_stopping
    return training.model_copy(
        update={
            "epochs": training.epochs or epochs,
            "batch_size": training.batch_size or defaults.batch_size,
            "early_stopping": stopping,
            "class_weight": _class_weight(training, data.interface, findings),
        }
    )


def check_optimizer(optimizer: BaseOptimizer, findings: Findings) -> None:
    clips = [
        name for name in ("clipnorm", "global_clipnorm", "clipvalue") if getattr(optimizer, name)
    ]
    if len(clips) > 1:
        findings.refuse(
            f"/training/optimizer/{clips[1]}",
            f"Gradients are clipped in one way at most, but {listed(clips)} are set. Keep one.",
        )
    if isinstance(optimizer, SGD) and optimizer.nesterov and not optimizer.momentum:
        findings.warn("`nesterov` changes nothing while `momentum` is 0. Try a momentum of 0.9.")


def _early_stopping(
    training: TrainingSpec, data: DataPlan, findings: Findings
) -> EarlyStopping | None:
    stopping = training.early_stopping
    if stopping and not data.rows.validation:
        if "early_stopping" in training.model_fields_set:
            findings.refuse(
                "/training/early_stopping",
                "Early stopping watches the validation rows, and there are none. Set it to null, "
                "or give data.split.validation a share such as 0.15.",
            )
        return None
    if stopping and stopping.monitor == "val_accuracy" and data.interface.task == "regression":
        findings.refuse(
            "/training/early_stopping/monitor",
            "Regression has no 'val_accuracy' to watch. Use 'val_loss'.",
        )
    return stopping


def _class_weight(
    training: TrainingSpec, interface: Interface, findings: Findings
) -> str | dict[str, float] | None:
    """Given weights come back keyed by `str(label)`."""
    weights, classes = training.class_weight, interface.classes
    if weights is not None and classes is None:
        findings.refuse(
            "/training/class_weight",
            "Regression has no classes to weigh. Leave this out, or set data.task to "
            "'classification'.",
        )
    if classes is None or not isinstance(weights, dict):
        return weights
    names = [str(label) for label in classes]
    resolved: dict[str, float] = {}
    for key, place in zip(weights, locate(list(weights), classes), strict=True):
        pointer = pointer_to("training", "class_weight", key)
        if place == MISSING:
            findings.refuse_unknown(pointer, key, "class", names)
        elif names[place] in resolved:
            findings.refuse(pointer, f"The class {classes[place]!r} already has a weight.")
        else:
            resolved[names[place]] = weights[key]
    if not any(resolved.get(name, 1) for name in names):
        findings.refuse(
            "/training/class_weight", "Every class weighs 0, so nothing would be learned."
        )
    return resolved
