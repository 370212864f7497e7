"""The names and raw inputs that every exported format shares."""

from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from models.data.interface import CategoryInput, Examples, Interface

NUMBERS = "numbers"
CATEGORIES = "categories"

Feed = dict[str, NDArray[Any]]


def output_name(interface: Interface) -> str:
    return "probabilities" if interface.task == "classification" else "predictions"


def tokens(column: CategoryInput) -> list[str]:
    """The column's value for each code. Code 0 gets a stand-in that is not in its vocabulary."""
    stand_ins = ("[UNK]" + "?" * marks for marks in count())
    return [next(name for name in stand_ins if name not in column.vocabulary), *column.vocabulary]


def feed(interface: Interface, examples: Examples) -> Feed:
    """The rows as a user would pass them to an exported model."""
    inputs: Feed = {NUMBERS: examples.numbers.astype(np.float32)}
    if interface.categories:
        values = [np.array(tokens(column), object) for column in interface.categories]
        columns = zip(values, examples.codes.T, strict=True)
        inputs[CATEGORIES] = np.stack([column[codes] for column, codes in columns], axis=1)
    return inputs
