"""A model's answers, in the user's own labels and units."""

from pydantic import Field

from models.spec.data import Label
from models.values import Value, absent


class Predictions(Value):
    predictions: list[Label | list[float]] = Field(
        description="For each row a label, a number, or a list with a number for each target."
    )
    probabilities: list[list[float]] | None = Field(
        default=None, exclude_if=absent, description="For each row, in the order of `classes`."
    )
    classes: list[Label] | None = Field(default=None, exclude_if=absent)
    files: list[str] | None = Field(
        default=None, exclude_if=absent, description="The picture behind each row, for a ZIP."
    )
    warnings: list[str] | None = Field(
        default=None, exclude_if=absent, description="What was noticed in reading a file."
    )
