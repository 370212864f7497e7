"""What to learn from a dataset, and how to split it."""

from typing import Literal

from pydantic import Field

from models.spec.base import Count, Seed, Share, Spec

Task = Literal["classification", "regression"]
Label = bool | int | float | str


class SplitSpec(Spec):
    validation: Share = 0.15
    test: Share = 0.15
    method: Literal["random", "ordered", "group"] | None = Field(
        default=None, description="By default `group` where there are groups, else `random`."
    )
    group_by: str | None = None
    seed: Seed | None = Field(default=None, description="By default, the job's seed.")
    train_rows: Count | None = Field(default=None, description="Learn from only this many rows.")


class DataSpec(Spec):
    dataset: str = Field(max_length=200, description="An upload's id, or `builtin:NAME`.")
    target: str | list[str] | None = None
    features: list[str] | None = None
    exclude: list[str] = []
    categorical: list[str] | None = None
    classes: list[Label] | None = None
    task: Task | None = None
    scale: Literal["auto", "standard", "range", "none"] = "auto"
    split: SplitSpec = SplitSpec()
