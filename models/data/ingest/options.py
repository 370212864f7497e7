"""The options that settle how an ambiguous upload is read."""

from typing import Annotated

from pydantic import AfterValidator, ConfigDict, Field

from models.data.notation import DateOrder, Decimal
from models.values import Value

DELIMITER_NAMES = {
    "comma": ",",
    "semicolon": ";",
    "tab": "\t",
    "\\t": "\t",
    "pipe": "|",
    "space": " ",
    "whitespace": " ",
}


def _delimiter(text: str) -> str:
    character = DELIMITER_NAMES.get(text.lower(), text)
    if len(character) != 1 or not character.isascii() or character in '"\r\n\0':
        raise ValueError(
            f"{text!r} is not a delimiter. Give one ASCII character other than a quote or a line "
            "end, or comma, semicolon, tab, pipe or space"
        )
    return character


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError, ValueError:
        raise ValueError(
            f"{name!r} is not a text encoding. Try utf-8, utf-16, cp1252 or shift_jis"
        ) from None
    return name


class UploadOptions(Value):
    """Each is worked out from the file unless given."""

    model_config = ConfigDict(extra="forbid")

    delimiter: Annotated[str, AfterValidator(_delimiter)] | None = Field(
        default=None, description="One character, or comma, semicolon, tab, pipe or space."
    )
    header: bool | None = Field(default=None, description="Whether the first row names columns.")
    skip_rows: int | None = Field(
        default=None, ge=0, le=1_000_000, description="How many rows lie above the table."
    )
    sheet: str | None = Field(
        default=None, max_length=200, description="A workbook's sheet, by name or number from 1."
    )
    encoding: Annotated[str, Field(max_length=40), AfterValidator(_encoding)] | None = Field(
        default=None, description="A text file's encoding, such as utf-8 or cp1252."
    )
    decimal: Decimal | None = Field(default=None, description="The decimal mark.")
    date_order: DateOrder | None = Field(
        default=None, description="How to read a date such as 01/02/03."
    )
    missing: str | None = Field(
        default=None,
        max_length=1000,
        description="Comma-separated cells that mean missing, in place of NA, ?, null and so on.",
    )
    image_size: str | None = Field(
        default=None,
        pattern=r"^[1-9]\d{0,3}(x[1-9]\d{0,3})?$",
        description="The size that pictures are stored at: `64`, or width and height as `96x64`.",
    )

    @property
    def picture_size(self) -> list[int] | None:
        """`image_size` as height and width."""
        sides = [int(side) for side in self.image_size.split("x")] if self.image_size else None
        return sides and [sides[-1], sides[0]]
