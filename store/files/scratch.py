"""Local folders for work in flight."""

import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from store.files.locks import locked

SECONDS_TO_LOCK = 10


class Scratch:
    def __init__(self, root: Path) -> None:
        self.root = root

    @contextmanager
    def __call__(self) -> Iterator[Path]:
        """An empty folder, removed on leaving, or by `sweep` if this process is killed."""
        self.root.mkdir(parents=True, exist_ok=True)
        folder = Path(tempfile.mkdtemp(dir=self.root))
        try:
            with locked(folder):
                yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def sweep(self) -> None:
        for folder in self.root.glob("*"):
            with suppress(BlockingIOError, FileNotFoundError):
                if folder.stat().st_mtime < time.time() - SECONDS_TO_LOCK:
                    with locked(folder, wait=False):
                        shutil.rmtree(folder, ignore_errors=True)
