"""Deciding what one column of a table holds, and reading it as that."""

import re
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from models.data import cells
from models.data.info import Column, ColumnType, Stray
from models.data.ingest.conventions import Conventions
from models.wording import shortened

_STRAYS_KEPT = 10
_STRAY_LENGTH = 200
# A column with this few values may be a category in another file, so its spelling is kept.
_FEW_VALUES = 1000
_MANY_VALUES = 20
# The days that a spreadsheet counts to 1968 and to 2064.
_SERIAL_DAYS = (25_000, 60_000)


@dataclass(frozen=True)
class ReadColumn:
    """`written` is the clean text, where `values` alone could not give it back."""

    info: Column
    values: pl.Series
    written: pl.Series | None = None
    warnings: list[str] = field(default_factory=list)

    @property
    def empty(self) -> bool:
        return self.info.distinct == 0 and self.info.stray_count == 0


def read_column(name: str, raw: pl.Series, conventions: Conventions) -> ReadColumn:
    """`raw` is text, or numbers that a format has already typed."""
    column = _plain_numbers(name, raw, conventions) or _from_text(
        name, cells.clean(raw.cast(pl.String)), conventions
    )
    column.warnings.extend(_serial_dates(column.info))
    return _as_compact_dates(column) or column


def _plain_numbers(name: str, raw: pl.Series, conventions: Conventions) -> ReadColumn | None:
    """The commonest column by far, read without a look at each cell's text."""
    if conventions.missing or (raw.dtype == pl.String and not conventions.takes_points):
        return None
    values = raw.cast(pl.Float64, strict=False)
    if values.null_count() > raw.null_count() or not cells.is_finite(values).all():
        return None
    info = _measured(name, "number", values)
    if info.integer and _are_codes(raw, info):
        return None
    spelled = raw.dtype == pl.String and not info.integer and info.distinct <= _FEW_VALUES
    return ReadColumn(info, values, raw if spelled else None)


def _from_text(name: str, written: pl.Series, conventions: Conventions) -> ReadColumn:
    if not cells.may_hold_values(written):
        return _categories(name, written, conventions)
    text = written.set(conventions.is_gap(written), None)
    if text.null_count() == len(text):
        return _categories(name, written, conventions)
    unit = _shared_unit(text)
    bare = cells.without_unit(text, unit)
    decimal = conventions.decimal_for(name, bare)
    numbers = cells.numbers(bare, decimal or ".").fill_nan(None)
    if _mostly(numbers, text):
        column = _with_strays(name, "number", numbers, text, written)
        if not (column.info.integer and _are_codes(bare, column.info)):
            column.warnings.extend(conventions.check_numbers(name, bare, decimal))
            return replace(column, info=column.info.model_copy(update={"unit": unit}))
    elif _mostly(days := conventions.dates(name, text), text):
        return _with_strays(name, "datetime", days, text, written)
    return _categories(name, written, conventions)


def _shared_unit(text: pl.Series) -> str | None:
    """The `kg` that follows nearly every number. A few values, such as `4G`, stay labels."""
    sample = text.drop_nulls().head(_FEW_VALUES)
    units = cells.units(sample).drop_nulls()
    if len(units) < 0.9 * len(sample) or sample.n_unique() <= _MANY_VALUES:
        return None
    unit: str = units.mode().sort()[0]
    return unit if (units == unit).sum() >= 0.9 * len(sample) else None


def _serial_dates(info: Column) -> list[str]:
    """Rows to predict from will hold the same numbers, so they are not turned into dates."""
    low, high = _SERIAL_DAYS
    named = re.search(r"(?<![A-Za-z])(?i:date)(?![a-z])|[a-z]Date", info.name)
    if not (named and low <= (info.minimum or 0) <= (info.maximum or 0) <= high):
        return []
    warning = (
        f"Column {shortened(info.name)!r} seems to hold a spreadsheet's day numbers, and is read "
        "as numbers. Format it as dates to learn from seasons and weekdays too."
    )
    return [warning] if info.type == "number" else []


def _as_compact_dates(column: ReadColumn) -> ReadColumn | None:
    """Whole numbers such as 20240131, if every one is a date."""
    info = column.info
    low, high = info.minimum or 0, info.maximum or 0
    if not (info.integer and info.distinct > 2 and 19000101 <= low <= high <= 20991231):
        return None
    written = column.values.cast(pl.Int64).cast(pl.String)
    days = cells.dates(written)
    if info.stray_count or days.count() < written.count():
        return None
    return ReadColumn(_measured(info.name, "datetime", days), days, written)


