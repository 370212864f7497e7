"""A dataset's targets: the user's own labels as class indices, or numbers in their own units."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from models.data.dataset import Dataset
from models.data.interface import Indices, Interface
from models.data.prepare.reading import Array, nameless, parts
from models.data.vocabulary import Vocabulary
from models.errors import Invalid
from models.spec.data import Label
from models.wording import listed

Targets = NDArray[np.int64 | np.float64]

MISSING = -1


@dataclass(frozen=True)
class Labels:
    """The different `values`, sorted, and each row's index into them, or `MISSING`."""

    values: list[Label]
    codes: Indices


def read_targets(dataset: Dataset, interface: Interface) -> Targets:
    """Every row's class index, or its [targets] numbers. `labelled` tells which rows have one.

    Raises `Invalid` for a label that is not among the interface's classes.
    """
    if interface.classes is None:
        return read_quantities(dataset, interface.targets)
    labels = read_labels(dataset, interface.targets[0], interface.classes)
    return class_indices(labels, interface.classes)


def labelled(targets: Targets) -> NDArray[np.bool_]:
    known = targets != MISSING if targets.ndim == 1 else np.isfinite(targets).all(axis=1)
    return np.asarray(known)


def read_quantities(dataset: Dataset, names: Sequence[str]) -> NDArray[np.float64]:
    """[rows, targets], with NaN for a gap."""
    if dataset.info.kind == "table":
        return dataset.table(names).to_numpy().astype(np.float64, order="C")
    return target_array(dataset).astype(np.float64)


def read_labels(dataset: Dataset, name: str, classes: Sequence[Label] | None) -> Labels:
    """In a column of numbers a stray word is a gap, unless `classes` has words too."""
    info = dataset.info
    if info.kind == "table":
        numbers = next(column.type == "number" for column in info.columns if column.name == name)
        words = not numbers or any(isinstance(label, str) for label in classes or ())
        return factorize((dataset.text if words else dataset.table)([name]).to_series())
    y = target_array(dataset)
    if info.classes:
        return Labels(list(info.classes), y[:, 0].astype(np.int64))
    if is_one_hot(y):
        return Labels(list(range(y.shape[1])), y.argmax(axis=1))
    values, codes = np.unique(y[:, 0], return_inverse=True)
    if values.dtype.kind == "f":
        # NaN sorts last. Going through text keeps a float32's 0.1 from becoming 0.10000000149.
        values = values[~np.isnan(values)].astype(str).astype(float)
        codes[codes >= len(values)] = MISSING
    return Labels([_plain(value) for value in values.tolist()], codes)


def target_array(dataset: Dataset) -> Array:
    """All of `y`, as [rows, values]."""
    y = np.concatenate(parts(dataset, "y"))
    return y.reshape(len(y), -1)


def is_one_hot(y: Array) -> bool:
    if y.shape[1] < 2 or y.dtype.kind == "U":
        return False
    return bool(((y == 0) | (y == 1)).all() and (y.sum(axis=1) == 1).all())


def factorize(cells: pl.Series) -> Labels:
    cells = nameless(cells)
    values = cells.drop_nulls().unique().sort()
    codes = (cells.rank("dense").cast(pl.Int64) - 1).fill_null(MISSING).to_numpy()
    return Labels([_plain(value) for value in values.to_list()], codes)


def class_indices(labels: Labels, classes: Sequence[Label]) -> Indices:
    places = locate(labels.values, classes)
    if unknown := [v for v, place in zip(labels.values, places, strict=True) if place == MISSING]:
        raise Invalid.at(
            "/data/classes",
            f"The target holds {listed(unknown)}, but the classes are {listed(classes)}. "
            "Every label must be one of the classes.",
        )
    return np.array([*places, MISSING], np.int64)[labels.codes]


def locate(labels: Sequence[Label], classes: Sequence[Label]) -> list[int]:
    """Each label's place among `classes`, or `MISSING`. They match as categories do."""
    vocabulary = Vocabulary([str(_plain(label)) for label in classes])
    return [code - 1 for code in vocabulary.codes([str(_plain(label)) for label in labels])]


def _plain(label: Label) -> Label:
    return int(label) if isinstance(label, float) and label.is_integer() else label
