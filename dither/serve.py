"""Running the service: the API with its workers, workers alone, or both for one command.

Slow imports wait until the workers have been started, so that both load at once.
"""

import ipaddress
import signal
import socket
import tempfile
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import structlog

from models.errors import Invalid
from store.logs import configure_logs
from store.settings import Settings
from worker.loading import for_life
from worker.pool import Pool

if TYPE_CHECKING:
    from store.store import Store

log = structlog.get_logger()


def serve(
    settings: Settings,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    workers: int | None = None,
    threads: int | None = None,
) -> None:
    """Run the API and `workers` training processes until Ctrl-C or SIGTERM."""
    settings = _with_threads(settings, threads)
    configure_logs(settings.log_level)
    with _until_signalled(), _listen(settings, host, port) as listener:
        pool = Pool(settings, workers)
        with _supervised(pool, settings):
            with for_life():
                from dither.server import Server

                server = Server(settings, on_shutdown=pool.ask_to_stop)
            log.info("serving", url=_url(listener), workers=len(pool), data=str(settings.data_dir))
            server.run([listener])


def work(settings: Settings, *, concurrency: int | None = None, threads: int | None = None) -> None:
    """Run training processes until Ctrl-C or SIGTERM."""
    settings = _with_threads(settings, threads)
    configure_logs(settings.log_level)
    with _until_signalled(), _supervised(Pool(settings, concurrency), settings) as store:
        from store.sweeper import tidying_disk

        with tidying_disk(store):
            threading.Event().wait()


@contextmanager
def temporary(workers: int | None = None) -> Iterator[str]:
    """The URL of a private embedded service, which is gone afterwards with all its data.

    It is silent unless `DITHER_LOG_LEVEL` is set.
    """
    with tempfile.TemporaryDirectory(prefix="dither-", ignore_cleanup_errors=True) as folder:
        settings = Settings(
            data_dir=Path(folder),
            database_url=None,
            broker_url=None,
            files_url=None,
            bootstrap_key=None,
        )
        quiet = "log_level" not in settings.model_fields_set
        configure_logs("critical" if quiet else settings.log_level)
        with (
            _listen(settings, "127.0.0.1", 0) as listener,
            _supervised(Pool(settings, workers, quiet=quiet), settings, drain=False),
        ):
            from dither.server import Server

            with Server(settings).in_background(listener):
                yield _url(listener)


@contextmanager
def _supervised(pool: Pool, settings: Settings, *, drain: bool = True) -> Iterator[Store]:
    try:
        store = open_store(settings)
        pool.supervise(store)
        yield store
    finally:
        pool.stop() if drain else pool.stop(0)


@contextmanager
def _until_signalled() -> Iterator[None]:
    """Treat SIGTERM as Ctrl-C, and either as an ordinary end."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        yield


def open_store(settings: Settings) -> Store:
    """The store, or `Invalid` with what is wrong with its settings."""
    from sqlalchemy.exc import ArgumentError, DBAPIError

    from store.store import Store

    try:
        return Store(settings)
    except DBAPIError as error:
        raise Invalid.at("", f"The database cannot be opened: {error.orig}") from None
    except ArgumentError, ValueError:
        # Their text quotes the URL, password and all.
        detail = (
            "DITHER_DATABASE_URL must be like postgresql://USER:PASSWORD@HOST/NAME, "
            "and DITHER_FILES_URL a folder or s3://BUCKET/PREFIX."
        )
        raise Invalid.at("", detail) from None
    except OSError as error:
        raise Invalid.at("", f"{settings.data_dir} cannot be used: {error.strerror}.") from None


def _listen(settings: Settings, host: str, port: int) -> socket.socket:
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
    except OSError, UnicodeError:
        raise Invalid.at("", f"The host {host!r} is not known. Try 127.0.0.1.") from None
    if not ipaddress.ip_address(address[0]).is_loopback:
        with closing(open_store(settings)) as store:
            if not store.keys.ever_existed():
                raise Invalid.at(
                    "",
                    f"Without an API key, anyone who reaches {host} could use this service. Run "
                    "`dither keys create default` or set DITHER_BOOTSTRAP_KEY, then start again.",
                )
    try:
        listener = socket.create_server(address, family=family, backlog=2048)
    except OSError as error:
        reason = str(error.strerror).partition(" (")[0]
        detail = f"Cannot listen on port {port} of {host}: {reason}. Choose another with --port."
        raise Invalid.at("", detail) from None
    # Accepted connections inherit this; without it, replies can wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _with_threads(settings: Settings, threads: int | None) -> Settings:
    return settings if threads is None else settings.model_copy(update={"threads": threads})
