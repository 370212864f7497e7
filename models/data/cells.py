"""How a cell's text becomes a number, a date or a category, in uploads and in predictions."""

import polars as pl

MILLISECONDS_A_DAY = 86_400_000


def spell_numbers(numbers: pl.Expr) -> pl.Expr:
    # Adding zero turns -0.0 into 0.0.
    return (numbers + 0.0).cast(pl.String).str.strip_suffix(".0")


def spell_dates(days: pl.Expr) -> pl.Expr:
    moments = (days * MILLISECONDS_A_DAY).round().cast(pl.Int64).cast(pl.Datetime("ms"))
    return moments.dt.to_string("%Y-%m-%dT%H:%M:%S%.f").str.strip_suffix("T00:00:00")
