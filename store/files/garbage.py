"""Folders that are due for removal.

Only a folder that the database names is ever removed, never one merely found without a record:
a service started on the wrong database must not empty the file store.
"""

from sqlalchemy import Connection, delete, select, update

from store.database.connection import Database, now, upsert
from store.database.tables import garbage
from store.files.files import Files

SECOND_PASS_SECONDS = 3600


def discard(db: Connection, folder: str, *, keep: str | None = None, after: float = 0) -> None:
    values = {"keep": keep, "swept": False, "due_at": now + after}
    statement = upsert(db, garbage).values(folder=folder, **values)
    db.execute(statement.on_conflict_do_update(index_elements=["folder"], set_=values))


def reprieve(db: Connection, folder: str) -> None:
    db.execute(delete(garbage).where(garbage.c.folder == folder))


def collect(database: Database, files: Files) -> None:
    """Remove what is due, and again later, in case a superseded worker was still writing."""
    with database.read() as db:
        due = db.execute(select(garbage).where(garbage.c.due_at <= now).limit(200)).all()
    for row in due:
        files.remove(row.folder, keep=row.keep)
        unchanged = (garbage.c.folder == row.folder) & (garbage.c.due_at == row.due_at)
        again = update(garbage).values(swept=True, due_at=now + SECOND_PASS_SECONDS)
        with database.write(durable=False) as db:
            db.execute((delete(garbage) if row.swept else again).where(unchanged))
