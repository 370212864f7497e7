"""Lists, a page at a time."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Row

from models.errors import Invalid

AnyRow = Row[*tuple[Any, ...]]


@dataclass(frozen=True)
class Page[Item]:
    data: list[Item]
    next: str | None


def position(cursor: str | None) -> int:
    """The `seq` that a page starts below."""
    if cursor is None:
        return 2**62
    if not re.fullmatch(r"[0-9]{1,18}", cursor):
        raise Invalid.at("/after", f"{cursor[:40]!r} is not a cursor. Pass the `next` of a page.")
    return int(cursor)


def paged[Item](rows: Sequence[AnyRow], limit: int, read: Callable[[AnyRow], Item]) -> Page[Item]:
    """`rows` were fetched with one more than `limit`, to learn if there is a next page."""
    cursor = str(rows[limit - 1].seq) if len(rows) > limit else None
    return Page([read(row) for row in rows[:limit]], cursor)
