"""Predictions as named columns: a table on a terminal, CSV anywhere else."""

from collections.abc import Sequence
from typing import Any

from api.dashboard import words
from dither.output import console
from dither_client import Predictions
from dither_client.results import Label

SHOWN_ROWS = 20

Columns = dict[str, Sequence[object]]


def columns(answer: Predictions, targets: str | list[str] | None) -> Columns:
    """`prediction`, then `probability_CLASS` for each class; or `prediction_TARGET` for each."""
    table: Columns = {"file": answer.files} if answer.files else {}
    if isinstance(targets, list) and len(targets) > 1:
        return table | _spread("prediction", targets, answer.predictions)
    table["prediction"] = answer.predictions
    return table | _spread("probability", answer.classes or [], answer.probabilities or [])


def _spread(prefix: str, labels: Sequence[Label], rows: Sequence[Any]) -> Columns:
    return {
        f"{prefix}_{words.label(label)}": [row[place] for row in rows]
        for place, label in enumerate(labels)
    }


def show(table: Columns) -> None:
    first = zip(*(cells[:SHOWN_ROWS] for cells in table.values()), strict=True)
    rows = [[_cell(name, cell) for name, cell in zip(table, row, strict=True)] for row in first]
    console.table(list(table), rows, align="<" + ">" * len(table))
    if (more := max(map(len, table.values())) - SHOWN_ROWS) > 0:
        console.note(f"… and {words.count(more, 'more row')}. Use --out FILE, or a pipe, for all.")


def _cell(name: str, cell: object) -> str:
    if not isinstance(cell, float):
        return str(cell)
    return words.percent(cell) if name.startswith("probability") else f"{cell:.6g}"
