"""Lines, tables and JSON, in which users' text is never read as markup or terminal escapes."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import IO

import click
from pydantic import BaseModel
from rich.console import Console
from rich.table import Table
from rich.text import Text

from dither_client.terminal import printable

# Nothing is folded in a pipe, where a line is a record.
PIPE_WIDTH = 1_000_000

Cell = str | Text


def styled(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def line(*parts: Cell) -> None:
    _console(sys.stdout).print(Text.assemble(*map(_text, parts)), soft_wrap=True)


def prose(text: Cell) -> None:
    """A line that a terminal breaks between words, as it is not for copying."""
    _console(sys.stdout).print(_text(text))


def note(*parts: Cell) -> None:
    _console(sys.stderr).print(Text.assemble(*map(_text, parts)), soft_wrap=True)


def warn(text: str) -> None:
    note(styled("Warning: ", "yellow"), text)


def warnings(texts: Sequence[str]) -> None:
    """Warnings that are part of a result."""
    if texts:
        line()
    for text in texts:
        prose(Text.assemble(styled("Warning: ", "yellow"), styled(text)))


def table(head: Sequence[str], rows: Iterable[Sequence[Cell]], *, align: str = "") -> None:
    """`align` has `<` or `>` for each column. Columns with nothing in them are left out."""
    body = [[_text(cell) for cell in row] for row in rows]
    kept = [i for i in range(len(head)) if not body or any(row[i] for row in body)]
    grid = Table(box=None, pad_edge=False, header_style="bold", show_header=any(head))
    for i in kept:
        right = align[i : i + 1] == ">"
        grid.add_column(styled(head[i]), justify="right" if right else "left", overflow="fold")
    for row in body:
        grid.add_row(*(row[i] for i in kept))
    console = _console(sys.stdout)
    with console.capture() as drawn:
        console.print(grid)
    sys.stdout.writelines(f"{text.rstrip()}\n" for text in drawn.get().splitlines())


def as_json(value: object) -> None:
    click.echo(json_text(value))


def json_text(value: object) -> str:
    """Answers from the service keep exactly the fields that it sent."""
    return json.dumps(value, indent=2, default=_dump)


def _dump(model: BaseModel) -> object:
    return model.model_dump(mode="json", exclude_unset=True)


def _text(cell: Cell) -> Text:
    return styled(cell) if isinstance(cell, str) else cell


def _console(file: IO[str]) -> Console:
    return Console(file=file, width=None if file.isatty() else PIPE_WIDTH)
