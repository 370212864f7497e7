"""Choosing the task and the classes from the target's values."""

import re
from dataclasses import dataclass

import numpy as np

from models.data.dataset import Dataset
from models.data.info import DatasetInfo
from models.data.prepare.reading import suffixes
from models.data.prepare.targets import (
    MISSING,
    Targets,
    class_indices,
    is_one_hot,
    labelled,
    locate,
    read_labels,
    read_quantities,
    target_array,
)
from models.errors import Invalid
from models.plan.findings import Findings
from models.spec.data import DataSpec, Label, Task
from models.wording import counted, listed

FEW_CLASSES = 20
MOST_CLASSES = 10_000
_NAMES_A_CLASS = re.compile(r"(^|[^a-z])(class|label|category)", re.IGNORECASE)


@dataclass(frozen=True)
class Target:
    names: list[str]
    task: Task
    classes: list[Label] | None
    values: Targets
    reason: str


@dataclass(frozen=True)
class _Contents:
    """What a target holds, in words, the task that this suggests, and whether no other suits."""

    holds: str
    task: Task
    only: bool = False


def plan_target(data: DataSpec, dataset: Dataset, findings: Findings) -> Target:
    """Raises `Invalid` if nothing can be learned from the target."""
    info = dataset.info
    names = [data.target] if isinstance(data.target, str) else data.target or []
    contents = _table_contents(names, dataset) if names else _array_contents(dataset)
    usual = info.task if data.target == info.target else None
    if data.classes or set(names).intersection(data.categorical or []):
        usual = "classification"
    task = data.task or usual or contents.task
    if contents.only and task != contents.task:
        raise Invalid.at(
            "/data/task" if data.task else "/data/classes",
            f"The target holds {contents.holds}, which suits {contents.task} but not {task}.",
        )
    if task == "regression" and data.classes:
        raise Invalid.at("/data/classes", "Regression has no classes. Leave them out.")

    classes = None
    if task == "classification":
        names = names or ["y"]
        classes, values = _classes(data, names[0], dataset)
    else:
        values = read_quantities(dataset, names)
        width = values.shape[1]
        names = names or ([f"y_{n}" for n in range(1, width + 1)] if width > 1 else ["y"])
        _check_quantities(names, values, _pointer(info))
    if dropped := int((~labelled(values)).sum()):
        findings.warn(f"Dropped {counted(dropped, 'row')} without a target.")

    reason = f"It holds {contents.holds}, and is learned by {task}."
    if not contents.only and contents.task == task == "classification" and len(classes or ()) > 2:
        reason += " To predict a quantity, set data.task to 'regression'."
    return Target(names, task, classes, values, reason)


def _pointer(info: DatasetInfo) -> str:
    return "/data/target" if info.kind == "table" else "/data/dataset"


def _table_contents(names: list[str], dataset: Dataset) -> _Contents:
    columns = [column for column in dataset.info.columns if column.name in names]
    for column in columns:
        if column.type == "datetime":
            raise Invalid.at(
                "/data/target",
                f"{column.name!r} holds dates. Choose a column of labels or numbers, such as the "
                "days until that date.",
            )
        if column.type != "number" and len(names) > 1:
            raise Invalid.at(
                "/data/target",
                f"Several targets mean regression, but {column.name!r} holds words. Choose one "
                "column of labels, or only columns of numbers.",
            )
    column = columns[0]
    if len(names) > 1:
        return _Contents("several columns of numbers", "regression", only=True)
    if column.type != "number":
        return _Contents(counted(column.distinct, "label"), "classification", only=True)
    rows = dataset.info.rows - column.missing
    return _numbers(column.distinct, rows, column.integer, bool(_NAMES_A_CLASS.search(column.name)))


def _array_contents(dataset: Dataset) -> _Contents:
    info = dataset.info
    if f"y{suffixes(info)[0]}" not in info.arrays:
        raise Invalid.at("/data/dataset", "The dataset has no `y`, so there is nothing to learn.")
    y = target_array(dataset)
    if y.dtype.kind == "U" and y.shape[1] > 1:
        raise Invalid.at("/data/dataset", f"y has {y.shape[1]} labels in each row. Give one.")
    if info.classes or y.dtype.kind == "U":
        return _Contents("labels", "classification", only=True)
    if is_one_hot(y):
        return _Contents("one-hot rows", "classification")
    if y.shape[1] > 1:
        return _Contents("several numbers in each row", "regression", only=True)
    values = np.unique(y[~np.isnan(y)]).astype(np.float64)
    whole = bool((values == values.round()).all())
    # Integers that count up from 0 or 1 without a gap are how arrays number their classes.
    numbered = y.dtype.kind != "f" and values[0] in (0, 1) and np.ptp(values) == len(values) - 1
    return _numbers(len(values), len(y), whole, bool(numbered))


def _numbers(distinct: int, rows: int, whole: bool, like_labels: bool) -> _Contents:
    if not whole:
        return _Contents("numbers with fractions", "regression")
    repeated = distinct <= max(2, rows / 3)
    few = distinct <= (MOST_CLASSES if like_labels else FEW_CLASSES)
    holds = counted(distinct, "different whole number")
    return _Contents(holds, "classification" if few and repeated else "regression")


def _classes(data: DataSpec, name: str, dataset: Dataset) -> tuple[list[Label], Targets]:
    labels = read_labels(dataset, name, data.classes)
    found, rows = len(labels.values), int((labels.codes != MISSING).sum())
    pointer = _pointer(dataset.info)
    if found < 2:
        holds = f"only {labels.values[0]!r}" if found else "no labels"
        raise Invalid.at(pointer, f"{name!r} holds {holds}. Classification needs two classes.")
    if found > MOST_CLASSES or found > max(FEW_CLASSES, rows / 2):
        numbers = not isinstance(labels.values[0], str)
        fix = "Set data.task to 'regression'." if numbers else "Choose labels that repeat."
        raise Invalid.at(
            pointer,
            f"{name!r} has {found:,} different values in {rows:,} rows, such as "
            f"{listed(labels.values[:3])}: too many to learn as classes. {fix}",
        )
    classes = data.classes or labels.values
    for index, place in enumerate(locate(classes, classes)):
        if place != index:
            raise Invalid.at(f"/data/classes/{place}", f"{classes[place]!r} is listed twice.")
    return classes, class_indices(labels, classes)


def _check_quantities(names: list[str], values: Targets, pointer: str) -> None:
    known = values[labelled(values)]
    if not len(known):
        raise Invalid.at(pointer, f"No row has a number for {listed(names)}.")
    for name, column in zip(names, known.T, strict=True):
        if column.min() == column.max():
            raise Invalid.at(
                pointer, f"{name!r} is {column[0]:g} in every row, so there is nothing to learn."
            )
