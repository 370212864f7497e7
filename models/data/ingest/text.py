"""Opening an upload as text."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TextIO

from charset_normalizer import from_bytes

from models.errors import Invalid

_BLOCK_BYTES = 1 << 16
# Short files fit many code pages equally well, so only those that spreadsheets save are tried.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]


def find_encoding(source: Path) -> str:
    match = from_bytes(
        _telling_bytes(source), cp_isolation=_ENCODINGS, threshold=1, preemptive_behaviour=False
    ).best()
    if match is None:
        raise Invalid.at(
            "/encoding",
            "The file is not text in UTF-8, UTF-16 or Windows-1252, nor any format that can be "
            "uploaded. If it is text, upload it with its encoding, such as encoding=shift_jis.",
        )
    return match.encoding


def _telling_bytes(source: Path) -> bytes:
    """The first block that is not all ASCII, up to the end of a character; else the last."""
    block = b""
    with source.open("rb") as file:
        for block in iter(partial(file.read, _BLOCK_BYTES), b""):
            if not block.isascii():
                while not block[-1:].isascii() and len(block) < 2 * _BLOCK_BYTES:
                    if not (more := file.read(4)):
                        break
                    block += more
                break
    return block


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
            f"Part of the file is not {encoding} text. It may be cut short, or need the option "
            "encoding, such as encoding=cp1252.",
        ) from None
