"""Reading an NPZ file, without ever unpickling."""

import shutil
from collections.abc import Iterator, Mapping
from math import prod
from pathlib import Path
from typing import Any
from zipfile import ZipFile, ZipInfo

import numpy as np
from numpy.typing import NDArray
from pydantic import JsonValue

from models.data.dataset import SUFFIXES
from models.data.info import PREVIEW_ROWS, ArrayInfo, DatasetInfo
from models.data.ingest.archives import path_of
from models.errors import Invalid

Array = NDArray[Any]

_KEYS = ["groups", *(f"{letter}{suffix}" for suffix in SUFFIXES for letter in "xy")]
_LAYOUTS = (
    "An NPZ holds x, y and optionally groups, or else x_train and y_train with optionally "
    "x_val, y_val, x_test and y_test: np.savez(file, x=..., y=...)."
)
_BLOCK_VALUES = 1 << 22
_PREVIEW_VALUES = 32


def read_arrays(archive: ZipFile, members: list[ZipInfo], folder: Path) -> DatasetInfo:
    found = {_key(member): member for member in members}
    known = {key: member for key, member in found.items() if key in _KEYS}
    _check_keys(set(known), [path_of(member).stem for member in members])
    arrays = {key: _unpack(archive, member, folder / f"{key}.npy") for key, member in known.items()}
    _check_shapes(arrays)
    for key, array in arrays.items():
        _check_values(key, array)
    inputs = [key for key in _KEYS if key.startswith("x") and key in arrays]
    ignored = ", ".join(repr(key) for key in found if key not in known)
    return DatasetInfo(
        kind="arrays",
        rows=sum(len(arrays[key]) for key in inputs),
        shape=list(arrays[inputs[0]].shape[1:]) or [1],
        arrays={
            key: ArrayInfo(shape=list(array.shape), dtype=array.dtype.name)
            for key, array in arrays.items()
        },
        preview=_preview(arrays[inputs[0]], arrays.get(inputs[0].replace("x", "y"))),
        warnings=[f"Ignored the arrays {ignored}. {_LAYOUTS}"] if ignored else [],
    )


def _key(member: ZipInfo) -> str:
    """`X_valid.npy` is `x_val`."""
    stem = path_of(member).stem.lower()
    return stem.replace("_validation", "_val").replace("_valid", "_val")


def _check_keys(keys: set[str], names: list[str]) -> None:
    whole = "x" in keys and keys <= {"x", "y", "groups"}
    paired = all((f"x{suffix}" in keys) == (f"y{suffix}" in keys) for suffix in SUFFIXES)
    split = "x_train" in keys and paired and not keys & {"x", "groups"}
    repeated = len({name.lower() for name in names}) < len(names)
    if repeated or not (whole or split):
        raise Invalid.at("", f"The NPZ holds {', '.join(map(repr, names))}. {_LAYOUTS}")


def _unpack(archive: ZipFile, member: ZipInfo, path: Path) -> Array:
    with archive.open(member) as packed, path.open("wb") as unpacked:
        shutil.copyfileobj(packed, unpacked, 1 << 20)
    try:
        array: Array = np.lib.format.open_memmap(path, mode="r")
    except (ValueError, OverflowError, SyntaxError) as error:
        if "Python objects" in str(error):
            raise Invalid.at(
                "",
                f"{path.stem} is an object array, which only a pickle can hold, and pickles are "
                "never loaded. Save it with .astype(float), or .astype(str) for labels.",
            ) from None
        raise Invalid.at("", f"{path.stem} is truncated, or is not a NumPy array.") from None
    if array.dtype.kind == "S":
        array = np.strings.decode(array, "utf-8", "replace")
        np.save(path, array)
    return array


def _check_shapes(arrays: Mapping[str, Array]) -> None:
    for key, array in arrays.items():
        if array.ndim == 0 or array.size == 0:
            raise Invalid.at("", f"{key} is empty: its shape is {array.shape}.")
    for key, array in arrays.items():
        inputs = "x" if key == "groups" else f"x{key[1:]}"
        if len(array) != len(arrays[inputs]):
            raise Invalid.at(
                "",
                f"{inputs} has {len(arrays[inputs]):,} rows but {key} has {len(array):,}. "
                "The first axis of each must count the rows.",
            )
        train = arrays.get(f"{key[0]}_train", array)
        if array.shape[1:] != train.shape[1:]:
            raise Invalid.at(
                "",
                f"Rows of {key} have shape {array.shape[1:]}, but those of {key[0]}_train have "
                f"{train.shape[1:]}. They must match.",
            )
    if "groups" in arrays and arrays["groups"].size != len(arrays["groups"]):
        raise Invalid.at("", f"groups has shape {arrays['groups'].shape}; give one id per row.")


def _check_values(key: str, array: Array) -> None:
    kinds, allowed = ("biuf", "numbers") if key[0] == "x" else ("biufU", "numbers or strings")
    if array.dtype.kind not in kinds:
        raise Invalid.at("", f"{key} has the type {array.dtype.name}, but must hold {allowed}.")
    if array.dtype.kind != "f":
        return
    for start, block in _blocks(array):
        infinite = np.abs(block) > np.finfo(np.float32).max
        if infinite.any():
            first, *rest = np.argwhere(infinite)[0].tolist()
            raise Invalid.at(
                "",
                f"{key}{[start + first, *rest]} is {block[first, *rest]}. Values must be finite "
                "and fit in float32; use NaN for a missing one.",
            )


def _blocks(array: Array) -> Iterator[tuple[int, Array]]:
    step = max(1, _BLOCK_VALUES // prod(array.shape[1:]))
    for start in range(0, len(array), step):
        yield start, array[start : start + step]


def _preview(x: Array, y: Array | None) -> list[dict[str, JsonValue]]:
    shown = {"x": x} if y is None else {"x": x, "y": y}
    return [
        {key: _shown(array[row]) for key, array in shown.items()}
        for row in range(min(len(x), PREVIEW_ROWS))
    ]


def _shown(row: Array) -> JsonValue:
    """A value, or the first few of a row's values."""
    values = row.flat[:_PREVIEW_VALUES]
    if values.dtype.kind == "f":
        # Going through text keeps a float32's 0.1 from showing as 0.10000000149.
        values = np.where(np.isnan(values), np.array(None), values.astype(str).astype(float))
    shown: list[JsonValue] = values.tolist()
    return shown if row.ndim else shown[0]
