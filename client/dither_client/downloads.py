"""Saving what the service sends. A file is whole and right, or absent; nothing earlier is lost."""

import filecmp
import hashlib
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from dither_client.errors import BadDownload

PLAIN_NAME = re.compile(r"\w[\w.-]*", re.ASCII)

Tell = Callable[[str], None]


def check_name(name: str) -> None:
    """A file that the service calls `name` must never land outside its folder."""
    if not PLAIN_NAME.fullmatch(name):
        raise BadDownload(f"The artifact name {name!r} is not a plain file name.")


def write_checked(chunks: Iterable[bytes], path: Path, sha256: str) -> None:
    digest = hashlib.sha256()
    with path.open("wb") as file:
        for chunk in chunks:
            digest.update(chunk)
            file.write(chunk)
    if sha256 != digest.hexdigest():
        raise BadDownload(f"{path.name} does not match its checksum, so it was not saved.")


def save(content: bytes, path: Path, tell: Tell) -> Path:
    if path.is_dir():
        raise IsADirectoryError(f"{path} is a folder. Give the name of a file.")
    with staging(path.parent) as staged:
        (staged / path.name).write_bytes(content)
        move_in(staged, tell)
    return path


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """A hidden folder inside `folder`, for files that are not ready yet."""
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".partial-", dir=folder) as name:
        yield folder / Path(name).name


def move_in(staged: Path, tell: Tell, *, stale: Iterable[str] = ()) -> list[Path]:
    """Move staged files into place. Others in their way, or named in `stale`, go to `earlier`."""
    folder, new = staged.parent, sorted(path.name for path in staged.iterdir())
    earlier = sorted(name for name in {*new, *stale} if (folder / name).exists())
    if not all(_same(folder / name, staged / name) for name in earlier):
        aside = new_folder(folder, "earlier")
        for name in earlier:
            (folder / name).rename(aside / name)
        tell(f"Moved {', '.join(earlier)} to {aside}, to make room.")
    return [(staged / name).replace(folder / name) for name in new]


def new_folder(parent: Path, name: str) -> Path:
    for number in count(1):
        folder = parent / (name if number == 1 else f"{name}-{number}")
        with suppress(FileExistsError):
            folder.mkdir()
            break
    return folder


def _same(old: Path, new: Path) -> bool:
    return new.exists() and filecmp.cmp(old, new, shallow=False)
