"""Telling an upload's format from its content, and handing it to that format's reader."""

import gzip
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from lzma import LZMAError
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import IO, Literal
from zipfile import BadZipFile, ZipFile, ZipInfo

import polars as pl
from fastexcel import FastExcelError

from models.data import pictures
from models.data.dataset import write_info
from models.data.info import DatasetInfo
from models.data.ingest.archives import check_unpacked, checked_members, path_of
from models.data.ingest.arrays import read_arrays
from models.data.ingest.conventions import Conventions
from models.data.ingest.delimited import read_delimited
from models.data.ingest.grid import Grid, Table
from models.data.ingest.images import is_picture, read_images
from models.data.ingest.options import UploadOptions
from models.data.ingest.records import read_json_lines, read_parquet
from models.data.ingest.tables import store_table
from models.data.ingest.text import find_encoding, open_text
from models.data.ingest.workbooks import read_workbook
from models.data.interface import Interface
from models.data.notation import Notation
from models.errors import Invalid, Problem
from models.limits import Limits

Format = Literal["text", "a workbook", "Parquet", "an NPZ", "a ZIP"]

_ACCEPTED = (
    "Upload a table (CSV, TSV, text, xlsx, Parquet or JSON Lines), an NPZ, or a ZIP of pictures "
    "with a folder for each class."
)
_FOREIGN = {
    rb"\x93NUMPY": "one NumPy array (use np.savez(file, x=..., y=...))",
    rb"\x80[\x02-\x05]": "a pickle, which is never loaded",
    pictures.SIGNATURE.pattern: "a single picture",
    rb"%PDF-": "a PDF",
    rb"\x89HDF": "HDF5",
    rb"SQLite format 3": "an SQLite database",
    rb"BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|.{257}ustar": (
        "an archive other than ZIP or gzip"
    ),
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|html|\?xml|table)": "a web page or XML",
    rb"version https://git-lfs": "a Git LFS pointer, and not the file that it points to",
}
_PROMISED: dict[str, Format] = {
    **dict.fromkeys((".csv", ".tsv", ".jsonl", ".ndjson"), "text"),
    ".xlsx": "a workbook",
    ".parquet": "Parquet",
    ".npz": "an NPZ",
    ".zip": "a ZIP",
}
_JSON_START = r'(\s*(#|//|```).*\n){0,5}\s*((\[\s*)?\{\s*"|\[\s*\[)'
_CELL_OPTIONS = {"decimal", "date_order", "missing"}
_SHEET_OPTIONS = {"header", "skip_rows", *_CELL_OPTIONS}
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_DAMAGE = (
    BadZipFile,
    EOFError,
    FastExcelError,
    LZMAError,
    NotImplementedError,
    gzip.BadGzipFile,
    pl.exceptions.ComputeError,
    pl.exceptions.PanicException,
    zlib.error,
)


def store(
    source: Path,
    name: str,
    options: UploadOptions,
    folder: Path,
    limits: Limits,
    model: Interface | None,
) -> DatasetInfo:
    folder.mkdir(parents=True, exist_ok=True)
    before = set(folder.iterdir())
    try:
        with TemporaryDirectory(dir=folder) as scratch:
            upload = _Upload(options, folder, Path(scratch), limits, model)
            info = upload.read(source, name)
    except BaseException:
        for path in set(folder.iterdir()) - before:
            path.unlink()
        raise
    write_info(info, folder)
    return info


