"""How a table's file wrote its values."""

from typing import Literal

from pydantic import Field

from models.values import Value, absent

Decimal = Literal[".", ","]
DateOrder = Literal["dmy", "mdy", "ymd"]


class Notation(Value):
    """What the file showed or its options said. A model keeps this, to read new rows alike."""

    delimiter: str | None = Field(default=None, exclude_if=absent)
    decimal: Decimal | None = Field(default=None, exclude_if=absent)
    date_order: DateOrder | None = Field(default=None, exclude_if=absent)
    missing: list[str] | None = Field(default=None, exclude_if=absent)
