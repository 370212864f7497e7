"""One job from start to end: upload, submit, show progress, save, and show the result."""

import textwrap
import time
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path

from api.dashboard import words
from dither import saving
from dither.exits import NotStarting
from dither.output import console, jobs
from dither.request import Request
from dither_client import Client, DitherError, Job, JobFailed, terminal
from dither_client.results import Json

START_SECONDS = 120


def run(client: Client, request: Request, out: Path | None, *, own: bool, as_json: bool) -> None:
    """`own` says that the service is temporary, and ends with this command."""
    with saving.reserved(out, request.name) as folder:
        job = client.submit(with_dataset(client, request))
        if not own:
            console.note(f"Submitted {job.id} to {client.url}.")
        try:
            job = ending(started(client.watch(job)) if own else client.watch(job))
        except KeyboardInterrupt:
            console.note("Interrupted." if own else _cancel(client, job))
            raise
        try:
            if job.artifacts:
                saved = saving.save(client, job, folder)
        finally:
            jobs.show(job, as_json=as_json)
        if job.artifacts:
            console.note()
            console.note("Saved in ", console.styled(str(folder), "bold"), ":")
            for names in textwrap.wrap("  ".join(path.name for path in saved), 76):
                console.note(console.styled(f"  {names}", "dim"))
    if job.status != "succeeded":
        raise JobFailed(job)


def with_dataset(client: Client, request: Request) -> Json:
    """The request's spec, once its file, if it has one, is uploaded."""
    if request.file is None:
        return request.spec
    dataset = client.upload(request.file, **request.upload)
    row = words.count(len(dataset.columns), "column") if dataset.columns else None
    size = f"{words.count(dataset.rows, 'row')} of {row or words.shape(dataset.shape)}"
    console.note(f"Read {request.file}: {size}.")
    for warning in dataset.warnings:
        console.warn(warning)
    return request.spec_on(dataset.id)


def ending(updates: Iterable[Job]) -> Job:
    """Show progress until the job ends."""
    return deque(terminal.shown(updates, lines=True), maxlen=1).pop()


def started(updates: Iterable[Job]) -> Iterator[Job]:
    """Updates from a temporary service, where a job waits only for its worker to start."""
    deadline = time.monotonic() + START_SECONDS
    for job in updates:
        if job.status == "queued" and not job.attempts:
            if time.monotonic() > deadline:
                raise NotStarting(
                    f"No training process could take the job in {START_SECONDS} s. Run again "
                    "with DITHER_LOG_LEVEL=info to see why."
                )
            job = job.model_copy(update={"waiting": "loading TensorFlow"})
        yield job


def _cancel(client: Client, job: Job) -> str:
    try:
        ended = client.cancel(job).status in ("succeeded", "failed")
    except DitherError as error:
        return f"{job.id} may still be running, as it could not be cancelled. {error}"
    return f"{job.id} had already ended." if ended else f"Cancelled {job.id}."
