"""Owners, their API keys and their webhook secrets."""

import base64
import re
import secrets
from datetime import datetime

from sqlalchemy import Connection, bindparam, func, insert, select, update

from models.errors import Invalid
from models.values import Value
from store.database.connection import Database, now, upsert
from store.database.tables import keys, owners
from store.errors import NotFound
from store.ids import digest, new_id, plausible

# Owns what was made before any key existed, and the bootstrap key.
DEFAULT_OWNER = "default"

_OWNER_OF = select(keys.c.owner).where(
    keys.c.digest == bindparam("digest"), keys.c.revoked_at.is_(None)
)
_ANY_KEY = select(keys.c.id).limit(1)


class Key(Value):
    """What is known of a key. The key itself is not."""

    id: str
    owner: str
    created_at: datetime
    revoked_at: datetime | None


class Keys:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._ever_existed = False

    def create(self, owner: str) -> str:
        """A new key, which cannot be shown again."""
        if not re.fullmatch(r"\w[\w.@+ -]{0,99}", owner):
            rule = "up to 100 letters, digits, spaces and . @ + - _"
            raise Invalid.at("/owner", f"{owner[:100]!r} cannot name an owner. Use {rule}.")
        key = f"dk_{secrets.token_hex(24)}"
        with self._database.write() as db:
            _add(db, owner, key, bootstrap=False)
        return key

    def bootstrap(self, key: str) -> None:
        """Make `key` the default owner's, and revoke the bootstrap key that it replaces."""
        with self._database.write() as db:
            if not db.scalar(select(keys.c.id).where(keys.c.digest == digest(key))):
                earlier = keys.c.bootstrap & keys.c.revoked_at.is_(None)
                db.execute(update(keys).where(earlier).values(revoked_at=now))
                _add(db, DEFAULT_OWNER, key, bootstrap=True)

    def all(self) -> list[Key]:
        query = select(*keys.c["id", "owner", "created_at", "revoked_at"]).order_by("created_at")
        with self._database.read() as db:
            return [Key.model_validate(row._asdict()) for row in db.execute(query)]

    def revoke(self, key_or_id: str) -> None:
        named = (keys.c.id == plausible(key_or_id)) | (keys.c.digest == digest(key_or_id))
        revoke = update(keys).where(named).values(revoked_at=func.coalesce(keys.c.revoked_at, now))
        with self._database.write() as db:
            if not db.execute(revoke).rowcount:
                raise NotFound(
                    "There is no such key. Give a key, or an id from `dither keys list`."
                )

    def owner(self, key: str) -> str | None:
        """Whose key this is, unless it is unknown or revoked."""
        with self._database.read() as db:
            owner: str | None = db.scalar(_OWNER_OF, {"digest": digest(key)})
        return owner

    def ever_existed(self) -> bool:
        """From its first key on, a service needs one, even if all are revoked."""
        if not self._ever_existed:
            with self._database.read() as db:
                self._ever_existed = db.scalar(_ANY_KEY) is not None
        return self._ever_existed

    def webhook_secret(self, owner: str) -> str:
        with self._database.write() as db:
            ensure_owner(db, owner)
            secret = select(owners.c.webhook_secret).where(owners.c.name == owner)
            return str(db.scalar(secret))


def ensure_owner(db: Connection, owner: str) -> None:
    secret = f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"
    row = {"name": owner, "webhook_secret": secret, "turn": 0}
    db.execute(upsert(db, owners).on_conflict_do_nothing(), row)


def _add(db: Connection, owner: str, key: str, *, bootstrap: bool) -> None:
    row = {"id": new_id("key"), "digest": digest(key), "owner": owner, "bootstrap": bootstrap}
    db.execute(insert(keys).values(**row, created_at=now))
