"""Finding a model's columns among the names that arrived."""

from collections.abc import Collection, Sequence

import polars as pl

from models.data import cells


def match_names(wanted: Sequence[str], given: Collection[str]) -> dict[str, str]:
    """The given name for each wanted one that has it: itself, or the one like it but for case."""
    found = {name: name for name in wanted if name in given}
    if len(found) == len(wanted):
        return found
    alike: dict[str, list[str]] = {}
    spare = [name for name in given if name not in found]
    for name, key in zip(spare, _keys(spare), strict=True):
        alike.setdefault(key, []).append(name)
    for name, key in zip(wanted, _keys(wanted), strict=True):
        if name not in found and len(alike.get(key, ())) == 1:
            found[name] = alike.pop(key)[0]
    return found


def _keys(names: Sequence[str]) -> list[str]:
    return cells.category_key(pl.Series(cells.clean_names(names), dtype=pl.String)).to_list()
