"""Commands that run the service: serve and worker."""

from pathlib import Path

import click

from dither.commands import options

threads_option = click.option(
    "--threads", type=click.IntRange(min=1), metavar="N", help="Threads per training process."
)


def processes_option(flag: str, *, least: int) -> options.Decorator:
    return click.option(
        flag,
        type=click.IntRange(min=least),
        metavar="N",
        help="Training processes. By default one per GPU, else one per core.",
    )


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
@options.data_dir
@processes_option("--workers", least=0)
@threads_option
def serve(
    host: str, port: int, data_dir: Path | None, workers: int | None, threads: int | None
) -> None:
    """Run the API, the dashboard and training processes."""
    from dither import serve as service

    settings = options.settings(data_dir)
    service.serve(settings, host=host, port=port, workers=workers, threads=threads)


@click.command()
@processes_option("--concurrency", least=1)
@threads_option
@options.data_dir
def worker(concurrency: int | None, threads: int | None, data_dir: Path | None) -> None:
    """Run training processes only."""
    from dither import serve as service

    settings = options.settings(data_dir)
    service.work(settings, concurrency=concurrency, threads=threads)
