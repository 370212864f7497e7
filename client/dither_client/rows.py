"""Rows as JSON, from lists, arrays and DataFrames, without importing NumPy, pandas or polars."""

from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from math import isnan
from typing import Any

from pydantic_core import to_json

from dither_client.errors import DitherError


def is_frame(value: object, library: str) -> bool:
    return any(
        kind.__name__ == "DataFrame" and kind.__module__.partition(".")[0] == library
        for kind in type(value).__mro__
    )


def encode(value: object) -> bytes:
    """JSON in which NaN and infinities are text, so that the service can name them."""
    return to_json(value, inf_nan_mode="strings", fallback=_spelled)


def encode_rows(rows: Any) -> Iterator[bytes]:
    """A DataFrame's rows are objects keyed by column name, without the index. Gaps are null."""
    if is_frame(rows, "polars"):
        rows = rows.iter_rows(named=True)
    elif is_frame(rows, "pandas"):
        names = [str(name) for name in rows.columns]
        if repeated := sorted({name for name in names if names.count(name) > 1}):
            raise DitherError(f"The DataFrame has more than one column named {repeated[0]!r}.")
        rows = (dict(zip(names, row, strict=True)) for row in rows.itertuples(False, None))
    return (encode(_plain(row)) for row in rows)


def batches(rows: Iterable[bytes], most_bytes: int) -> Iterator[list[bytes]]:
    """At least one batch. Only a batch of one row can exceed `most_bytes`."""
    batch: list[bytes] = []
    size = 0
    for row in rows:
        if batch and size + len(row) > most_bytes:
            yield batch
            batch, size = [], 0
        batch.append(row)
        size += len(row) + 1
    yield batch


def _spelled(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _plain(value: Any) -> Any:
    if isinstance(value, float):
        return None if isnan(value) else value
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, Decimal):
        return _plain(float(value))
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if hasattr(value, "to_dict"):  # One row of a pandas DataFrame.
        return _plain(value.to_dict())
    if hasattr(value, "tolist"):
        return _from_numpy(value)
    return value


def _from_numpy(array: Any) -> Any:
    if array.dtype.kind == "M":  # In nanoseconds, `tolist` would give integers.
        return array.astype("datetime64[us]").tolist()
    if array.dtype.kind in "biuf" and (array == array).all():
        return array.tolist()
    return _plain(array.tolist())
