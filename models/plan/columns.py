"""Giving each column of a table its role.

Reasons and warnings depend only on the data and the outcome, never on whether the spec or a default
chose it, so that a resolved spec gives the same ones.
"""

from typing import Literal

import numpy as np
import polars as pl

from models.data.dataset import Dataset
from models.data.info import Column
from models.data.interface import CategoryInput, Indices, Interface, NumberInput
from models.data.prepare.reading import each_column, nameless
from models.errors import Invalid
from models.plan.findings import Findings
from models.plan.identifiers import ISSUED, MANY_VALUES, NAMED, find_ids, named_as_id
from models.plan.mentions import HOLDS
from models.plan.target import Target
from models.plan.types import ColumnRole
from models.spec.data import DataSpec
from models.wording import counted, listed

FeatureRole = Literal["number", "category", "datetime"]

MOST_CATEGORIES = 200
_PINS: dict[FeatureRole, str] = {
    "number": "numeric",
    "category": "categorical",
    "datetime": "dates",
}


def choose_features(
    data: DataSpec, target: Target, dataset: Dataset, findings: Findings
) -> tuple[DataSpec, list[ColumnRole]]:
    """`data` with its features and their types pinned, and the role of every column."""
    rows = dataset.info.rows
    others = [column for column in dataset.info.columns if column.name not in target.names]
    doubts = find_ids(others, dataset, target.values) | {
        column.name: "there is only one value"
        for column in others
        if column.distinct < 2 and not _is_flag(column, rows)
    }
    pinned = {name: role for role, field in _PINS.items() for name in getattr(data, field) or []}
    unwanted = {*data.exclude, data.split.group_by, *(doubts.keys() - pinned)}
    features = data.features or [column.name for column in others if column.name not in unwanted]

    chosen, roles = set(features), {}
    for column in dataset.info.columns:
        name = column.name
        if name in target.names:
            roles[name] = _as_target(column, target, findings)
        elif name in chosen:
            role = pinned.get(name) or _usual_role(column, rows)
            roles[name] = _as_feature(column, role, doubts.get(name), findings)
        elif name == data.split.group_by:
            roles[name] = _as_group(column, findings)
        else:
            reason = f"Left out: {doubts[name]}." if name in doubts else "The spec leaves it out."
            roles[name] = ColumnRole(name=name, role="excluded", reason=reason)
    excluded = [column for column in others if roles[column.name].role == "excluded"]
    notes = _left_out(excluded, doubts, data, rows)
    if not features:
        raise Invalid.at("/data/features", " ".join(["No column is left to learn from.", *notes]))
    findings.warnings += notes

    pins = {field: [n for n in features if roles[n].role == role] for role, field in _PINS.items()}
    update = {"features": features, "exclude": [column.name for column in excluded], **pins}
    return data.model_copy(update=update), list(roles.values())


def with_features(
    interface: Interface, data: DataSpec, dataset: Dataset, train: Indices, findings: Findings
) -> Interface:
    """`interface` with the resolved features, and vocabularies from the training rows."""
    features, categorical = data.features or [], data.categorical or []
    dates, coded = set(data.dates or []), set(categorical)
    units = {column.name: column.unit for column in dataset.info.columns}
    numbers = [
        NumberInput(name=name, type="datetime" if name in dates else "number", unit=units[name])
        for name in features
        if name not in coded
    ]
    categories = [
        CategoryInput(name=cells.name, vocabulary=_vocabulary(cells, train, findings))
        for cells in each_column(dataset.text, categorical, dataset.info.rows)
    ]
    return interface.model_copy(
        update={
            "shape": [len(numbers)],
            "features": features,
            "numbers": numbers,
            "categories": categories,
        }
    )


def _is_flag(column: Column, rows: int) -> bool:
    """A column that is either marked or blank. Filling its gaps would erase it."""
    return column.distinct == 1 and column.missing >= rows / 20


def _usual_role(column: Column, rows: int) -> FeatureRole:
    if column.type == "datetime":
        return "datetime"
    coded = column.integer and named_as_id(column.name) and column.distinct <= MANY_VALUES
    return "category" if column.type != "number" or coded or _is_flag(column, rows) else "number"


def _as_target(column: Column, target: Target, findings: Findings) -> ColumnRole:
    if not any(isinstance(label, str) for label in target.classes or []):
        _warn_of_strays(column, findings)
    if target.task == "regression":
        _warn_of_rounding(column, findings)
    return ColumnRole(name=column.name, role="target", reason=target.reason)


def _as_group(column: Column, findings: Findings) -> ColumnRole:
    if column.missing:
        findings.warn(
            f"{column.name!r} is empty in {counted(column.missing, 'row')}, kept as one group."
        )
    return ColumnRole(name=column.name, role="group", reason="Rows that share it stay together.")


def _as_feature(
    column: Column, role: FeatureRole, doubt: str | None, findings: Findings
) -> ColumnRole:
    if role != "category":
        _warn_of_strays(column, findings)
        _warn_of_rounding(column, findings)
    reason = {
        "number": "Numbers, which are filled and scaled.",
        "category": f"{counted(column.distinct, 'different value')}, encoded one-hot.",
        "datetime": "Dates, which give a trend, the time of year and the day of the week.",
    }[role]
    if doubt:
        reason += f" The spec asks for it, though {doubt}."
    return ColumnRole(name=column.name, role=role, reason=reason)


def _left_out(
    excluded: list[Column], doubts: dict[str, str], data: DataSpec, rows: int
) -> list[str]:
    """A note for each reason that columns were left out."""
    by_doubt: dict[str, list[Column]] = {}
    for column in excluded:
        if column.name in doubts:
            by_doubt.setdefault(doubts[column.name], []).append(column)
    notes = []
    for doubt, columns in by_doubt.items():
        names = listed([column.name for column in columns])
        note = f"Left out {names}: {doubt}. data.features overrides this."
        repeats = any(column.distinct + column.missing < rows for column in columns)
        if doubt in (NAMED, ISSUED) and repeats and data.split.group_by is None:
            note += " Some ids repeat; to keep their rows together, set data.split.group_by."
        notes.append(note)
    return notes


def _warn_of_strays(column: Column, findings: Findings) -> None:
    if not column.stray_count:
        return
    cells = ", ".join(f"{listed([stray.value])} in row {stray.row}" for stray in column.strays)
    if more := column.stray_count - len(column.strays):
        cells += f" and {more:,} more"
    findings.warn(
        f"Column {column.name!r} holds {HOLDS[column.type]}, but has {cells}: read as missing."
    )


def _warn_of_rounding(column: Column, findings: Findings) -> None:
    low, high = column.minimum or 0.0, column.maximum or 0.0
    step = max(abs(low), abs(high)) * float(np.finfo(np.float32).eps)
    if 0 < high - low < min(column.distinct - 1, 100) * step:
        findings.warn(
            f"{column.name!r} varies only from {low:.15g} to {high:.15g}. Models use float32, "
            "which keeps about 7 digits, so much of that is lost. Subtract a constant from it."
        )


def _vocabulary(cells: pl.Series, train: Indices, findings: Findings) -> list[str]:
    counts = nameless(cells).gather(train).drop_nulls().value_counts()
    if counts.height > MOST_CATEGORIES:
        findings.warn(
            f"{cells.name!r} has {counts.height:,} values in the training rows. The commonest "
            f"{MOST_CATEGORIES} are told apart, and the rest are read as unknown."
        )
    commonest = counts.sort("count", pl.first(), descending=[True, False]).head(MOST_CATEGORIES)
    return sorted(commonest.to_series())
