"""Commands that run the service: serve and worker."""

from pathlib import Path

import click

from dither.commands import options

threads_option = click.option(
    "--threads", type=click.IntRange(min=1), metavar="N", help="Threads per training process."
)


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
@options.data_dir
@click.option(
    "--workers",
    type=click.IntRange(min=0),
    metavar="N",
    help="Training processes. By default one per GPU, else one per core.",
)
@threads_option
def serve(
    host: str, port: int, data_dir: Path | None, workers: int | None, threads: int | None
) -> None:
    """Run the API, the dashboard and training processes."""
    from dither import serve as service

    settings = options.settings(data_dir)
    service.serve(settings, host=host, port=port, workers=workers, threads=threads)


@click.command()
@click.option(
    "--concurrency",
    type=click.IntRange(min=1),
    metavar="N",
    help="Training processes. By default one per GPU, else one per core.",
)
@threads_option
@options.data_dir
def worker(concurrency: int | None, threads: int | None, data_dir: Path | None) -> None:
    """Run training processes only."""
    from dither import serve as service

    settings = options.settings(data_dir)
    service.work(settings, concurrency=concurrency, threads=threads)
