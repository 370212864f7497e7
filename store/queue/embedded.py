"""Kombu's SQLAlchemy transport on a SQLite file, made cheap enough to poll constantly."""

import sqlite3
from contextlib import closing
from functools import cached_property
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.transport import sqlalchemy
from sqlalchemy import Engine, create_engine, event, make_url

from store.files.locks import locked

_ANY_MESSAGE = """
    SELECT 1 FROM kombu_message JOIN kombu_queue ON kombu_queue.id = queue_id
    WHERE visible = 1 AND name = ? LIMIT 1
"""


class Channel(sqlalchemy.Channel):  # type: ignore[misc]
    @cached_property
    def _file(self) -> Path:
        return Path(make_url(self.connection.client.hostname).database or "")

    @cached_property
    def _reader(self) -> sqlite3.Connection:
        self._open()
        return sqlite3.connect(self._file, timeout=30, check_same_thread=False)

    def _engine_from_config(self) -> Engine:
        engine = create_engine(self.connection.client.hostname, connect_args={"timeout": 5})

        @event.listens_for(engine, "connect")
        def configure(connection: sqlite3.Connection, _: object) -> None:
            connection.execute("PRAGMA journal_mode = WAL")
            connection.execute("PRAGMA synchronous = NORMAL")

        return engine

    # Kombu guards its creation of tables and queues against threads, but not against processes.
    def _open(self) -> Any:
        with locked(self._file.parent):
            return super()._open()

    def _new_queue(self, queue: str, **options: Any) -> None:
        self.session  # noqa: B018 (opens the database, which takes the same lock)
        with locked(self._file.parent):
            super()._new_queue(queue, **options)

    def _get(self, queue: str) -> Any:
        # Kombu's own look takes the write lock and a millisecond, even at an empty queue.
        if not self._reader.execute(_ANY_MESSAGE, (queue,)).fetchall():
            raise Empty
        return super()._get(queue)

    def prune(self) -> None:
        """Kombu keeps delivered messages for ever."""
        self._open()
        with closing(sqlite3.connect(self._file, timeout=5)) as connection, connection:
            connection.execute("DELETE FROM kombu_message WHERE visible = 0")

    def close(self) -> None:
        super().close()
        for opened in (self.__dict__.pop("_reader", None), self._session):
            if opened is not None:
                opened.close()


class Transport(sqlalchemy.Transport):  # type: ignore[misc]
    Channel = Channel
    polling_interval = 0.005
