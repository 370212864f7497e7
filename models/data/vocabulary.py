"""Matching values to a model's categories, however they are spelled."""

from collections.abc import Sequence
from functools import cached_property

import polars as pl

from models.data import cells

_TRUTHS = {"true": ("yes", "y", "t", "1"), "false": ("no", "n", "f", "0")}


class Vocabulary:
    """Entry i has code i + 1. Anything else, a missing value too, has code 0."""

    def __init__(self, entries: Sequence[str]) -> None:
        self._exact = {entry: code for code, entry in enumerate(entries, 1)}

    def codes(self, values: Sequence[str]) -> list[int]:
        """Failing an exact match: the same key, then the same number (8123 for 08123) or date."""
        others = [value for value in values if value and value not in self._exact]
        found = {
            value: next((self._loose[form] for form in forms if form in self._loose), 0)
            for value, forms in zip(others, _forms(others), strict=True)
        }
        return [self._exact.get(value) or found.get(value, 0) for value in values]

    @cached_property
    def _loose(self) -> dict[object, int]:
        loose: dict[object, int] = {}
        for code, forms in enumerate(_forms(list(self._exact)), 1):
            for form in forms:
                loose.setdefault(form, code)
        for truth, words in _TRUTHS.items():
            alike = [word for word in (truth, *words) if word in loose]
            if alike:
                loose.setdefault(truth, loose[alike[0]])
            if truth in alike:
                loose.setdefault(words[-1], loose[truth])
        return loose


def _forms(values: list[str]) -> list[list[object]]:
    """What each value could be matched by, strictest first."""
    if not values:
        return []
    text = cells.clean(pl.Series(values, dtype=pl.String))
    keys = cells.category_key(text).to_list()
    if not text.str.contains(r"\d").any():
        return [[key] for key in keys]
    forms: list[list[object]] = []
    for key, number, day in zip(keys, cells.numbers(text), cells.dates(text), strict=True):
        forms.append([key])
        if number is not None and abs(number) < cells.EXACT_INTEGERS:
            forms[-1].append(number)
        if day is not None:
            forms[-1].append(("day", day))
    return forms
