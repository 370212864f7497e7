"""How a cell's text becomes a number, a date or a category, in uploads and in predictions.

Each rule maps a String series to one of the same length, with null where it does not apply.
"""

from collections.abc import Callable, Sequence

import polars as pl

from models.data.notation import DateOrder, Decimal

MILLISECONDS_A_DAY = 86_400_000
FLOAT32_MAX = 3.4028234e38
EXACT_INTEGERS = 2**53

# Missing in any column. Case matters: `Na` is an element and `Nan` a name.
MISSING = ("?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "#N/A", "<NA>", "NaT", "\\N")
# Missing, in any case, among numbers and dates. Among categories `None` is an answer.
_GAP = (
    r"(?i)^(\?+|n\.?a\.?|#?n/a|<na>|[+-]?nan|nat|null|none|nil|missing|\\n|\.+|[-\u2013\u2014]+)$"
)

_PLAIN = dict(
    zip("\uff10\uff11\uff12\uff13\uff14\uff15\uff16\uff17\uff18\uff19", "0123456789", strict=True)
)
_PLAIN |= dict(zip("\uff0e\uff0c\uff0d\uff05\u2212\u2013\u2019", ".,-%--'", strict=True))
_CURRENCY = r" ?(\b[A-Z]{1,2})?\p{Sc} ?|^(USD|EUR|GBP|CHF) ?| ?(USD|EUR|GBP|CHF)$"
_GROUPED = {
    ".": r"^[+-]?[1-9]\d{0,2}((,\d{2})*(,\d{3})+|([ ']\d{3})+)(\.\d*)?$",
    ",": r"^[+-]?[1-9]\d{0,2}((\.\d{3})+|([ ']\d{3})+)(,\d*)?$",
}
# One mark before three digits: 1,234 is a thousand and more, or one and a bit.
_EITHER_MARK = r"^[^\d.,]{0,5}[1-9]\d{0,2}[.,]\d{3}[^\d.,]{0,5}$"
_SHOWS_MARK = {
    ".": r"^\D{0,2}((\d[\d, ']*)?\.\d+([eE][+-]?\d+)?|\d{1,3}(,\d{3}){2,})\D{0,2}$",
    ",": r"^\D{0,2}(\d[\d. ']*,\d+([eE][+-]?\d+)?|\d{1,3}(\.\d{3}){2})\D{0,2}$",
}

_MONTHS = [
    "jan(uary)?",
    "feb(ruary)?",
    "mar(ch)?",
    "apr(il)?",
    "may",
    "june?",
    "july?",
    "aug(ust)?",
    "sep(t|tember)?",
    "oct(ober)?",
    "nov(ember)?",
    "dec(ember)?",
]
_WEEKDAY = "(mon|tue|wed|thu|fri|sat|sun)"
_VALUE_START = rf"(?i)^(\PL|(\pL\pL?\p{{Sc}}|usd|eur|gbp|chf|{_WEEKDAY}|{'|'.join(_MONTHS)}).*\d)"
_UNIT = r"^[+-]?\d[\d.,]* ?([\pL°][\pL°/²³]{0,9})$"
_ISO = r"^\d{4}-\d\d-\d\d([T ]\d\d:\d\d:\d\d(\.\d+)?)?$"
_MOMENT = (
    r"^(?<date>.+?)(?:(?:t|,? (?:at )?)(?<hour>[01]?\d|2[0-3]):(?<minute>[0-5]\d)"
    r"(?::(?<second>[0-5]\d(?:\.\d+)?))? ?(?<half>[ap]m)? ?(?:z|utc|gmt)?"
    r"(?:(?<sign>[+-])(?<hours>\d\d):?(?<minutes>\d\d)?)?)?$"
)
_YEAR = r"(?<year>\d{4}|\d\d)"
_NAME = r"(?<month>[a-z]{3,9})\.?"
_DAY = r"(?<day>\d\d?)(?:st|nd|rd|th|\.)?"
_CLEAR_DATES = (
    r"^(?<year>\d{4})[-/.年](?<month>\d\d?|[a-z]{3})[-/.月](?<day>\d\d?)日?$",
    r"^(?<year>(?:19|20)\d\d)(?<month>\d\d)(?<day>\d\d)$",
    r"^(?<year>(?:19|20)\d\d)[-/](?<month>\d\d)(?<day>)$",
    rf"^{_DAY}[ /-]?{_NAME},?[ /-]?{_YEAR}$",
    rf"^{_NAME}[ -]{_DAY},?[ -]{_YEAR}$",
    rf"^{_NAME}[ -](?<year>\d{{4}})(?<day>)$",
)
# With points, a short year needs padding to tell 01.02.10 from the version 1.2.10.
_NUMERIC_DATE = r"^(\d\d?[-/]\d\d?[-/](\d{4}|\d\d)|\d\d?\.\d\d?\.\d{4}|\d\d\.\d\d\.\d\d)$"
_ORDERED_DATES = {
    "dmy": rf"^(?<day>\d\d?)\D(?<month>\d\d?)\D{_YEAR}$",
    "mdy": rf"^(?<month>\d\d?)\D(?<day>\d\d?)\D{_YEAR}$",
    "ymd": r"^(?<year>\d\d)\D(?<month>\d\d?)\D(?<day>\d\d?)$",
}


def clean(text: pl.Series) -> pl.Series:
    """Without the spaces around it, or differences that cannot be seen. Empty is null."""
    if (text.str.len_bytes() != text.str.len_chars()).any():
        text = text.str.normalize("NFC").str.replace_all(r"\p{Zs}", " ")
    text = text.str.strip_chars(" \t\r\n\0\ufeff\u200b")
    return text.set(text == "", None)


def clean_names(names: Sequence[str]) -> list[str]:
    """Column names, each on one line."""
    text = clean(pl.Series(names, dtype=pl.String))
    return text.str.replace_all(r"[\s\x00]+", " ").fill_null("").to_list()


def is_gap(text: pl.Series) -> pl.Series:
    """Whether a clean cell among numbers or dates says that there is no value."""
    return text.str.contains(_GAP).fill_null(True)


def category_key(text: pl.Series) -> pl.Series:
    """Clean cells with the same key are one category: `Good.` and `good`, or `1.0` and `1`."""
    plain = text.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s+", " ")
    return plain.str.replace(r"^(-?\d+)\.0+$|([^.])\.$", "${1}${2}")


def may_hold_values(text: pl.Series) -> bool:
    """A quick test that rules out numbers and dates in most columns of words."""
    return text.str.contains(_VALUE_START).any() and text.str.contains(r"\d").any()


def units(text: pl.Series) -> pl.Series:
    """The `kg` of `3.5 kg`."""
    return text.str.extract(_UNIT)


def without_unit(text: pl.Series, unit: str | None) -> pl.Series:
    return text.str.strip_suffix(unit).str.strip_suffix(" ") if unit else text


def numbers(text: pl.Series, decimal: Decimal = ".") -> pl.Series:
    """Clean cells as Float64. `inf` and `nan` are read as such."""
    simple = text if decimal == "." else text.str.replace_many({".": "_", ",": "."})
    return _completed(
        simple.cast(pl.Float64, strict=False), text, lambda rest: _dressed_numbers(rest, decimal)
    )


def is_finite(values: pl.Series) -> pl.Series:
    """Whether a model, which works in float32, could take each number."""
    return values.abs() <= FLOAT32_MAX


def decimal_votes(text: pl.Series) -> dict[Decimal, int]:
    """How many cells make sense with only this decimal mark."""
    clear = text.filter(~text.str.contains(_EITHER_MARK))
    dollars = int(text.str.contains(r"^-?[$£]\d{1,3},\d{3}$").sum())
    return {
        ".": int(clear.str.contains(_SHOWS_MARK["."]).sum()) + dollars,
        ",": int(clear.str.contains(_SHOWS_MARK[","]).sum()),
    }


def depends_on_decimal(text: pl.Series) -> pl.Series:
    return text.str.contains(_EITHER_MARK).fill_null(False)


def dates(text: pl.Series, order: DateOrder | None = None) -> pl.Series:
    """Clean cells as days since 1970, in UTC. Without an `order`, 01/02/2024 is null."""
    iso = text.str.contains(_ISO)
    if text.str.len_bytes().max() == len("2024-01-31"):
        days = text.str.to_date("%Y-%m-%d", strict=False).cast(pl.Float64)
    else:
        padded = text.str.replace(" ", "T", literal=True).str.replace(r"^.{10}$", "${0}T00:00:00")
        moments = padded.str.to_datetime("%Y-%m-%dT%H:%M:%S%.f", time_unit="ms", strict=False)
        days = moments.cast(pl.Int64) / MILLISECONDS_A_DAY
    if not iso.all():
        # The parser would take 24-01-31 as a day in the year 24.
        days = days.set(~iso, None)
    return _completed(days, text, lambda rest: _written_dates(rest, order))


def date_orders(text: pl.Series) -> set[DateOrder]:
    """The orders that some cell calls for, as 31/01/2024 calls for `dmy`."""
    tail = r"[-/.](\d{4}|\d\d)\b"
    shown: dict[DateOrder, str] = {
        "dmy": rf"^(1[3-9]|2\d|3[01])[-/.](0?[1-9]|1[0-2]){tail}",
        "mdy": rf"^(0?[1-9]|1[0-2])[-/.](1[3-9]|2\d|3[01]){tail}",
        "ymd": r"^(3[2-9]|[4-9]\d)[-/.](0[1-9]|1[0-2])[-/.][0-3]\d\b",
    }
    return {order for order, pattern in shown.items() if text.str.contains(pattern).any()}


def spell_numbers(values: pl.Expr) -> pl.Expr:
    return values.cast(pl.String).str.strip_suffix(".0").replace("-0", "0")


def spell_dates(days: pl.Expr) -> pl.Expr:
    moments = (days * MILLISECONDS_A_DAY).round().cast(pl.Int64).cast(pl.Datetime("ms"))
    return moments.dt.to_string("%Y-%m-%dT%H:%M:%S%.f").str.strip_suffix("T00:00:00")


def _completed(
    values: pl.Series, text: pl.Series, slow_rule: Callable[[pl.Series], pl.Series]
) -> pl.Series:
    """Fill in what a quick rule could not read, giving each distinct cell to `slow_rule` once."""
    if values.null_count() == text.null_count():
        return values
    rest = text.filter(values.is_null()).drop_nulls().unique()
    rest = rest.filter(rest.str.contains(r"\d") & (rest.str.len_bytes() <= 64))
    if rest.is_empty():
        return values
    read = text.replace_strict(rest, slow_rule(rest), default=None, return_dtype=pl.Float64)
    return values.zip_with(values.is_not_null(), read)


def _dressed_numbers(text: pl.Series, decimal: Decimal) -> pl.Series:
    """Numbers with thousands marks, currency, a percent sign or an accountant's minus."""
    text = (
        text.str.replace_many(_PLAIN)
        .str.replace(_CURRENCY, "")
        .str.replace(r"^\((.+)\)$|^(.+)-$", "-${1}${2}")
    )
    bare = text.str.replace(r" ?%$", "")
    ungrouped = bare.str.replace_all("[, ']" if decimal == "." else "[. ']", "")
    bare = ungrouped.zip_with(bare.str.contains(_GROUPED[decimal]), bare)
    bare = bare.str.replace(decimal, ".", literal=True)
    # An exponent divides exactly, where 12.3 / 100 would give 0.12300000000000001.
    return (bare + "e-2").zip_with(text.str.ends_with("%"), bare).cast(pl.Float64, strict=False)


def _written_dates(text: pl.Series, order: DateOrder | None) -> pl.Series:
    days = pl.repeat(None, len(text), dtype=pl.Float64, eager=True)
    if not text.str.contains(r"\d\d.*\d\d|\d\D.*\d\d").any():
        return days
    text = category_key(text).str.replace(f"^{_WEEKDAY}[a-z]*,? ", "")
    parts = text.str.extract_groups(_MOMENT).struct.unnest()
    date = parts["date"]
    forms = [(date, pattern) for pattern in _CLEAR_DATES]
    if order:
        forms.append((date.set(~date.str.contains(_NUMERIC_DATE), None), _ORDERED_DATES[order]))
    for written, pattern in forms:
        if written.str.contains(pattern).any():
            fields = written.str.extract_groups(pattern).struct.unnest()
            days = days.zip_with(days.is_not_null(), fields.select(_day()).to_series())
    return days + parts.select(_time_of_day()).to_series()


def _day() -> pl.Expr:
    month = pl.col("month")
    for number, name in enumerate(_MONTHS, 1):
        month = month.str.replace(f"^{name}$", str(number))
    year = pl.col("year").str.replace(r"^[0-6]\d$", "20${0}").str.replace(r"^\d\d$", "19${0}")
    written = pl.concat_str(year, month, pl.col("day").replace("", "1"), separator="-")
    return written.str.to_date("%Y-%m-%d", strict=False).cast(pl.Float64)


def _time_of_day() -> pl.Expr:
    hour, minute, second, hours, minutes = (
        pl.col(name).cast(pl.Float64, strict=False).fill_null(0)
        for name in ("hour", "minute", "second", "hours", "minutes")
    )
    half = pl.col("half")
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "pm"))
    offset = (hours * 60 + minutes) * pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    return ((hour * 60 + minute - offset) * 60 + second) * 1000 / MILLISECONDS_A_DAY
