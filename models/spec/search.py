"""What a study tries."""

from typing import Annotated, Literal

from pydantic import Field

from models.spec.base import Positive, Spec
from models.spec.noise import Kind, Placement

Metric = Literal["loss", "accuracy", "balanced_accuracy", "mae", "rmse", "r2"]


class SearchSpec(Spec):
    sites: Annotated[list[str], Field(min_length=1, max_length=256)] | None = Field(
        default=None, description="By default, every input, hidden, pooling and output site."
    )
    stddevs: Annotated[list[Positive], Field(min_length=1, max_length=64)] | None = Field(
        default=None,
        description="The only strengths to try (rates, for kinds that take a rate). "
        "By default, a ladder sized to each site.",
    )
    kinds: Annotated[list[Kind], Field(min_length=1, max_length=6)] | None = Field(
        default=None, description="By default `gaussian`, or `flip` at `labels`."
    )
    candidates: Annotated[list[list[Placement]], Field(min_length=1, max_length=1000)] | None = (
        Field(default=None, description="Try exactly these, in place of sites and strengths.")
    )
    folds: int = Field(default=5, ge=2, le=100)
    repeats: int = Field(
        default=3, ge=1, le=100, description="Times the finalists go round the folds, seeded anew."
    )
    metric: Metric = "loss"
    budget_seconds: Positive | None = None
