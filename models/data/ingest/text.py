"""Opening an upload as text."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import chardet

from models.errors import Invalid

_BLOCK_BYTES = 1 << 16
# Short files fit many code pages equally well, so only those that spreadsheets save are tried.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]


def find_encoding(source: Path) -> str:
    """Judged by the first lines that are not all ASCII, however far into the file they are."""
    with source.open("rb") as file:
        blocks = iter(lambda: file.read(_BLOCK_BYTES) + file.readline(_BLOCK_BYTES), b"")
        block = next((block for block in blocks if not block.isascii() or b"\0" in block), b"")
    return (chardet.detect(block, include_encodings=_ENCODINGS)["encoding"] or "utf-8").lower()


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
