"""Predictions as named columns: a table on a terminal, CSV anywhere else."""

from collections.abc import Sequence

from api.dashboard import words
from dither.output import console
from dither_client import Predictions

SHOWN_ROWS = 20

Columns = dict[str, Sequence[object]]


def columns(answer: Predictions, targets: str | list[str] | None) -> Columns:
    """`prediction`, then `probability_CLASS` for each class; or `prediction_TARGET` for each."""
    rows = answer.predictions
    if isinstance(targets, list) and len(targets) > 1:
        by_target = zip(*rows, strict=True)
        return dict(zip((f"prediction_{name}" for name in targets), by_target, strict=False))
    names = (f"probability_{words.label(label)}" for label in answer.classes or ())
    by_class = zip(*answer.probabilities or (), strict=True)
    return {"prediction": rows, **dict(zip(names, by_class, strict=False))}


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
