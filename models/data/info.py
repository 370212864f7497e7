"""What an upload was understood to hold."""

from typing import Literal

from pydantic import Field, JsonValue

from models.data.notation import Notation
from models.spec.data import Task
from models.values import Value, absent

ColumnType = Literal["number", "category", "datetime", "text"]

PREVIEW_ROWS = 10


class Stray(Value):
    """A cell that does not fit its column's type. `row` counts data rows from 1."""

    row: int
    value: str


class Column(Value):
    """A table's column. The range and the order are those of numbers, or days since 1970."""

    name: str
    type: ColumnType
    missing: int = Field(description="Cells without a value, strays aside.")
    distinct: int = Field(description="Different values, missing cells and strays aside.")
    strays: list[Stray] = Field(default=[], description="The first few of `stray_count`.")
    stray_count: int = 0
    minimum: float | None = Field(default=None, exclude_if=absent)
    maximum: float | None = Field(default=None, exclude_if=absent)
    unit: str | None = Field(default=None, exclude_if=absent, description="As in `3.5 kg`.")
    integer: bool = Field(default=False, description="Every value is a whole number.")
    monotonic: bool = Field(default=False, description="Values only rise, or only fall.")


class ArrayInfo(Value):
    shape: list[int]
    dtype: str


class DatasetInfo(Value):
    kind: Literal["table", "arrays", "images"]
    rows: int
    columns: list[Column] = []
    empty_columns: list[str] = Field(default=[], description="Named, but dropped as empty.")
    header: bool | None = Field(default=None, description="Whether a table named its columns.")
    notation: Notation = Notation()
    shape: list[int] = Field(description="The shape of one row.")
    arrays: dict[str, ArrayInfo] = {}
    classes: list[str] | None = Field(default=None, description="A ZIP's folders, sorted.")
    pixel_max: int | None = Field(default=None, description="The value of white, in images.")
    target: str | None = Field(default=None, description="A built-in table's usual target.")
    task: Task | None = Field(default=None, description="A built-in dataset's usual task.")
    preview: list[dict[str, JsonValue]] = []
    warnings: list[str] = []
