"""Taking in a file, as the service would from a request."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryDirectory


@contextmanager
def staged(file: Path) -> Iterator[Path]:
    """`file` in a folder of our own, where it can be read twice even if it is a pipe."""
    with TemporaryDirectory(prefix="dither-") as folder:
        path = Path(folder, "source")
        if file.is_file():
            path.symlink_to(file.resolve())
        else:
            with file.open("rb") as pipe, path.open("wb") as copy:
                copyfileobj(pipe, copy)
        yield path
