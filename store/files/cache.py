"""A bounded local cache of remote files, shared by the processes of a machine."""

import os
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from store.files.scratch import Scratch
from store.ids import digest

IN_USE_SECONDS = 3600


class Cache:
    """What lies at a key never changes, so an entry is never stale.

    Entries that were asked for lately may be open in another process, and are never evicted.
    """

    def __init__(self, root: Path, scratch: Scratch, most_bytes: int) -> None:
        self.root = root
        self.scratch = scratch
        self.most_bytes = most_bytes

    def get(self, key: str, download: Callable[[Path], None]) -> Path:
        entry = self.root / digest(key)
        path = entry / Path(key).name
        try:
            os.utime(entry)
        except FileNotFoundError:
            self.root.mkdir(parents=True, exist_ok=True)
            with self.scratch() as folder:
                fresh = folder / "entry"
                fresh.mkdir()
                download(fresh / path.name)
                try:
                    fresh.rename(entry)
                except OSError:
                    if not entry.exists():
                        raise
        return path

    def drop(self, key: str) -> None:
        self._remove(self.root / digest(key))

    def evict(self) -> None:
        """Remove the longest unused entries until the rest fit."""
        entries = []
        for entry in self.root.glob("*"):
            with suppress(FileNotFoundError):
                size = sum(path.stat().st_size for path in entry.rglob("*") if path.is_file())
                entries.append((entry.stat().st_mtime, size, entry))
        total = sum(size for _, size, _ in entries)
        for used_at, size, entry in sorted(entries):
            if total <= self.most_bytes or used_at > time.time() - IN_USE_SECONDS:
                return
            self._remove(entry)
            total -= size

    def _remove(self, entry: Path) -> None:
        # Moved away first, so that no reader finds half an entry.
        with self.scratch() as folder, suppress(FileNotFoundError):
            shutil.move(entry, folder)
