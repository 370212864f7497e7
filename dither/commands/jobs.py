"""Commands about jobs on a running service: jobs, show, cancel and download."""

from pathlib import Path

import click

from dither.commands import options
from dither.connecting import connect

STATUSES = ["queued", "running", "cancelling", "succeeded", "failed", "cancelled"]


@click.command()
@click.option("--status", type=click.Choice(STATUSES), metavar="STATUS", help=", ".join(STATUSES))
@click.option(
    "--metadata",
    type=options.Assignment(as_json=False),
    multiple=True,
    metavar="KEY=VALUE",
    help="Only jobs with this metadata. Repeatable.",
)
@click.option("--limit", type=click.IntRange(min=1), default=20, show_default=True, metavar="N")
@options.url()
@options.as_json
def jobs(
    status: str | None, metadata: list[tuple[str, str]], limit: int, url: str | None, as_json: bool
) -> None:
    """List a service's jobs, newest first."""
    from dither.output import console
    from dither.output.jobs import show_list

    with connect(url) as client:
        found = list(client.jobs(status=status, metadata=dict(metadata), limit=limit + 1))
    if as_json:
        console.as_json(found[:limit])
    elif found:
        show_list(found[:limit])
    else:
        console.note("No jobs.")
    if len(found) > limit:
        console.note("There are more. Raise --limit to see them.")


@click.command()
@click.argument("job")
@click.option(
    "--wait", is_flag=True, help="Wait for it to end, and exit with 1 unless it succeeds."
)
@options.url()
@options.as_json
def show(job: str, wait: bool, url: str | None, as_json: bool) -> None:
    """Show a job's progress or results. JOB is an id, or a saved folder."""
    from dither import saving
    from dither.output import console
    from dither.output.jobs import show
    from dither.running import ending
    from dither_client import JobFailed

    if saving.is_folder(job):
        found = saving.read_job(Path(job))
    else:
        with connect(url) as client:
            found = ending(client.watch(job)) if wait else client.job(job)
    show(found, as_json=as_json)
    if wait and found.status != "succeeded":
        raise JobFailed(found)
    if found.error and not as_json:
        console.prose(found.error.detail)


@click.command()
@click.argument("job")
@options.url()
@options.as_json
def cancel(job: str, url: str | None, as_json: bool) -> None:
    """Cancel a job. One that has ended stays as it is."""
    from dither.output import console

    with connect(url) as client:
        found = client.cancel(job)
    if as_json:
        console.as_json(found)
    else:
        console.line(f"{found.id} {found.status}")


@click.command()
@click.argument("job")
@options.out
@options.url()
@options.as_json
def download(job: str, out: Path | None, url: str | None, as_json: bool) -> None:
    """Save a job's models, metrics and report, and print their paths."""
    from dither import saving
    from dither.output import console

    with connect(url) as client:
        found = client.job(job)
        with saving.reserved(out, found.id) as folder:
            paths = [str(path) for path in saving.save(client, found, folder)]
    if as_json:
        console.as_json(paths)
    else:
        for path in paths:
            console.line(path)
