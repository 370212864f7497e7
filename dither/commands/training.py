"""Commands that take data or a spec: train, study and validate."""

from pathlib import Path
from typing import Any

import click

from dither.commands import options
from dither.connecting import connect, temporary
from dither.request import Request, read_request

SOURCES = """\b
SOURCE is one of:
  a data file     a table (with --target), an NPZ or a ZIP of images
  a spec          NAME.json, or - for standard input
  a dataset's id  builtin:digits, or the id of an upload"""


def request_options(*fields: options.Field) -> options.Decorator:
    """Add the arguments of `read_request`."""
    decorators = [
        click.argument("source"),
        click.option("--data", type=options.FILE, metavar="FILE", help="The data for a spec."),
        options.fields("fields", *fields),
        click.option(
            "--set",
            "assignments",
            type=options.Assignment(),
            multiple=True,
            metavar="FIELD=VALUE",
            help="Set any field of the spec, as in data.split.method=ordered. Repeatable.",
        ),
        options.upload,
    ]

    def decorate(command: options.Command) -> options.Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


@click.command(epilog=SOURCES)
@request_options(*options.JOB, *options.SEARCH)
@options.out
@options.url("a temporary one")
@options.as_json
def study(out: Path | None, url: str | None, as_json: bool, **request: Any) -> None:
    """Find where noise helps; save the verdict, a model and a report."""
    _run(read_request(**request, study=True), out, url, as_json)


@click.command(epilog=SOURCES)
@request_options(*options.JOB)
@options.out
@options.url("a temporary one")
@options.as_json
def train(out: Path | None, url: str | None, as_json: bool, **request: Any) -> None:
    """Train one model; save it with its metrics and a report."""
    _run(read_request(**request), out, url, as_json)


@click.command(epilog=SOURCES)
@request_options(*options.JOB)
@options.url("none is needed")
@options.as_json
def validate(url: str | None, as_json: bool, **arguments: Any) -> None:
    """Check a spec or a data file, and show what would be trained."""
    from dither.output import console, plans

    request = read_request(**arguments)
    if url:
        from dither.running import with_dataset

        with connect(url) as client:
            plan = client.validate(with_dataset(client, request))
    else:
        from dither.offline.plans import validate

        plan = validate(request)
    if as_json:
        console.as_json(plan)
    else:
        plans.show(plan)


def _run(request: Request, out: Path | None, url: str | None, as_json: bool) -> None:
    workers = 1 if request.spec.get("search") is None else None
    service = connect(url) if url else temporary(workers=workers, device=request.spec.get("device"))
    with service as client:
        # Imported only now, while a temporary service's workers are loading TensorFlow.
        from dither.running import run

        run(client, request, out, own=not url, as_json=as_json)
