"""Connections to SQLite or PostgreSQL that behave alike."""

import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Double, Engine, Table, create_engine, event, make_url
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement

from store.files.locks import locked

WRITE_LOCK = int.from_bytes(b"dither")


class Clock(FunctionElement[float]):
    """Seconds since 1970 by the database's clock, the only one that all machines share."""

    type = Double()
    inherit_cache = True


@compiles(Clock, "sqlite")
def _sqlite_clock(*_: Any, **__: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400.0)"


@compiles(Clock, "postgresql")
def _postgresql_clock(*_: Any, **__: Any) -> str:
    return "date_part('epoch', statement_timestamp())"


now = Clock()


class Database:
    """Writers take turns, so what a transaction has read holds until it commits.

    Readers never wait.
    """

    def __init__(self, url: str) -> None:
        self.embedded = url.startswith("sqlite")
        self.engine = sqlite_engine(url) if self.embedded else _postgresql_engine(url)

    def read(self) -> AbstractContextManager[Connection]:
        return self.engine.connect()

    def check(self) -> None:
        """Raise unless the database answers."""
        with self.read() as db:
            db.exec_driver_sql("SELECT version_num FROM alembic_version").all()

    @contextmanager
    def write(self, *, durable: bool = True) -> Iterator[Connection]:
        """A transaction. Unless `durable`, it skips the disk flush and a power cut may undo it."""
        with self.engine.connect() as db:
            run = db.exec_driver_sql
            try:
                if self.embedded:
                    run(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
                    run("BEGIN IMMEDIATE")
                else:
                    # The timeout takes the lock back from a process that froze while holding it.
                    run(
                        "BEGIN; SET LOCAL idle_in_transaction_session_timeout = '5s';"
                        + ("" if durable else "SET LOCAL synchronous_commit = off;")
                        + f"SELECT pg_advisory_xact_lock({WRITE_LOCK})"
                    )
                yield db
                run("COMMIT")
            except BaseException:
                db.rollback()
                raise


def upsert(db: Connection, table: Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that has `on_conflict_do_nothing` and `on_conflict_do_update`."""
    return sqlite.insert(table) if db.dialect.name == "sqlite" else postgresql.insert(table)


def sqlite_engine(url: str) -> Engine:
    engine = create_engine(
        url,
        isolation_level="AUTOCOMMIT",
        connect_args={"timeout": 30},
        pool_size=8,
        max_overflow=-1,
        hide_parameters=True,
    )

    @event.listens_for(engine, "connect")
    def enforce_foreign_keys(connection: sqlite3.Connection, _: object) -> None:
        connection.execute("PRAGMA foreign_keys = ON")

    folder = Path(engine.url.database or "").parent
    folder.mkdir(parents=True, exist_ok=True)
    # Two processes that switch a new file to WAL at once fail instead of waiting.
    with locked(folder), engine.connect() as db:
        db.exec_driver_sql("PRAGMA journal_mode = WAL")
    return engine


def _postgresql_engine(url: str) -> Engine:
    return create_engine(
        make_url(url).set(drivername="postgresql+psycopg"),
        isolation_level="AUTOCOMMIT",
        connect_args={"connect_timeout": 5},
        pool_pre_ping=True,
        pool_size=8,
        max_overflow=8,
        hide_parameters=True,
    )
