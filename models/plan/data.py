"""Resolving a spec's `data`: what is learned from which columns and rows."""

from dataclasses import dataclass
from math import prod

from models.data.dataset import Dataset
from models.data.interface import Interface
from models.data.prepare.split import most_folds
from models.limits import Limits
from models.plan.columns import choose_features, with_features
from models.plan.findings import Findings
from models.plan.leaks import warn_of_leaks
from models.plan.memory import stored_cost, within_limit
from models.plan.mentions import check_mentions
from models.plan.splitting import plan_division, resolve_split
from models.plan.target import Target, plan_target
from models.plan.types import ColumnRole, Rows
from models.spec.data import DataSpec


@dataclass(frozen=True)
class DataPlan:
    spec: DataSpec
    interface: Interface
    rows: Rows
    columns: list[ColumnRole]
    most_folds: int


def plan_data(
    data: DataSpec, seed: int, dataset: Dataset, limits: Limits, findings: Findings
) -> DataPlan | None:
    """None if the findings' problems leave the model's inputs or outputs unknown."""
    info = dataset.info
    if data.target is None and info.target:
        data = data.model_copy(update={"target": info.target})
    check_mentions(data, info, findings)
    data = data.model_copy(update={"split": resolve_split(data.split, seed, info, findings)})
    if findings.problems:
        return None
    with findings.gathering():
        if info.kind != "table":
            within_limit([stored_cost(info, prod(info.shape))], limits)
        return _resolve(data, plan_target(data, dataset, findings), dataset, limits, findings)
    return None


def _resolve(
    data: DataSpec, target: Target, dataset: Dataset, limits: Limits, findings: Findings
) -> DataPlan:
    info = dataset.info
    shape = None if info.kind == "table" else info.shape
    data = data.model_copy(update={"task": target.task, "classes": target.classes, "shape": shape})
    interface = Interface(
        kind=info.kind,
        shape=info.shape,
        columns=[column.name for column in info.columns],
        notation=info.notation,
        pixel_max=info.pixel_max,
        task=target.task,
        classes=target.classes,
        targets=target.names,
    )
    columns: list[ColumnRole] = []
    if info.kind == "table":
        data, columns = choose_features(data, target, dataset, findings)
        within_limit([stored_cost(info, len(data.features or []))], limits)
    division = plan_division(data, target, dataset, findings)
    if info.kind == "table":
        interface = with_features(interface, data, dataset, division.train, findings)
        warn_of_leaks(interface, dataset, target.values, division.train, findings)
    rows = Rows(
        train=len(division.train), validation=len(division.validation), test=len(division.test)
    )
    folds = most_folds(division.units[division.train], data.split.method or "random")
    return DataPlan(data, interface, rows, columns, folds)
