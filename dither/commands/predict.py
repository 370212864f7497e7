"""The predict command."""

import sys
from pathlib import Path
from typing import Any

import click

from dither.commands import options
from dither.connecting import connect


@click.command()
@click.argument("job")
@click.argument("file", type=options.FILE)
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Write the predictions here, as CSV unless --json is given.",
)
@options.upload
@options.url()
@options.as_json
def predict(
    job: str, file: Path, out: Path | None, upload: dict[str, Any], url: str | None, as_json: bool
) -> None:
    """Predict for an image, or for each row of FILE.

    JOB is a job's id, or a folder that train, study or download saved. A folder needs no service.
    """
    from dither import saving
    from dither.output import console, predictions
    from models.spreadsheet import to_csv

    if out and out.exists() and out.samefile(file):
        raise click.BadParameter("this is the input file. Choose another.", param_hint="--out")
    if saving.is_folder(job):
        from dither.offline.predictions import predict

        found = saving.read_job(Path(job))
        answer = predict(found, Path(job), file, upload)
    else:
        with connect(url) as client:
            found = client.job(job)
            answer = client.predict_file(found, file, **upload)
    targets = found.spec["data"]["target"]
    for warning in answer.warnings:
        console.warn(warning)
    if as_json:
        text = console.json_text(answer) + "\n"
    elif out or not sys.stdout.isatty():
        text = to_csv(predictions.columns(answer, targets))
    else:
        predictions.show(predictions.columns(answer, targets))
        return
    saving.write(text.encode(), out or saving.STANDARD_OUTPUT)
