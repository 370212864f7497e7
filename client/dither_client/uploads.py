"""Turning a path, a DataFrame or arrays into a file to send."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryFile
from typing import IO, Any, Literal, TypedDict

from dither_client.errors import DitherError
from dither_client.rows import encode_rows, is_frame

CHUNK_BYTES = 2**20


class UploadOptions(TypedDict, total=False):
    """How to read a file. Each is worked out from the file unless given."""

    delimiter: str
    header: bool
    skip_rows: int
    sheet: str | int
    encoding: str
    decimal: Literal[".", ","]
    date_order: Literal["dmy", "mdy", "ymd"]
    missing: str
    image_size: str | int


@contextmanager
def as_file(source: Any) -> Iterator[tuple[str, IO[bytes]]]:
    """A name for `source`, and its content as a file that can be read more than once."""
    if isinstance(source, str | os.PathLike) and Path(source).is_file():
        with Path(source).open("rb") as file:
            yield _name(source), file
    else:
        with TemporaryFile() as file:
            yield _write(source, file), file


def body(file: IO[bytes]) -> dict[str, Any]:
    """The arguments of a request that streams `file` from its start."""
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    return {
        "content": iter(lambda: file.read(CHUNK_BYTES), b""),
        "headers": {"Content-Type": "application/octet-stream", "Content-Length": str(size)},
    }


def _name(path: str | os.PathLike[str]) -> str:
    return os.fsencode(Path(path).name).decode(errors="replace")


def _write(source: Any, file: IO[bytes]) -> str:
    if isinstance(source, str | os.PathLike):  # A pipe, which can be read only once.
        with Path(source).open("rb") as pipe:
            copyfileobj(pipe, file)
        return _name(source)
    if isinstance(source, bytes):
        file.write(source)
        return "data"
    if is_frame(source, "polars"):
        source.write_parquet(file)
        return "data.parquet"
    if is_frame(source, "pandas"):
        # JSON Lines keeps numbers and text apart, and Parquet would need pyarrow.
        file.writelines(row + b"\n" for row in encode_rows(source))
        return "data.jsonl"
    if isinstance(source, Mapping):
        _write_arrays(source, file)
        return "data.npz"
    raise TypeError(
        "Give a path, a file's bytes, a pandas or polars DataFrame, or arrays by name as in "
        f"{{'x': x, 'y': y}}, not {type(source).__name__}."
    )


def _write_arrays(source: Mapping[str, Any], file: IO[bytes]) -> None:
    import numpy as np

    arrays = {key: np.asarray(value) for key, value in source.items()}
    for key, array in arrays.items():
        # Labels taken from a DataFrame are Python objects, which NumPy could only pickle.
        if array.dtype == object:
            arrays[key] = np.array(array.tolist())
            if arrays[key].dtype == object or arrays[key].tolist() != array.tolist():
                raise DitherError(f"The array {key!r} must hold only numbers, or only text.")
    np.savez(file, allow_pickle=False, **arrays)
