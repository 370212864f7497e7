"""The base of every typed value that crosses a process boundary."""

from pydantic import BaseModel, ConfigDict


class Value(BaseModel):
    """A frozen value that survives a trip through JSON."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


def absent(value: object) -> bool:
    """For `Field(exclude_if=...)`: leave a field that does not apply out of the JSON."""
    return value is None
