"""What an upload was understood to hold."""

from typing import Literal

from pydantic import JsonValue

from models.values import Value

ColumnType = Literal["number", "category", "datetime", "text"]


class Stray(Value):
    """A cell that does not fit its column's type. `row` counts data rows from 1."""

    row: int
    value: str


class Column(Value):
    name: str
    type: ColumnType
    missing: int
    distinct: int
    strays: list[Stray] = []


class DatasetInfo(Value):
    kind: Literal["table", "arrays", "images"]
    rows: int
    columns: list[Column] = []
    shape: list[int]
    classes: list[str] | None = None
    preview: list[dict[str, JsonValue]] = []
    warnings: list[str] = []
