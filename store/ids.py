"""Identifiers and digests."""

import hashlib
import json
import re
import secrets

from store.errors import NotFound


def new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(10)}"


def digest(*parts: str) -> str:
    """A short, indexable stand-in for any text that a client may send."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def missing(kind: str, identifier: str) -> NotFound:
    return NotFound(f"There is no {kind} {identifier[:80]!r}.")


def plausible(identifier: str) -> str:
    """The id, or one that matches nothing: databases refuse to compare some characters."""
    return identifier if re.fullmatch(r"[\w:]{1,80}", identifier, re.ASCII) else ""
