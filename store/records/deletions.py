"""What owners have lately deleted, so that a repeated request can be told from a new one."""

from sqlalchemy import Connection, delete, select

from store.database.connection import now, upsert
from store.database.tables import deletions
from store.ids import digest

REMEMBERED_SECONDS = 7 * 24 * 3600


def note_deleted(db: Connection, owner: str, identifier: str) -> None:
    db.execute(delete(deletions).where(deletions.c.deleted_at < now - REMEMBERED_SECONDS))
    new = upsert(db, deletions).values(digest=digest(owner, identifier), deleted_at=now)
    db.execute(new.on_conflict_do_update(index_elements=["digest"], set_={"deleted_at": now}))


def was_deleted(
    db: Connection, owner: str, identifier: str, *, within: float = REMEMBERED_SECONDS
) -> bool:
    query = select(deletions).where(
        deletions.c.digest == digest(owner, identifier), deletions.c.deleted_at >= now - within
    )
    return db.execute(query).first() is not None
