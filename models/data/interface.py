"""What a model takes and gives, and the statistics that prepare its input."""

from dataclasses import dataclass
from math import prod
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from models.data.notation import Notation
from models.spec.data import Label, Task
from models.spec.training import Loss
from models.values import Value, absent

Floats = NDArray[np.float32]
Indices = NDArray[np.int64]

# Each date adds a sine and a cosine for each of these periods, in days.
DATE_PERIODS = (365.2425, 7.0)


class NumberInput(Value):
    name: str
    type: Literal["number", "datetime"] = "number"
    unit: str | None = Field(default=None, exclude_if=absent)


class CategoryInput(Value):
    """Code 0 is any value outside `vocabulary`, a missing one too; entry i has code i + 1."""

    name: str
    vocabulary: list[str]


class Interface(Value):
    """Raw inputs: float32 `numbers` of `shape`, and string `categories` if there are any."""

    kind: Literal["table", "arrays", "images"]
    shape: list[int]
    columns: list[str] = Field(default=[], description="All those of the table it learned from.")
    features: list[str] = Field(default=[], description="The inputs, in the order of a row array.")
    notation: Notation = Notation()
    pixel_max: int | None = Field(default=None, description="The value of white, in images.")
    numbers: list[NumberInput] = []
    categories: list[CategoryInput] = []
    task: Task
    classes: list[Label] | None = None
    targets: list[str]

    @property
    def outputs(self) -> int:
        return len(self.classes or self.targets)

    @property
    def feature_shape(self) -> list[int]:
        """What the network reads. A table gives numbers, then date waves, then one-hot codes."""
        if self.kind != "table":
            return self.shape
        dates = sum(column.type == "datetime" for column in self.numbers)
        codes = sum(len(column.vocabulary) + 1 for column in self.categories)
        return [len(self.numbers) + 2 * len(DATE_PERIODS) * dates + codes]

    @property
    def numeric_features(self) -> int:
        """How many features, from the first, input noise falls on."""
        return prod(self.shape)


class Scaling(Value):
    """A feature is `(x - center) / spread` with `fill` for NaN, each along the last axis.

    A regression target is learned as `(y - target_center) / target_spread`.
    """

    fill: list[float]
    center: list[float]
    spread: list[float]
    target_center: list[float] = []
    target_spread: list[float] = []


class Signature(Interface):
    """The artifact `signature.json`: all that is needed to call and score a model."""

    loss: Loss
    scaling: Scaling


@dataclass(frozen=True)
class Examples:
    """Raw rows.

    numbers: [rows, *shape], float32 or uint8.
    codes: [rows, category columns].
    targets: [rows] class indices, or [rows, targets] float64 in their own units.
    units: [rows] ids. Rows that share one (a group, or identical rows) are never parted.
    """

    numbers: NDArray[np.float32 | np.uint8]
    codes: NDArray[np.int32]
    targets: NDArray[np.int64 | np.float64]
    units: Indices

    def __len__(self) -> int:
        return len(self.targets)

    def take(self, rows: Indices) -> Examples:
        return Examples(self.numbers[rows], self.codes[rows], self.targets[rows], self.units[rows])


@dataclass(frozen=True)
class Splits:
    train: Examples
    validation: Examples
    test: Examples
