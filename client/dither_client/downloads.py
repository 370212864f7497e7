"""Saving what the service sends, so that a file is either whole and right, or absent."""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path
from uuid import uuid4

from dither_client.errors import BadDownload

PLAIN_NAME = re.compile(r"\w[\w.-]*", re.ASCII)


def place(folder: Path, name: str) -> Path:
    """Where to keep a file that the service calls `name`: never outside `folder`."""
    if not PLAIN_NAME.fullmatch(name):
        raise BadDownload(f"The artifact name {name!r} is not a plain file name.")
    return folder / name


def save(chunks: Iterable[bytes], path: Path, sha256: str | None = None) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid4().hex}.partial")
    digest = hashlib.sha256()
    try:
        with partial.open("xb") as file:
            for chunk in chunks:
                digest.update(chunk)
                file.write(chunk)
        if sha256 not in (None, digest.hexdigest()):
            raise BadDownload(f"{path.name} does not match its checksum, so it was not saved.")
        return partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
