"""The strictness and the small types that every part of a spec shares."""

from typing import Annotated

from pydantic import ConfigDict, Field

from models.values import Value

Count = Annotated[int, Field(ge=1, le=1_000_000_000)]
Seed = Annotated[int, Field(ge=0, le=2**32 - 1)]
Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(ge=0, lt=1)]
# PostgreSQL cannot store or search for a NUL.
WITHOUT_NUL = r"^[^\x00]*$"
Text = Annotated[str, Field(pattern=WITHOUT_NUL)]


class Spec(Value):
    """A part of a request: nothing is coerced, and unknown fields are refused."""

    # Any bound on length also makes pydantic refuse a lone surrogate, which no reply could hold.
    model_config = ConfigDict(strict=True, extra="forbid", str_max_length=100_000)
