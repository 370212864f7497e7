"""The API under Uvicorn."""

import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import uvicorn

from api.app import create_app
from models.errors import Invalid
from store.settings import Settings

DRAIN_SECONDS = 5


class Server(uvicorn.Server):
    def __init__(self, settings: Settings, on_shutdown: Callable[[], None] = lambda: None) -> None:
        self._app = create_app(settings)
        self._on_shutdown = on_shutdown
        config = uvicorn.Config(
            self._app,
            lifespan="on",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            ws="none",
            timeout_keep_alive=75,
            timeout_graceful_shutdown=DRAIN_SECONDS,
        )
        super().__init__(config)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._on_shutdown()
        # Long polls and event streams would otherwise last out the whole drain.
        self._app.state.watcher.close()
        await super().shutdown(sockets)

    @contextmanager
    def in_background(self, listener: socket.socket) -> Iterator[None]:
        thread = threading.Thread(target=self.run, args=([listener],), daemon=True)
        thread.start()
        try:
            while not self.started:
                thread.join(0.01)
                if not thread.is_alive():
                    detail = "The service did not start. Set DITHER_LOG_LEVEL=info to see why."
                    raise Invalid.at("", detail)
            yield
        finally:
            self.should_exit = True
            thread.join(2)
