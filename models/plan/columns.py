"""Giving each column of a table its role."""

from collections.abc import Iterator
from typing import Literal

import polars as pl

from models.data.dataset import Dataset
from models.data.info import Column, DatasetInfo
from models.data.interface import CategoryInput, Indices, Interface, NumberInput
from models.data.prepare.reading import each_column
from models.errors import Invalid
from models.plan.findings import Findings
from models.plan.identifiers import MANY_VALUES, named_as_id, why_an_id
from models.plan.target import Target, target_names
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
_HOLDS = {"number": "numbers", "category": "words", "text": "words", "datetime": "dates"}


def check_columns(data: DataSpec, info: DatasetInfo, findings: Findings) -> None:
    """Refuse names that the dataset lacks, and roles that contradict each other."""
    if info.kind != "table":
        for field in dict.fromkeys(field for field, _, _ in _mentions(data)):
            findings.refuse(
                f"/data/{field}",
                f"Only a table has columns, and this dataset holds {info.kind}. Leave this out.",
            )
        return
    columns = {column.name: column for column in info.columns}
    if data.target is None:
        findings.refuse(
            "/data/target", f"Name the column to predict: one of {listed(list(columns), 30)}."
        )
    uses: dict[str, str] = {}
    types: dict[str, str] = {}
    for field, pointer, name in _mentions(data):
        if name not in columns:
            _check_absent(data, info, field, pointer, name, findings)
            continue
        claimed = types if field in _PINS.values() else uses
        if name in claimed and not _compatible(claimed[name], field):
            findings.refuse(
                pointer,
                f"{name!r} is already in data.{claimed[name].replace('/', '.')}. Name it once.",
            )
        claimed.setdefault(name, field)
        needed = {"numeric": "number", "dates": "datetime"}.get(field, columns[name].type)
        if columns[name].type != needed:
            findings.refuse(
                pointer,
                f"{name!r} should hold {_HOLDS[needed]}, but holds {_HOLDS[columns[name].type]}. "
                f"Mend the column, or take it out of data.{field}.",
            )


def _mentions(data: DataSpec) -> Iterator[tuple[str, str, str]]:
    """The field, pointer and name of each column that `data` names."""
    fields = {field: getattr(data, field) for field in ("features", "exclude", *_PINS.values())}
    for field, names in (
        {"target": data.target, "split/group_by": data.split.group_by} | fields
    ).items():
        if isinstance(names, str):
            yield field, f"/data/{field}", names
        else:
            yield from ((field, f"/data/{field}/{i}", name) for i, name in enumerate(names or []))


def _compatible(first: str, second: str) -> bool:
    return (first, second) in (("split/group_by", "exclude"), ("split/group_by", "features"))


def _check_absent(
    data: DataSpec, info: DatasetInfo, field: str, pointer: str, name: str, findings: Findings
) -> None:
    # With the features fixed, a column that was to be left out is as welcome to be missing.
    if field == "exclude" and (data.features or name in info.empty_columns):
        return
    if field in _PINS.values() and name in (data.features or []):
        return  # It is reported among the features.
    if name in info.empty_columns:
        findings.refuse(pointer, f"{name!r} is empty in every row, so it cannot be used.")
    else:
        findings.refuse_unknown(pointer, name, "column", [column.name for column in info.columns])


def choose_features(
    data: DataSpec, target: Target, dataset: Dataset, findings: Findings
) -> tuple[DataSpec, list[ColumnRole]]:
    """`data` with its features and their types pinned, and the role of every column."""
    roles = [_role(column, data, target, dataset, findings) for column in dataset.info.columns]
    role_of = {role.name: role.role for role in roles}
    features = data.features or [name for name, role in role_of.items() if role in _PINS]
    if not features:
        reasons = "".join(f" {r.name!r}: {r.reason}" for r in roles[:6] if r.role == "excluded")
        raise Invalid.at(
            "/data/features",
            f"No column is left to learn from.{reasons} Name those to use in data.features.",
        )
    pins = {
        field: [name for name in features if role_of[name] == role] for role, field in _PINS.items()
    }
    exclude = [name for name, role in role_of.items() if role == "excluded"]
    return data.model_copy(update={"features": features, "exclude": exclude, **pins}), roles