def _mostly(values: pl.Series, text: pl.Series) -> bool:
    """Whether the cells that gave no value are slips, and not categories such as `5 or more`."""
    read = values.count()
    if read == 0:
        return False
    words = text.filter(values.is_null() & ~text.str.contains(r"^#[A-Z/0]+[!?]$"))
    if len(words) >= read:
        return False
    rare = len(words) <= max(1, read // 20)
    return rare or words.n_unique() <= values.drop_nulls().n_unique() // 5


def _are_codes(text: pl.Series, info: Column) -> bool:
    """Whether whole numbers are names: postcodes with a leading zero, or ids too long to round."""
    if max(info.maximum or 0, -(info.minimum or 0)) >= cells.EXACT_INTEGERS:
        return bool(text.cast(pl.String).str.contains(r"^-?\d+$").all())
    if text.dtype != pl.String:
        return False
    lengths = text.str.len_bytes()
    longer = text.filter(text.str.starts_with("0") & (lengths > 1))
    padded = int(longer.str.contains(r"^\d+$").sum()) if len(longer) else 0
    return padded > 0 and bool(
        lengths.min() == lengths.max() or padded > max(1, text.count() // 20)
    )


def _measured(name: str, kind: ColumnType, values: pl.Series) -> Column:
    present = values.drop_nulls().to_numpy()
    if not len(present):
        return Column(name=name, type=kind, missing=len(values), distinct=0)
    ordered = np.sort(present)
    return Column(
        name=name,
        type=kind,
        missing=values.null_count(),
        distinct=int(np.count_nonzero(ordered[1:] != ordered[:-1])) + 1,
        minimum=ordered[0],
        maximum=ordered[-1],
        integer=all((part == np.floor(part)).all() for part in (present[:100], present)),
        monotonic=np.array_equal(present, ordered) or np.array_equal(present, ordered[::-1]),
    )


def _with_strays(
    name: str, kind: ColumnType, values: pl.Series, text: pl.Series, written: pl.Series
) -> ReadColumn:
    values = values.set(~cells.is_finite(values), None)
    info = _measured(name, kind, values)
    rows = (values.is_null() & text.is_not_null()).arg_true()
    if rows.is_empty():
        return ReadColumn(info, values, written if info.distinct <= _FEW_VALUES else None)
    strays = [Stray(row=row + 1, value=text[row][:_STRAY_LENGTH]) for row in rows[:_STRAYS_KEPT]]
    update = {"strays": strays, "stray_count": len(rows), "missing": text.null_count()}
    others = f", nor are {len(rows) - 1:,} more" if len(rows) > 1 else ""
    wanted = "finite number" if kind == "number" else "date"
    warning = (
        f"In column {name!r}, row {strays[0].row} holds {strays[0].value!r}, "
        f"which is not a {wanted}{others}."
    )
    # Gaps are left out, so that a cell with text and no value is always a stray.
    return ReadColumn(info.model_copy(update=update), values, text, [warning])


def _categories(name: str, written: pl.Series, conventions: Conventions) -> ReadColumn:
    counts = written.drop_nulls().alias("spelling").value_counts()
    missing, warnings = conventions.missing_among(name, counts["spelling"])
    counts = counts.filter(~pl.col("spelling").is_in(missing))
    keys = cells.category_key(counts["spelling"])
    if len(keys) <= _MANY_VALUES:
        # Among a few labels 01 is 1, but among many codes 0042 may well differ from 042.
        keys = keys.str.replace(r"^0+(\d+)$", "${1}")
    counts = counts.with_columns(key=keys)
    distinct, filled = counts["key"].n_unique(), int(counts["count"].sum())
    kind: ColumnType = "text" if distinct > max(_MANY_VALUES, filled / 2) else "category"
    values = written if filled == written.count() else written.set(written.is_in(missing), None)
    if kind == "text":
        distinct = counts.height
    elif distinct < counts.height:
        renamed = _rarer_spellings(counts)
        values = values.replace(renamed["spelling"], renamed["label"])
        pairs = ", ".join(f"{old!r} as {new!r}" for old, new in renamed.head(3).iter_rows())
        warnings.append(f"Column {name!r} spells some labels in several ways; read {pairs}.")
    info = Column(name=name, type=kind, missing=values.null_count(), distinct=distinct)
    return ReadColumn(info, values, written if filled < written.count() else None, warnings)


def _rarer_spellings(counts: pl.DataFrame) -> pl.DataFrame:
    """Each `spelling` that gives way, with the commonest `label` of the same key."""
    return (
        counts.sort("count", "spelling", descending=[True, False])
        .select("spelling", label=pl.col("spelling").first().over("key"))
        .filter(pl.col("spelling") != pl.col("label"))
    )