@dataclass(frozen=True)
class _Upload:
    options: UploadOptions
    folder: Path
    scratch: Path
    limits: Limits
    model: Interface | None

    def read(self, source: Path, name: str, *, unpacked: bool = False) -> DatasetInfo:
        with source.open("rb") as file:
            start = file.read(512)
        if not start:
            raise Invalid.at("", "The file is empty.")
        if start.startswith(b"\x1f\x8b"):
            with _reading("gzip"), gzip.open(source) as packed:
                inner = self._unpack(packed, nested=unpacked)
            return self.read(inner, name.removesuffix(".gz"), unpacked=True)
        if start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            with _reading("a ZIP, a workbook or an NPZ"), ZipFile(source) as archive:
                return self._read_archive(source, archive, name, unpacked=unpacked)
        if start.startswith(b"\xd0\xcf\x11\xe0"):
            return self._read_workbook(source, name)
        if start.startswith(b"PAR1\x15"):
            self._expect("Parquet", name, _CELL_OPTIONS)
            with _reading("Parquet"):
                table = read_parquet(source, self._grid(), self.limits)
            return self._store(table)
        for signature, what in _FOREIGN.items():
            if re.match(signature, start, re.DOTALL):
                raise Invalid.at("", f"The file is {what}. {_ACCEPTED}")
        return self._read_text(source, name)

    def _read_archive(
        self, source: Path, archive: ZipFile, name: str, *, unpacked: bool
    ) -> DatasetInfo:
        members = checked_members(archive, self.limits)
        if any(member.filename in _WORKBOOK_PARTS for member in members):
            return self._read_workbook(source, name)
        if members and all(path_of(member).suffix == ".npy" for member in members):
            self._expect("an NPZ", name.removesuffix(".zip"), set())
            return read_arrays(archive, members, self.folder)
        if any(map(is_picture, members)):
            self._expect("a ZIP", name, {"image_size"})
            size = self.options.picture_size
            if self.model and self.model.kind == "images":
                size = self.model.shape
            return read_images(archive, members, size, self.folder, self.limits)
        member = _only_file(members)
        with archive.open(member) as packed:
            inner = self._unpack(packed, nested=unpacked)
        return self.read(inner, member.filename, unpacked=True)

    def _read_workbook(self, source: Path, name: str) -> DatasetInfo:
        self._expect("a workbook", name, {"sheet", *_SHEET_OPTIONS})
        with _reading("a workbook"):
            table = read_workbook(source, self.options, self._grid())
        return self._store(table)

    def _read_text(self, source: Path, name: str) -> DatasetInfo:
        self._expect("text", name, {"encoding", "delimiter", *_SHEET_OPTIONS})
        encoding = self.options.encoding or find_encoding(source)
        with open_text(source, encoding) as file:
            start = file.read(4096)
        if len(re.findall(r"[\x00-\x08\x0e-\x1a\ue000-\uf8ff]", start)) > 2 + len(start) / 50:
            raise Invalid.at("", f"The file is not text, nor a format that is known. {_ACCEPTED}")
        if re.match(_JSON_START, start):
            self._expect("text", name, {"encoding", *_CELL_OPTIONS})
            info = self._store(read_json_lines(source, encoding, self._grid()))
        else:
            info = self._store(read_delimited(source, encoding, self.options, self._grid()))
        if self.options.encoding or encoding.startswith("utf"):
            return info
        warning = f"Read the text as {encoding}. If letters look wrong, set the option encoding."
        return info.model_copy(update={"warnings": [warning, *info.warnings]})

    def _expect(self, found: Format, name: str, options: set[str]) -> None:
        """Refuse a name that promises another format, and options that this one has no use for."""
        suffix = PurePath(name).suffix.lower()
        if _PROMISED.get(suffix, found) != found:
            raise Invalid.at(
                "",
                f"The file's name ends in {suffix}, but it is not {_PROMISED[suffix]}: it looks "
                f"like {found}. Rename it, or save it again in the format that you meant.",
            )
        if unused := sorted(self.options.model_dump(exclude_none=True).keys() - options):
            raise Invalid(
                *(
                    Problem(pointer=f"/{o}", detail=f"The option {o} does not apply to this file.")
                    for o in unused
                )
            )

    def _unpack(self, packed: IO[bytes] | gzip.GzipFile, *, nested: bool) -> Path:
        if nested:
            raise Invalid.at("", "The file is an archive inside an archive. Unpack it first.")
        path = self.scratch / "unpacked"
        with path.open("wb") as file:
            while block := packed.read(1 << 20):
                check_unpacked(file.tell() + len(block), self.limits)
                file.write(block)
        return path

    def _grid(self) -> Grid:
        return Grid(self.scratch, self.limits)

    def _store(self, table: Table) -> DatasetInfo:
        usual = self.model.notation if self.model else Notation()
        return store_table(table, Conventions(table, self.options, usual), self.folder)


def _only_file(members: list[ZipInfo]) -> ZipInfo:
    data = [m for m in members if not path_of(m).name.lower().startswith(("readme", "licen"))]
    if len(data) != 1:
        names = ", ".join(repr(member.filename) for member in members[:5]) or "nothing"
        raise Invalid.at("", f"The ZIP holds {names}, and not pictures or one table. {_ACCEPTED}")
    return data[0]


@contextmanager
def _reading(what: str) -> Iterator[None]:
    """A library's own message may hold a server's path, so it is never passed on."""
    try:
        yield
    except _DAMAGE:
        raise Invalid.at(
            "", f"The file begins like {what}, but is truncated or damaged. Save or copy it again."
        ) from None
