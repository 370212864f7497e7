"""How a table writes decimals, dates and gaps: from the options, else from its own cells."""

from dataclasses import dataclass

import polars as pl

from models.data import cells
from models.data.cells import DateOrder, Decimal
from models.data.ingest.options import UploadOptions
from models.errors import Invalid

_SAMPLE = 2000


@dataclass(frozen=True)
class Conventions:
    """`decimal` and `date_order` are what the whole table shows; a column's own cells win."""

    options: UploadOptions
    delimiter: str | None
    decimal: Decimal | None
    date_order: DateOrder | None

    @classmethod
    def of(cls, sample: pl.Series, delimiter: str | None, options: UploadOptions) -> "Conventions":
        text = cells.clean(sample)
        votes = cells.decimal_votes(text)
        leader = max(votes, key=votes.__getitem__)
        orders = cells.date_orders(text)
        return cls(
            options,
            delimiter,
            decimal=leader if votes[leader] > 0.9 * sum(votes.values()) else None,
            date_order=orders.pop() if len(orders) == 1 else None,
        )

    @property
    def missing(self) -> list[str] | None:
        given = self.options.missing
        return None if given is None else [cell.strip() for cell in given.split(",")]

    @property
    def takes_points(self) -> bool:
        """Whether 1.234 is a fraction. Semicolons go with decimal commas, so they need proof."""
        decimal = self.options.decimal or self.decimal
        return decimal == "." or (decimal is None and self.delimiter != ";")

    def is_gap(self, text: pl.Series) -> pl.Series:
        gaps = cells.is_gap(text)
        return gaps | text.is_in(self.missing) if self.missing else gaps

    def missing_among(self, name: str, categories: pl.Series) -> tuple[list[str], list[str]]:
        """The cells that mean missing in a column of these categories, and any warning."""
        if self.missing is not None:
            return self.missing, []
        codes = categories.filter(~categories.is_in(cells.MISSING))
        if "NA" in categories and len(codes) and codes.str.contains("^[A-Z]{2}$").all():
            warning = (
                f"Column {name!r} holds two-letter codes, so NA is read as one of them. "
                "Upload with missing=NA if it marks a missing value."
            )
            return [cell for cell in cells.MISSING if cell != "NA"], [warning]
        return list(cells.MISSING), []

    def decimal_for(self, text: pl.Series) -> Decimal | None:
        if self.options.decimal:
            return self.options.decimal
        votes = cells.decimal_votes(text.head(_SAMPLE))
        if votes["."] == votes[","] and len(text) > _SAMPLE:
            votes = cells.decimal_votes(text.filter(text.str.contains("[.,]")))
        return self.decimal if votes["."] == votes[","] else max(votes, key=votes.__getitem__)

    def check_numbers(self, name: str, text: pl.Series, decimal: Decimal | None) -> list[str]:
        """Refuse numbers that could be read two ways, and warn of mixed units."""
        warnings = _mixed_units(name, text)
        if decimal:
            return warnings
        doubtful = cells.depends_on_decimal(text)
        if self.takes_points:
            doubtful &= text.str.contains(",", literal=True)
        if not doubtful.any():
            return warnings
        cell = _first(name, text, doubtful)
        if self.delimiter != ",":
            raise Invalid.at(
                "/decimal",
                f"{cell}, where the mark could set off decimals or thousands, and no other number "
                "shows which. Upload with decimal=. or decimal=, to name the decimal mark.",
            )
        warning = f"{cell}, read as thousands. Upload with decimal=, if it has a decimal comma."
        return [*warnings, warning]

    def dates(self, name: str, text: pl.Series) -> pl.Series:
        """Days since 1970. Refuses a column of dates that could be read two ways."""
        if self.options.date_order:
            return cells.dates(text, self.options.date_order)
        clear = cells.dates(text)
        rest = text.filter(clear.is_null()).drop_nulls().unique()
        if rest.is_empty():
            return clear
        orders = cells.date_orders(rest)
        if not orders and rest.str.contains(r"^\d\d?\.\d\d?\.").any():
            orders = {"dmy"}
        if not orders and self.date_order:
            orders = {self.date_order}
        if len(orders) == 1:
            return cells.dates(text, orders.pop())
        day_first, month_first = cells.dates(text, "dmy"), cells.dates(text, "mdy")
        doubtful = day_first.ne_missing(month_first)
        dated = (day_first.is_not_null() | month_first.is_not_null()).sum()
        if doubtful.any() and dated > text.count() / 2:
            reason = "its dates have both orders" if orders else "no other date shows which"
            raise Invalid.at(
                "/date_order",
                f"{_first(name, text, doubtful)}. The day or the month could come first, and "
                f"{reason}. Upload with date_order=dmy or date_order=mdy.",
            )
        return day_first


def _first(name: str, text: pl.Series, where: pl.Series) -> str:
    row = where.arg_true()[0]
    return f"In column {name!r}, row {row + 1} holds {text[row]!r}"


def _mixed_units(name: str, text: pl.Series) -> list[str]:
    marked = text.filter(text.str.contains(r"[%\p{Sc}]"))
    if marked.is_empty():
        return []
    signs = marked.str.extract(r"([%\p{Sc}])").unique().sort().to_list()
    if len(signs) > 1:
        return [f"Column {name!r} mixes {' and '.join(signs)}. Nothing was converted."]
    if signs == ["%"] and len(marked) < text.count():
        return [f"Only some cells of column {name!r} have a percent sign; 5% is read as 0.05."]
    return []
