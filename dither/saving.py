"""The folder that a job's results are saved in. Nothing that was there before is lost."""

import filecmp
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import ValidationError

from dither.exits import Mistake
from dither.output import console
from dither_client import Client, Job

DEFAULT_PARENT = Path("dither-out")
JOB = "job.json"
REPORT = "report.html"
STAGING = ".partial-"
# An earlier run's model must not stay beside a later run's signature.
MODELS = ("model.keras", "model.onnx", "saved_model.zip")


@contextmanager
def reserved(out: Path | None, name: str) -> Iterator[Path]:
    """`out`, or a new folder for `name`, shown to be writable. If made here and unused, it goes."""
    wanted = out or DEFAULT_PARENT
    made = [path for path in (wanted, *wanted.parents) if not path.exists()]
    wanted.mkdir(parents=True, exist_ok=True)
    folder = out or _new_folder(wanted, re.sub(r"[^\w-]+", "-", name)[:60].strip("-") or "job")
    try:
        TemporaryDirectory(prefix=STAGING, dir=folder).cleanup()
        yield folder
    finally:
        with suppress(OSError):
            for path in made if out else [folder, *made]:
                path.rmdir()


def save(client: Client, job: Job, folder: Path) -> list[Path]:
    """The job's artifacts, its record and its report."""
    with TemporaryDirectory(prefix=STAGING, dir=folder) as name:
        staging = Path(name)
        client.download(job, staging)
        (staging / JOB).write_text(console.json_text(job) + "\n")
        try:
            client.report(job, staging / REPORT)
        finally:
            saved = _move_in(staging, folder)
    return saved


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


def _move_in(staging: Path, folder: Path) -> list[Path]:
    new = sorted(path.name for path in staging.iterdir())
    earlier = [name for name in {*new, *MODELS, REPORT} if (folder / name).exists()]
    if not all(_same(folder / name, staging / name) for name in earlier):
        aside = _new_folder(folder, "earlier")
        for name in earlier:
            (folder / name).rename(aside / name)
        console.note(f"Moved {', '.join(sorted(earlier))} to {aside}, to make room.")
    return [(staging / name).replace(folder / name) for name in new]


def _new_folder(parent: Path, name: str) -> Path:
    for number in count(1):
        folder = parent / (name if number == 1 else f"{name}-{number}")
        with suppress(FileExistsError):
            folder.mkdir()
            break
    return folder


def _same(old: Path, new: Path) -> bool:
    return new.exists() and filecmp.cmp(old, new, shallow=False)
