"""Options that several commands share."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from store.settings import Settings

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]

FOLDER = click.Path(file_okay=False, path_type=Path)
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def url(default: str = "http://127.0.0.1:8000") -> Decorator:
    return click.option(
        "--url",
        envvar="DITHER_URL",
        metavar="URL",
        help=f"The service. By default DITHER_URL, else {default}.",
    )


as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")

out = click.option(
    "--out",
    type=FOLDER,
    metavar="DIR",
    help="Where to save the results. By default a new folder in dither-out.",
)

data_dir = click.option(
    "--data-dir",
    type=FOLDER,
    metavar="DIR",
    help="Where the service keeps its data. By default DITHER_DATA_DIR, else dither-data.",
)


@dataclass(frozen=True)
class Field:
    """An option that sets one field of a request, which `pointer` names as an error would."""

    flag: str
    pointer: str
    metavar: str | None
    help: str
    type: Any = None
    multiple: bool = False


def fields(argument: str, *among: Field) -> Decorator:
    """Add an option for each field. Those given reach the command as one dict, by path."""
    by_name = {field.pointer.replace("/", "_"): field for field in among}

    def decorate(command: Command) -> Command:
        @wraps(command)
        def gather(**arguments: Any) -> Any:
            values = {field.pointer[1:]: arguments.pop(name) for name, field in by_name.items()}
            given = {key: value for key, value in values.items() if value not in (None, ())}
            return command(**arguments, **{argument: given})

        for name, field in reversed(by_name.items()):
            click.option(
                field.flag,
                name,
                type=field.type,
                default=None,
                multiple=field.multiple,
                metavar=field.metavar,
                help=field.help,
            )(gather)
        return gather

    return decorate


class Assignment(click.ParamType[Any]):
    """`KEY=VALUE`, where the value is read as JSON if `as_json` and it can be, else as text."""

    name = "assignment"

    def __init__(self, *, as_json: bool = True) -> None:
        self._as_json = as_json

    def convert(self, value: str, param: Any, ctx: click.Context | None) -> Any:
        key, equals, text = value.partition("=")
        if not (key and equals):
            self.fail(f"{value!r} should look like {param.metavar}.", param, ctx)
        try:
            return key, json.loads(text) if self._as_json else text
        except ValueError:
            return key, text


class Noise(Assignment):
    def convert(self, value: str, param: Any, ctx: click.Context | None) -> Any:
        site, stddev = super().convert(value, param, ctx)
        return {"at": site, "stddev": stddev}


TASKS = click.Choice(["classification", "regression"])
DEVICES = click.Choice(["auto", "cpu", "gpu"])
DATE_ORDERS = click.Choice(["dmy", "mdy", "ymd"])

JOB = (
    Field("--target", "/data/target", "COLUMN", "What to predict. Repeatable.", multiple=True),
    Field("--exclude", "/data/exclude", "COLUMN", "What to ignore. Repeatable.", multiple=True),
    Field("--task", "/data/task", None, "By default, judged from the target.", TASKS),
    Field("--group-by", "/data/split/group_by", "COLUMN", "Keep rows that share this together."),
    Field(
        "--noise", "/noise", "SITE=STDDEV", "Gaussian noise. Repeatable.", Noise(), multiple=True
    ),
    Field("--epochs", "/training/epochs", "N", "The most epochs to train for.", int),
    Field("--seed", "/seed", "N", "Decides the split, the weights and the noise.", int),
    Field("--device", "/device", None, "Where to train.", DEVICES),
    Field("--name", "/name", "NAME", "The job's name. By default, the data's."),
)
SEARCH = (
    Field("--site", "/search/sites", "SITE", "Try noise only here. Repeatable.", multiple=True),
    Field("--metric", "/search/metric", "NAME", "What to improve: loss, accuracy, rmse, …"),
    Field("--budget", "/search/budget_seconds", "SECONDS", "Stop searching after this.", float),
)
UPLOAD = (
    Field("--delimiter", "/delimiter", "CHAR", "Between cells: a character, or tab or space."),
    Field("--header/--no-header", "/header", None, "Whether the first row names the columns."),
    Field("--skip-rows", "/skip_rows", "N", "How many rows lie above the table.", int),
    Field("--sheet", "/sheet", "NAME", "A workbook's sheet, by name or number."),
    Field("--encoding", "/encoding", "NAME", "The text's encoding, such as utf-8 or cp1252."),
    Field("--decimal", "/decimal", None, "The decimal mark.", click.Choice([".", ","])),
    Field("--date-order", "/date_order", None, "How to read 01/02/03.", DATE_ORDERS),
    Field("--missing", "/missing", "A,B", "Cells that mean missing, in place of NA, ? and so on."),
    Field("--image-size", "/image_size", "SIZE", "The size to keep pictures at: 64, or 96x64."),
)
FLAGS = {field.pointer: field.flag for field in (*JOB, *SEARCH, *UPLOAD)}


upload = fields("upload", *UPLOAD)


def settings(data_dir: Path | None) -> Settings:
    from store.settings import Settings

    return Settings() if data_dir is None else Settings(data_dir=data_dir)
