"""Checking a spec's split, and saying what it could not keep apart."""

import numpy as np

from models.data.dataset import Dataset
from models.data.info import DatasetInfo
from models.data.interface import Indices
from models.data.prepare.division import Division, divide
from models.errors import Invalid
from models.plan.findings import Findings
from models.plan.target import Target
from models.spec.data import DataSpec, SplitSpec
from models.wording import counted, listed

_TINY_CLASS_ROWS = 5


def resolve_split(split: SplitSpec, seed: int, info: DatasetInfo, findings: Findings) -> SplitSpec:
    grouped = split.group_by is not None or "groups" in info.arrays
    method = split.method or ("group" if grouped else "random")
    if method == "group" and not grouped:
        fix = "Name their column in `group_by`." if info.kind == "table" else "Add them to the NPZ."
        findings.refuse("/data/split/group_by", f"A split by group needs groups. {fix}")
    if method == "random" and split.group_by is not None:
        findings.refuse(
            "/data/split/method",
            "A 'random' split would ignore `group_by`. Use 'group', or leave the method out.",
        )
    drawn = 0.0
    for field, key in (("validation", "x_val"), ("test", "x_test")):
        share = getattr(split, field)
        if key not in info.arrays:
            drawn += share
        elif share not in (0, SplitSpec.model_fields[field].default):
            findings.warn(
                f"The dataset brings its own {field} rows, so they are used, all of them."
            )
    if drawn >= 1:
        findings.refuse(
            "/data/split",
            f"Shares of {split.validation:g} for validation and {split.test:g} for test leave no "
            "rows to train on. They must add up to less than 1.",
        )
    return split.model_copy(
        update={"method": method, "seed": seed if split.seed is None else split.seed}
    )


def plan_division(data: DataSpec, target: Target, dataset: Dataset, findings: Findings) -> Division:
    """Raises `Invalid` if a split that the spec asks for would be empty."""
    split = data.split
    division = divide(dataset, data, target.values)
    train = len(division.train)
    for field in ("test", "validation"):
        if not train or (getattr(split, field) and not len(getattr(division, field))):
            raise Invalid.at(f"/data/split/{field}", _too_few(field, division, target))
    if split.train_rows and split.train_rows != train:
        bound = "at most" if train < split.train_rows else "one of each class, or at least"
        findings.refuse(
            "/data/split/train_rows",
            f"{counted(split.train_rows, 'training row')} cannot be had. Use {bound} {train:,}.",
        )
    _check_classes(division, target, data, findings)
    _warn_of_overlap(division, data, dataset.info, findings)
    return division


def _too_few(field: str, division: Division, target: Target) -> str:
    rows = np.concatenate([division.train, division.validation, division.test])
    units = len(np.unique(division.units[rows]))
    held = counted(len(rows), "row")
    if units < len(rows):
        held += f" in {counted(units, 'set')} that must stay together (groups or identical rows)"
    each = "every class in training" if target.classes else "some for training"
    return (
        f"With {held}, none can be spared for {field} while keeping {each}. Add data, or set this "
        "share to 0."
    )


def _check_classes(division: Division, target: Target, data: DataSpec, findings: Findings) -> None:
    if target.classes is None:
        return
    counts = np.bincount(
        target.values[division.train].astype(np.int64), minlength=len(target.classes)
    )
    sizes = list(zip(target.classes, counts, strict=True))
    absent = [label for label, count in sizes if count == 0]
    tiny = [label for label, count in sizes if 0 < count < _TINY_CLASS_ROWS]
    cause = ""
    if data.split.method == "ordered":
        cause = " If the rows are sorted by class, use a 'random' split."
    if np.count_nonzero(counts) < 2:
        findings.refuse(
            "/data/split",
            f"Every training row has the class {target.classes[counts.argmax()]!r}.{cause}",
        )
    elif absent:
        findings.warn(
            f"No training row has the class {listed(absent)}, so it is never learned.{cause}"
        )
    if tiny:
        findings.warn(
            f"Fewer than {_TINY_CLASS_ROWS} training rows have the class {listed(tiny)}, so expect "
            "little of the predictions and scores for it."
        )


def _warn_of_overlap(
    division: Division, data: DataSpec, info: DatasetInfo, findings: Findings
) -> None:
    if division.groups is not None and (shared := _seen_in_training(division.groups, division)):
        findings.warn(
            f"The {data.split.method!r} split leaves {counted(shared, 'held-out row')} in a group "
            "that training also sees. A 'group' split keeps groups apart."
        )
    if shared := _seen_in_training(division.twins, division):
        cause = "they are so common that new rows will repeat them too"
        if data.split.method == "ordered":
            cause = "an ordered split cannot move them"
        elif "x_train" in info.arrays:
            cause = "the dataset's own split has them so"
        elif data.split.method == "group":
            cause = "they recur in too many groups to keep together"
        findings.warn(
            f"The features of {counted(shared, 'held-out row')} also occur in training: {cause}."
        )


def _seen_in_training(units: Indices, division: Division) -> int:
    seen = np.zeros(len(units), bool)
    seen[units[division.train]] = True
    return int(seen[units[division.validation]].sum() + seen[units[division.test]].sum())
