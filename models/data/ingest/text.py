"""Opening an upload as text."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import chardet

from models.errors import Invalid

_BLOCK_BYTES = 1 << 16
# Short files fit many Latin code pages about equally well, so the one that spreadsheets save is
# preferred, unless it is as unlikely beside the best as it is for text in another script.
_WESTERN = "windows-1252"
_LEAST_ODDS = 0.05
# Other scripts put such bytes side by side. A lone sign or a no-break space is evidence of nothing.
_FOREIGN_RUN = re.compile(rb"[\x81-\x9f\xa1-\xff]{2}")


def find_encoding(source: Path) -> str:
    """Judged by the first words that are not all ASCII, however far into the file they are."""
    with source.open("rb") as file:
        blocks = iter(lambda: file.read(_BLOCK_BYTES) + file.readline(_BLOCK_BYTES), b"")
        block = next((block for block in blocks if not block.isascii() or b"\0" in block), b"")
    if b"\0" not in block:
        block = b" ".join(word for word in re.split(rb"[\s,;]", block) if not word.isascii())
    guesses = chardet.detect_all(block, ignore_threshold=True)
    odds = {(guess["encoding"] or "utf-8").lower(): guess["confidence"] for guess in guesses[::-1]}
    best = (guesses[0]["encoding"] or "utf-8").lower()
    if best.startswith("utf"):
        return best
    if _FOREIGN_RUN.search(block) and odds.get(_WESTERN, 0) < _LEAST_ODDS * odds[best]:
        raise Invalid.at(
            "/encoding",
            "The text does not look like Unicode or Windows-1252. Save it as UTF-8, or upload with "
            f"the option encoding. It looks most like encoding={best}.",
        )
    return _WESTERN


@contextmanager
def open_text(source: Path, encoding: str) -> Iterator[TextIO]:
    """Line ends are left as they are, and a byte-order mark is skipped."""
    try:
        with source.open(encoding=encoding, newline="") as file:
            if file.read(1) != "\ufeff":
                file.seek(0)
            yield file
    except UnicodeError:
        raise Invalid.at(
            "/encoding",
            f"The file is not text in {encoding}, or only part of it is. If it is a whole table, "
            "upload it with the option encoding, such as encoding=cp1252 or encoding=shift_jis.",
        ) from None
