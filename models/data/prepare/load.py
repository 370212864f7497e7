"""A plan's rows, split and encoded but not yet scaled."""

import numpy as np

from models.data.dataset import Dataset
from models.data.inputs import table_inputs
from models.data.interface import Examples, Indices, Splits
from models.data.prepare.division import divide
from models.data.prepare.reading import Array, input_dtype, parts
from models.data.prepare.targets import read_targets
from models.plan.types import Plan


def load(plan: Plan, dataset: Dataset) -> Splits:
    """Each split keeps the dataset's order of rows."""
    targets = read_targets(dataset, plan.interface)
    division = divide(dataset, plan.spec.data, targets)
    splits = (division.train, division.validation, division.test)
    if plan.interface.kind == "table":
        everything = Examples(*table_inputs(dataset, plan.interface), targets, division.units)
        return Splits(*map(everything.take, splits))
    no_codes = np.empty((len(targets), 0), np.int32)
    return Splits(
        *(
            Examples(_inputs(dataset, rows), no_codes[rows], targets[rows], division.units[rows])
            for rows in splits
        )
    )


def _inputs(dataset: Dataset, rows: Indices) -> Array:
    """The rows of one split, which all lie in one of the `x` arrays."""
    for x in parts(dataset, "x"):
        if not len(rows) or rows[0] < len(x):
            break
        rows = rows - len(x)
    numbers = x[rows].astype(input_dtype(dataset.info), order="C", copy=False)
    return numbers.reshape(len(rows), *dataset.info.shape)
