"""Bringing a database's tables up to date."""

from pathlib import Path

from sqlalchemy import Connection, inspect

from models.errors import Invalid
from store.database.connection import Database

SCRIPTS = Path(__file__).parent / "migrations"
REVISIONS = sorted(path.name[:4] for path in SCRIPTS.glob("versions/[0-9]*.py"))


def migrate(database: Database) -> None:
    """Safe to call from many processes at once: the write lock lets one of them do the work."""
    with database.read() as db:
        revision = _revision(db)
    if revision == REVISIONS[-1]:
        return
    if revision is not None and revision not in REVISIONS:
        raise Invalid.at("", "The database was written by a newer Dither. Upgrade this one.")

    # Alembic is slow to import, and most starts have no use for it.
    from alembic import command
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", str(SCRIPTS).replace("%", "%%"))
    with database.write() as db:
        config.attributes["connection"] = db
        command.upgrade(config, "head")


def _revision(db: Connection) -> str | None:
    if not inspect(db).has_table("alembic_version"):
        return None
    return db.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
