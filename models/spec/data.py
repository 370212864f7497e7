"""What to learn from a dataset, and how to split it."""

from typing import Annotated, Literal

from pydantic import Field

from models.spec.base import Count, Seed, Share, Spec, Text

Task = Literal["classification", "regression"]
SplitMethod = Literal["random", "ordered", "group"]
Scale = Literal["auto", "standard", "range", "none"]
Label = bool | int | float | str
BUILTIN = "builtin:"


class SplitSpec(Spec):
    validation: Share = 0.15
    test: Share = 0.15
    method: SplitMethod | None = Field(
        default=None, description="By default `group` where there are groups, else `random`."
    )
    group_by: str | None = None
    seed: Seed | None = Field(default=None, description="By default, the job's seed.")
    train_rows: Count | None = Field(default=None, description="Learn from only this many rows.")


class DataSpec(Spec):
    dataset: Text = Field(max_length=200, description="An upload's id, or `builtin:NAME`.")
    target: str | Annotated[list[str], Field(min_length=1)] | None = Field(
        default=None, description="A table's column to predict, or several for regression."
    )
    features: Annotated[list[str], Field(min_length=1)] | None = Field(
        default=None, description="By default, every column but ids, free text and constants."
    )
    exclude: list[str] = []
    categorical: list[str] | None = Field(
        default=None, description="Columns to read as categories, besides those that hold words."
    )
    numeric: list[str] | None = Field(default=None, description="Columns that must hold numbers.")
    dates: list[str] | None = Field(default=None, description="Columns that must hold dates.")
    shape: Annotated[list[Count], Field(min_length=1, max_length=64)] | None = Field(
        default=None, description="The shape that each row of arrays or images must have."
    )
    classes: Annotated[list[Label], Field(min_length=2)] | None = Field(
        default=None, description="The labels in the order of the outputs. By default, sorted."
    )
    task: Task | None = Field(default=None, description="By default, follows from the target.")
    scale: Scale = "auto"
    split: SplitSpec = SplitSpec()
