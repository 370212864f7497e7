"""The file store. A key is a relative path, and what lies at a key never changes."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

import fsspec

from store.files.cache import Cache
from store.files.scratch import Scratch
from store.settings import Settings


class Files:
    def __init__(self, settings: Settings) -> None:
        url = settings.files_url or str(settings.data_dir / "files")
        self.remote = "://" in url and not url.startswith("file://")
        self.scratch = Scratch(settings.data_dir / "scratch")
        self.cache = Cache(settings.data_dir / "cache", self.scratch, settings.file_cache_bytes)
        self._system, self._root = fsspec.url_to_fs(url, use_listings_cache=False)

    def put(self, source: Path, key: str) -> None:
        """Store a local file, which is used up."""
        if self.remote:
            self._system.put_file(str(source), self._path(key))
            source.unlink()
            return
        target = Path(self._path(key))
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(source, target)
        with target.open("rb") as file:
            os.fsync(file.fileno())

    def local(self, key: str) -> Path:
        """The file or flat folder on this machine's disk, to read. Raises `FileNotFoundError`."""
        if not self.remote:
            return Path(self._path(key)).resolve(strict=True)
        return self.cache.get(key, lambda target: self._download(key, target))

    def remove(self, key: str, *, keep: str | None = None) -> None:
        """Remove a file, or a folder but for its direct sub-folder `keep`."""
        with suppress(FileNotFoundError):
            doomed = [self._path(key)]
            if keep is not None:
                inside = self._system.ls(self._path(key), detail=False)
                doomed = [path for path in inside if path.rstrip("/") != self._path(keep)]
            for path in doomed:
                with suppress(FileNotFoundError):
                    self._system.rm(path, recursive=True)
        if self.remote:
            self.cache.drop(key)

    def tidy(self) -> None:
        """Free this machine's disk of abandoned scratch folders and an overfull cache."""
        self.scratch.sweep()
        self.cache.evict()

    def check(self) -> None:
        """Raise unless files can be written."""
        if not self.remote:
            self._system.makedirs(self._root, exist_ok=True)
        self._system.pipe_file(self._path("writable"), b"Dither checks that it can write here.\n")

    def _path(self, key: str) -> str:
        return f"{self._root.rstrip('/')}/{key}"

    def _download(self, key: str, target: Path) -> None:
        path = self._path(key)
        if self._system.isfile(path):
            self._system.get_file(path, str(target))
            return
        inside = self._system.ls(path, detail=False)
        if not inside:
            raise FileNotFoundError(key)
        target.mkdir()
        for file in inside:
            self._system.get_file(file, str(target / Path(file).name))
