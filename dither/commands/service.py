"""Commands that run the service: serve and worker."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from store.settings import Settings

data_dir_option = click.option(
    "--data-dir",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Where records and files are kept. Overrides DITHER_DATA_DIR.",
)
threads_option = click.option(
    "--threads", type=click.IntRange(min=1), metavar="N", help="Threads per training process."
)


def load_settings(data_dir: Path | None) -> "Settings":
    from store.settings import Settings

    return Settings() if data_dir is None else Settings(data_dir=data_dir)


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
@data_dir_option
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

    service.serve(load_settings(data_dir), host=host, port=port, workers=workers, threads=threads)


@click.command()
@click.option(
    "--concurrency",
    type=click.IntRange(min=1),
    metavar="N",
    help="Training processes. By default one per GPU, else one per core.",
)
@threads_option
@data_dir_option
def worker(concurrency: int | None, threads: int | None, data_dir: Path | None) -> None:
    """Run training processes only."""
    from dither import serve as service

    service.work(load_settings(data_dir), concurrency=concurrency, threads=threads)
