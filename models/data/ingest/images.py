"""Reading a ZIP of pictures, with a folder for each class."""

import json
from collections import Counter
from math import prod
from pathlib import Path
from statistics import median_low
from zipfile import ZipFile, ZipInfo

import numpy as np
import polars as pl

from models.data import cells, pictures
from models.data.dataset import FILES, SUFFIXES
from models.data.info import PREVIEW_ROWS, ArrayInfo, DatasetInfo
from models.data.ingest.archives import check_unpacked, path_of
from models.limits import Limits

_EXTENSIONS = {".png", ".jpg", ".jpeg", ".jfif", ".gif", ".bmp", ".tif", ".tiff", ".webp"}
_EXTENSIONS |= {".pgm", ".ppm"}
_SPLITS = {"train": "_train", "training": "_train", "test": "_test", "testing": "_test"}
_SPLITS |= dict.fromkeys(("val", "valid", "validation"), "_val")
_LONGEST_SIDE = 64


def is_picture(member: ZipInfo) -> bool:
    return path_of(member).suffix.lower() in _EXTENSIONS


def read_images(
    archive: ZipFile, members: list[ZipInfo], size: list[int] | None, folder: Path, limits: Limits
) -> DatasetInfo:
    """`size` is a height and a width, and perhaps channels."""
    places = _places([member for member in members if is_picture(member)])
    labels = _labels(places)
    classes = sorted(set(labels.values()))
    shape, warnings = _shape(archive, list(places), size)
    check_unpacked(len(places) * prod(shape), limits)
    arrays, files = {}, []
    for suffix in SUFFIXES:
        chosen = [member for member, place in places.items() if place[0] == suffix]
        if not chosen:
            continue
        files += [member.filename for member in chosen]
        arrays[f"x{suffix}"] = _write(archive, chosen, shape, folder / f"x{suffix}.npy")
        if classes:
            y = np.searchsorted(classes, [labels[member] for member in chosen])
            np.save(folder / f"y{suffix}.npy", y)
            arrays[f"y{suffix}"] = ArrayInfo(shape=[len(y)], dtype=y.dtype.name)
    (folder / FILES).write_text(json.dumps(files), encoding="utf-8")
    if ignored := [repr(member.filename) for member in members if member not in places]:
        warnings.append(
            f"Ignored {len(ignored):,} files that are not pictures in a class's folder, "
            f"such as {', '.join(ignored[:3])}."
        )
    shown = list(places)[:: max(1, len(places) // PREVIEW_ROWS)][:PREVIEW_ROWS]
    return DatasetInfo(
        kind="images",
        rows=len(places),
        shape=shape,
        arrays=arrays,
        classes=classes or None,
        pixel_max=255,
        preview=[{"file": member.filename, "class": labels.get(member)} for member in shown],
        warnings=warnings,
    )


def _places(members: list[ZipInfo]) -> dict[ZipInfo, tuple[str, str | None]]:
    """Each picture's split, as the suffix of its arrays, and its class's folder."""
    paths = {member: path_of(member).parts[:-1] for member in members}
    while True:
        tops = {path[0] for path in paths.values() if path}
        if len(tops) != 1 or all(len(path) <= 1 for path in paths.values()):
            break
        paths = {member: path[1:] for member, path in paths.items() if path}
    if not tops:
        return dict.fromkeys(paths, ("", None))
    splits = {_SPLITS.get(top.lower()) for top in tops}
    if None in splits or "_train" not in splits or all(len(path) < 2 for path in paths.values()):
        return {member: ("", path[0]) for member, path in paths.items() if path}
    return {
        member: (_SPLITS[path[0].lower()], path[1])
        for member, path in paths.items()
        if len(path) > 1
    }


def _labels(places: dict[ZipInfo, tuple[str, str | None]]) -> dict[ZipInfo, str]:
    """Folders whose names differ only in case or spaces are one class, as most spell it."""
    counts = Counter(name for _, name in places.values() if name)
    names = [name for name, _ in counts.most_common()]
    spellings = cells.clean_names(names)
    keys = cells.category_key(pl.Series(spellings, dtype=pl.String))
    commonest: dict[str, str] = {}
    merged = {
        name: commonest.setdefault(key, spelling)
        for name, spelling, key in zip(names, spellings, keys, strict=True)
    }
    return {member: merged[name] for member, (_, name) in places.items() if name}


def _shape(
    archive: ZipFile, members: list[ZipInfo], size: list[int] | None
) -> tuple[list[int], list[str]]:
    """The size asked for, or else the middle one, made small enough to train on quickly."""
    shapes = []
    for member in members:
        with archive.open(member) as file:
            shapes.append(pictures.measure(file, repr(member.filename)))
    heights, widths, channels = zip(*shapes, strict=True)
    if size:
        return [*size, max(channels)][:3], []
    height, width = median_low(heights), median_low(widths)
    scale = min(1, _LONGEST_SIDE / max(height, width))
    height, width = max(1, round(height * scale)), max(1, round(width * scale))
    resized = sum(shape[:2] != (height, width) for shape in shapes)
    warning = f"Resized {resized:,} pictures to {width}x{height}. The option image_size sets this."
    return [height, width, max(channels)], [warning] if resized else []


def _write(archive: ZipFile, members: list[ZipInfo], shape: list[int], path: Path) -> ArrayInfo:
    whole = (len(members), *shape)
    with path.open("wb") as file:
        header = {"descr": "|u1", "fortran_order": False, "shape": whole}
        np.lib.format.write_array_header_1_0(file, header)
        for member in members:
            file.write(pictures.pixels(archive.read(member), shape, repr(member.filename)).data)
    return ArrayInfo(shape=list(whole), dtype="uint8")
