"""Rows of JSON as a model's inputs."""

import json
from collections.abc import Callable, Sequence
from itertools import chain
from math import prod
from typing import Any

import numpy as np
import polars as pl

from models.data import cells
from models.data.inputs import Codes
from models.data.interface import Floats, Interface
from models.data.vocabulary import Vocabulary
from models.errors import Invalid, Problem
from models.inference.names import match_names
from models.wording import counted, listed, shortened

_MOST_PROBLEMS = 20
_NUMERIC = {int, float, bool, type(None)}
# Further from 1970 than this, a number is seconds or 20240131, and not a count of days.
_MOST_DAYS = 1e6

Pointer = Callable[[int], str]


class RowReader:
    def __init__(self, interface: Interface) -> None:
        self._interface = interface
        self._places = {name: place for place, name in enumerate(interface.features)}
        self._vocabularies = [Vocabulary(column.vocabulary) for column in interface.categories]

    def read(self, rows: Sequence[Any]) -> tuple[Floats, Codes]:
        if not rows:
            raise Invalid.at("/inputs", "There are no rows. Send at least one.")
        if self._interface.kind == "table":
            return self._table(rows)
        return self._arrays(rows), np.empty((len(rows), 0), np.int32)

    def _arrays(self, rows: Sequence[Any]) -> Floats:
        shape = self._interface.shape
        size = prod(shape)
        flat = [_flat(row, shape, f"/inputs/{index}") for index, row in enumerate(rows)]
        values = _numbers(list(chain.from_iterable(flat)), lambda at: f"/inputs/{at // size}")
        return values.reshape(len(rows), *shape)

    def _table(self, rows: Sequence[Any]) -> tuple[Floats, Codes]:
        columns = list(zip(*self._ordered(rows), strict=True))
        inputs = self._interface.numbers
        numbers = np.empty((len(rows), len(inputs)), np.float32)
        for kind, read in (("number", _numbers), ("datetime", _days)):
            if chosen := [index for index, column in enumerate(inputs) if column.type == kind]:
                names = [inputs[index].name for index in chosen]
                values = list(chain.from_iterable(columns[self._places[name]] for name in names))
                numbers[:, chosen] = (
                    read(values, self._pointer(rows, names)).reshape(-1, len(rows)).T
                )
        codes = np.empty((len(rows), len(self._vocabularies)), np.int32)
        for index, category in enumerate(self._interface.categories):
            pointer = self._pointer(rows, [category.name])
            text = _texts(columns[self._places[category.name]], pointer)
            distinct = list(set(text))
            found = dict(zip(distinct, self._vocabularies[index].codes(distinct), strict=True))
            codes[:, index] = [found[cell] for cell in text]
        return numbers, codes

    def _ordered(self, rows: Sequence[Any]) -> list[Sequence[Any]]:
        """Each row's values, in the order of the features."""
        features = self._interface.features
        keys = features
        ordered: list[Sequence[Any]] = []
        for index, row in enumerate(rows):
            if isinstance(row, dict):
                try:
                    ordered.append([row[key] for key in keys])
                except KeyError:
                    keys = self._keys(row, index)
                    ordered.append([row[key] for key in keys])
            elif isinstance(row, list) and len(row) == len(features):
                ordered.append(row)
            else:
                found = f"has {counted(len(row), 'value')}" if isinstance(row, list) else "is bare"
                raise Invalid.at(
                    f"/inputs/{index}",
                    f"The row {_shown(row)} {found}. Send an object keyed by column, or an array "
                    f"of {counted(len(features), 'value')}: {listed(features, 30)}.",
                )
        return ordered

    def _keys(self, row: dict[str, Any], index: int) -> list[str]:
        features = self._interface.features
        found = match_names(features, row)
        if absent := [name for name in features if name not in found]:
            raise Invalid(
                *(
                    Problem(
                        pointer=f"/inputs/{index}/{_escaped(name)}",
                        detail=f"The column {name!r} is missing. Send null if it has no value.",
                    )
                    for name in absent[:_MOST_PROBLEMS]
                )
            )
        return [found[name] for name in features]

    def _pointer(self, rows: Sequence[Any], names: Sequence[str]) -> Pointer:
        """Where a value is, given its place among those of `names` laid end to end."""

        def pointer(at: int) -> str:
            name, row = names[at // len(rows)], at % len(rows)
            key = _escaped(name) if isinstance(rows[row], dict) else self._places[name]
            return f"/inputs/{row}/{key}"

        return pointer


def _flat(row: Any, shape: list[int], pointer: str) -> list[Any]:
    """A row may be flat or nested, with or without axes of length 1."""
    values, found = [row], []
    while values and all(isinstance(value, list) for value in values):
        lengths = set(map(len, values))
        if len(lengths) > 1:
            raise Invalid.at(
                pointer, f"The row's lists differ in length. Its shape must be {shape}."
            )
        found.append(lengths.pop())
        values = list(chain.from_iterable(values))
    axes = [length for length in found if length != 1]
    if axes not in ([length for length in shape if length != 1], [prod(shape)]):
        raise Invalid.at(
            pointer,
            f"The row has shape {found}, but the model takes {shape}, "
            f"or a flat array of {counted(prod(shape), 'number')}.",
        )
    return values


def _numbers(values: list[Any], pointer: Pointer) -> Floats:
    return _read(values, cells.numbers, cells.FLOAT32_MAX, pointer, "a finite number")


def _days(values: list[Any], pointer: Pointer) -> Floats:
    wanted = "a date such as 2024-01-31, or days since 1970"
    return _read(values, cells.dates, _MOST_DAYS, pointer, wanted)


def _read(
    values: list[Any],
    rule: Callable[[pl.Series], pl.Series],
    limit: float,
    pointer: Pointer,
    wanted: str,
) -> Floats:
    """Strings go through `rule`. Whatever cannot be read becomes infinite, and is reported."""
    plain = values
    if not _NUMERIC.issuperset(map(type, values)):
        words = list({value for value in values if isinstance(value, str)})
        known = dict(zip(words, _read_words(words, rule), strict=True))
        plain = [
            value if type(value) in _NUMERIC else known[value] if type(value) is str else np.inf
            for value in values
        ]
    try:
        numbers = np.array(plain, np.float64)
    except OverflowError:
        numbers = np.array([np.inf if value and abs(value) > limit else value for value in plain])
        numbers = numbers.astype(np.float64)
    if len(wrong := np.flatnonzero(np.abs(numbers) > limit)):
        raise Invalid(
            *(
                Problem(
                    pointer=pointer(at),
                    detail=f"Got {_shown(values[at])}, but this must be {wanted}, or null.",
                )
                for at in wrong[:_MOST_PROBLEMS].tolist()
            )
        )
    return numbers.astype(np.float32)


def _read_words(words: list[str], rule: Callable[[pl.Series], pl.Series]) -> list[float]:
    text = cells.clean(pl.Series(words, dtype=pl.String))
    values = rule(text).to_list()
    if None not in values:
        return values
    gaps = cells.is_gap(text)
    return [
        (np.nan if gap else np.inf) if value is None else value
        for value, gap in zip(values, gaps, strict=True)
    ]


def _texts(values: Sequence[Any], pointer: Pointer) -> list[str]:
    texts = []
    for at, value in enumerate(values):
        if isinstance(value, list | dict):
            raise Invalid.at(
                pointer(at), f"Got {_shown(value)}, but a category is a string or a number."
            )
        missing = value is None or value != value
        texts.append(value if isinstance(value, str) else "" if missing else json.dumps(value))
    return texts


def _escaped(name: str) -> str:
    return name.replace("~", "~0").replace("/", "~1")


def _shown(value: object) -> str:
    return shortened(json.dumps(value), 60)
