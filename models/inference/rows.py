"""Rows of JSON as a model's inputs."""

import json
from collections.abc import Callable, Sequence
from itertools import chain
from math import prod
from typing import Any

import numpy as np
import polars as pl

from models.data import cells
from models.data.inputs import Codes, read_cells
from models.data.interface import Floats, Interface, NumberInput
from models.data.vocabulary import Vocabulary
from models.errors import Invalid, Problem
from models.inference.names import match_names
from models.wording import counted, listed, shortened

_MOST_PROBLEMS = 20
_NUMERIC = {int, float, bool, type(None)}
# Further from 1970 than this, a number is seconds or 20240131, and not a count of days.
_MOST_DAYS = 1e6
_BOUNDS = {
    "number": (cells.FLOAT32_MAX, "a finite number such as 1234.5"),
    "datetime": (_MOST_DAYS, "a date such as 2024-01-31, or days since 1970"),
}
_ANY_NUMBER = NumberInput(name="")

Pointer = Callable[[int], str]


class RowReader:
    def __init__(self, interface: Interface) -> None:
        self._interface = interface
        self._places = {name: place for place, name in enumerate(interface.features)}
        self._vocabularies = [Vocabulary(column.vocabulary) for column in interface.categories]
        alike: dict[object, list[int]] = {}
        for index, column in enumerate(interface.numbers):
            alike.setdefault((column.type, column.unit), []).append(index)
        self._alike = list(alike.values())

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
        values = self._numbers(
            list(chain.from_iterable(flat)), _ANY_NUMBER, lambda at: f"/inputs/{at // size}"
        )
        return values.reshape(len(rows), *shape)

    def _table(self, rows: Sequence[Any]) -> tuple[Floats, Codes]:
        columns = list(zip(*self._ordered(rows), strict=True))
        inputs = self._interface.numbers
        numbers = np.empty((len(rows), len(inputs)), np.float32)
        for chosen in self._alike:
            names = [inputs[index].name for index in chosen]
            values = list(chain.from_iterable(columns[self._places[name]] for name in names))
            read = self._numbers(values, inputs[chosen[0]], self._pointer(rows, names))
            numbers[:, chosen] = read.reshape(-1, len(rows)).T
        codes = np.empty((len(rows), len(self._vocabularies)), np.int32)
        for index, category in enumerate(self._interface.categories):
            pointer = self._pointer(rows, [category.name])
            text = _texts(columns[self._places[category.name]], pointer)
            distinct = list(set(text))
            found = dict(zip(distinct, self._vocabularies[index].codes(distinct), strict=True))
            codes[:, index] = [found[cell] for cell in text]
        return numbers, codes

    def _numbers(self, values: list[Any], column: NumberInput, pointer: Pointer) -> Floats:
        """Whatever cannot be read becomes infinite, and is reported."""
        limit, wanted = _BOUNDS[column.type]
        plain = values
        if column.type == "datetime":
            plain = [str(v) if type(v) is int and v > _MOST_DAYS else v for v in values]
        if not _NUMERIC.issuperset(map(type, plain)):
            words = list({value for value in plain if isinstance(value, str)})
            text = cells.clean(pl.Series(words, dtype=pl.String))
            read = read_cells(text, column, self._interface.notation).fill_null(np.inf)
            known = dict(zip(words, read.to_list(), strict=True))
            plain = [
                v if type(v) in _NUMERIC else known[v] if type(v) is str else np.inf for v in plain
            ]
        try:
            numbers = np.array(plain, np.float64)
        except OverflowError:
            numbers = np.array([np.inf if v and abs(v) > limit else v for v in plain], np.float64)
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
