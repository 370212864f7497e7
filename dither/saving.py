"""The folder that a job's results are saved in. Nothing that was there before is lost."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import click
from pydantic import ValidationError

from dither.exits import Mistake
from dither.output import console
from dither_client import Client, Job, downloads

DEFAULT_PARENT = Path("dither-out")
STANDARD_OUTPUT = Path("-")
JOB = "job.json"
REPORT = "report.html"
# An earlier run's model must not stay beside a later run's signature.
MODELS = ("model.keras", "model.onnx", "saved_model.zip")


@contextmanager
def reserved(out: Path | None, name: str) -> Iterator[Path]:
    """`out`, or a new folder for `name`, shown to be writable. If made here and unused, it goes."""
    wanted = out or DEFAULT_PARENT
    made = [path for path in (wanted, *wanted.parents) if not path.exists()]
    wanted.mkdir(parents=True, exist_ok=True)
    plain = re.sub(r"[^\w-]+", "-", name)[:60].strip("-") or "job"
    folder = out or downloads.new_folder(wanted, plain)
    try:
        with downloads.staging(folder):
            pass
        yield folder
    finally:
        with suppress(OSError):
            for path in made if out else [folder, *made]:
                path.rmdir()


def save(client: Client, job: Job, folder: Path) -> list[Path]:
    """The job's artifacts, its record and its report."""
    with downloads.staging(folder) as staging:
        client.download(job, staging)
        (staging / JOB).write_text(console.json_text(job) + "\n")
        try:
            client.report(job, staging / REPORT)
        finally:
            saved = downloads.move_in(staging, console.note, stale=(*MODELS, REPORT))
    return saved


def write(content: bytes, out: Path) -> None:
    """Write to a file, a device, or `-` for standard output."""
    if out != STANDARD_OUTPUT and out.is_file() and out.stat().st_size:
        downloads.save(content, out.resolve(), console.note)
    else:
        with click.open_file(out, "wb") as stream:
            stream.write(content)


def is_folder(job: str) -> bool:
    """Whether a command's JOB names a saved folder, and not a job on a service."""
    return Path(job).is_dir() or not job.startswith("job_")


def read_job(folder: Path) -> Job:
    path = folder / JOB
    if not path.is_file():
        raise Mistake(
            f"There is no {path}. Give a job's id, or a folder that train, study or download saved."
        )
    try:
        return Job.model_validate_json(path.read_bytes())
    except ValidationError:
        raise Mistake(f"{path} is damaged, or was not written by Dither.") from None
