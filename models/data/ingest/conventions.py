"""How a table writes decimals, dates and gaps: from the options, else from its own cells."""

from copy import copy
from typing import Self

import polars as pl

from models.data import cells
from models.data.ingest.grid import Table
from models.data.ingest.options import UploadOptions
from models.data.notation import DateOrder, Decimal, Notation
from models.errors import Invalid

_SAMPLE = 2000


class Conventions:
    """A column's own cells decide, then the whole table's, then `usual`: a model's training file.

    `assumptions` are the warnings for having gone by `usual`.
    """

    def __init__(self, table: Table, options: UploadOptions, usual: Notation) -> None:
        self._options = options
        self._delimiter = table.delimiter
        # A file that was saved with another delimiter was likely saved in another locale too.
        self._usual = usual if usual.delimiter == table.delimiter else Notation()
        self._orders_used: set[DateOrder] = set()
        self.assumptions: list[str] = []
        self.missing = usual.missing
        if options.missing is not None:
            self.missing = [cell.strip() for cell in options.missing.split(",")]
        text = cells.clean(table.grid.sample)
        votes = cells.decimal_votes(text)
        leader = max(votes, key=votes.__getitem__)
        shown = leader if votes[leader] > 0.9 * sum(votes.values()) else None
        self._decimal = options.decimal or shown
        self._date_order = _only(cells.date_orders(text))

    def notation(self) -> Notation:
        """How the columns so far were read."""
        return Notation(
            delimiter=self._delimiter,
            decimal=self._decimal,
            date_order=self._options.date_order or _only(self._orders_used),
            missing=self.missing,
        )

    def with_points(self) -> Self:
        """For numbers that the format itself typed: how the table's text is written is moot."""
        pointed = copy(self)
        pointed._decimal = "."
        pointed._options = self._options.model_copy(update={"decimal": "."})
        return pointed

    @property
    def takes_points(self) -> bool:
        """Whether 1.234 is a fraction. Semicolons go with decimal commas, so they need proof."""
        if self._decimal is None:
            return self._delimiter != ";" and self._usual.decimal != ","
        return self._decimal == "."

    def is_gap(self, text: pl.Series) -> pl.Series:
        gaps = cells.is_gap(text)
        if not self.missing:
            return gaps
        marks = cells.numbers(pl.Series(self.missing)).drop_nulls().to_list()
        values = text.str.replace(r"[.,]0+$", "").cast(pl.Float64, strict=False)
        return gaps | text.is_in(self.missing) | values.is_in(marks).fill_null(False)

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

    def decimal_for(self, name: str, text: pl.Series) -> Decimal | None:
        if self._options.decimal:
            return self._options.decimal
        votes = cells.decimal_votes(text.head(_SAMPLE))
        if votes["."] == votes[","] and len(text) > _SAMPLE:
            votes = cells.decimal_votes(text.filter(text.str.contains("[.,]")))
        if votes["."] != votes[","]:
            return max(votes, key=votes.__getitem__)
        if self._decimal or not self._usual.decimal:
            return self._decimal
        if (doubtful := cells.depends_on_decimal(text)).any():
            self._assume(_first(name, text, doubtful), "decimal", self._usual.decimal)
        return self._usual.decimal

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
        if self._delimiter != ",":
            raise Invalid.at(
                "/decimal",
                f"{cell}, where the mark could set off decimals or thousands, and no other number "
                "shows which. Upload with decimal=. or decimal=, to name the decimal mark.",
            )
        warning = f"{cell}, read as thousands. Upload with decimal=, if it has a decimal comma."
        return [*warnings, warning]

    def dates(self, name: str, text: pl.Series) -> pl.Series:
        """Days since 1970. Refuses a column of dates that could be read two ways."""
        if self._options.date_order:
            return cells.dates(text, self._options.date_order)
        clear = cells.dates(text)
        rest = text.filter(clear.is_null()).drop_nulls().unique()
        if not rest.str.contains(r"\d[-/.]\d\d?[-/.]\d\d").any():
            return clear
        orders = cells.date_orders(rest)
        if not orders and rest.str.contains(r"^\d\d?\.\d\d?\.").any():
            orders = {"dmy"}
        if not orders and self._date_order:
            orders = {self._date_order}
        if not orders and (usual := self._usual.date_order):
            unread = clear.is_null() & text.is_not_null()
            self._assume(_first(name, text, unread), "date_order", usual)
            orders = {usual}
        if order := _only(orders):
            self._orders_used.add(order)
            return cells.dates(text, order)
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

    def _assume(self, cell: str, option: str, value: str) -> None:
        self.assumptions.append(f"{cell}, read with {option}={value} as the training file was.")


def _only(orders: set[DateOrder]) -> DateOrder | None:
    return next(iter(orders)) if len(orders) == 1 else None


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