def _role(
    column: Column, data: DataSpec, target: Target, dataset: Dataset, findings: Findings
) -> ColumnRole:
    """Reasons depend on the data and the outcome alone, so a resolved spec gives the same."""
    name = column.name
    if name in target_names(data):
        if not any(isinstance(label, str) for label in target.classes or []):
            _warn_of_strays(column, findings)
        return ColumnRole(name=name, role="target", reason=target.reason)
    asked = name in data.features if data.features else None
    if name == data.split.group_by and not asked:
        if column.missing:
            findings.warn(
                f"{name!r} is empty in {counted(column.missing, 'row')}: they form one group."
            )
        return ColumnRole(name=name, role="group", reason="Rows that share a value stay together.")

    doubt = _doubt(column, target, dataset)
    if asked is None and name not in data.exclude:
        asked = not doubt or any(name in (getattr(data, field) or []) for field in _PINS.values())
    if not asked:
        if doubt:
            findings.warn(f"Left out {name!r}, as {doubt}. To use it, name it in data.features.")
        reason = f"Left out, as {doubt}." if doubt else "The spec leaves it out."
        return ColumnRole(name=name, role="excluded", reason=reason)

    role = _feature_role(column, data, dataset.info.rows)
    if role != "category":
        _warn_of_strays(column, findings)
    reason = {
        "number": "Numbers, which are filled and scaled.",
        "category": f"One-hot, with {counted(column.distinct, 'different value')}.",
        "datetime": "Dates, which give a trend, the time of year and the day of the week.",
    }[role]
    if doubt:
        reason += f" The spec asks for it, though {doubt}."
    return ColumnRole(name=name, role=role, reason=reason)


def _doubt(column: Column, target: Target, dataset: Dataset) -> str | None:
    """The reason to leave a column out unless it is asked for."""
    if column.distinct == 0:
        return "it has no values"
    if column.distinct == 1 and not _is_flag(column, dataset.info.rows):
        return "it has only one value"
    return why_an_id(column, dataset, target.values)


def _is_flag(column: Column, rows: int) -> bool:
    """A column that is either marked or blank. Filling its gaps would erase it."""
    return column.distinct == 1 and column.missing >= rows / 20


def _feature_role(column: Column, data: DataSpec, rows: int) -> FeatureRole:
    for role, field in _PINS.items():
        if column.name in (getattr(data, field) or []):
            return role
    coded = column.integer and named_as_id(column.name) and column.distinct <= MANY_VALUES
    if column.type in ("category", "text") or coded or _is_flag(column, rows):
        return "category"
    return "number" if column.type == "number" else "datetime"


def _warn_of_strays(column: Column, findings: Findings) -> None:
    if not column.stray_count:
        return
    cells = ", ".join(f"{listed([stray.value])} in row {stray.row}" for stray in column.strays)
    if more := column.stray_count - len(column.strays):
        cells += f" and {more:,} more"
    findings.warn(
        f"Column {column.name!r} holds {_HOLDS[column.type]}, but has {cells}: read as missing."
    )


def with_features(
    interface: Interface, data: DataSpec, dataset: Dataset, train: Indices, findings: Findings
) -> Interface:
    """`interface` with the resolved features, and vocabularies from the training rows."""
    features, categorical = data.features or [], data.categorical or []
    dates, coded = set(data.dates or []), set(categorical)
    numbers = [
        NumberInput(name=name, type="datetime" if name in dates else "number")
        for name in features
        if name not in coded
    ]
    categories = [
        CategoryInput(name=cells.name, vocabulary=_vocabulary(cells.gather(train), findings))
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


def _vocabulary(cells: pl.Series, findings: Findings) -> list[str]:
    counts = cells.alias("value").drop_nulls().value_counts()
    if counts.height > MOST_CATEGORIES:
        findings.warn(
            f"{cells.name!r} has {counts.height:,} values in the training rows. The commonest "
            f"{MOST_CATEGORIES} are told apart, and the rest are read as unknown."
        )
    commonest = counts.sort("count", "value", descending=[True, False]).head(MOST_CATEGORIES)
    return sorted(commonest.get_column("value"))
