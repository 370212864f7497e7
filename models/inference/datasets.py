"""A dataset other than the training one, as a model's inputs and targets."""

import re
from collections.abc import Iterator, Sequence
from math import prod

import numpy as np

from models.data import pictures
from models.data.dataset import Dataset
from models.data.info import DatasetInfo
from models.data.inputs import Codes, table_inputs
from models.data.interface import Floats, Interface
from models.data.prepare.reading import each_block, parts
from models.data.prepare.targets import Targets, read_targets
from models.errors import Invalid, Problem, suggest
from models.inference.names import match_names
from models.wording import counted, listed

_MOST_PROBLEMS = 20


def inputs(dataset: Dataset, interface: Interface) -> Iterator[tuple[Floats, Codes]]:
    """The dataset's rows in order, a block at a time."""
    info = dataset.info
    if info.kind == "table" and interface.kind == "table":
        yield table_inputs(dataset, interface, _sources(info, interface, interface.features))
        return
    for numbers in _blocks(dataset, interface):
        shaped = numbers.astype(np.float32).reshape(len(numbers), *interface.shape)
        yield shaped, np.empty((len(numbers), 0), np.int32)


def targets(dataset: Dataset, interface: Interface) -> Targets:
    info = dataset.info
    if info.kind == "table":
        sources = _sources(info, interface, interface.targets)
        types = {column.name: column.type for column in info.columns}
        for name in sources.values():
            if name not in types or (interface.task == "regression" and types[name] != "number"):
                wanted = "labels" if interface.classes else "numbers"
                raise Invalid.at("", f"The target column {name!r} does not hold {wanted}.")
        names = [sources[name] for name in interface.targets]
        return read_targets(dataset, interface.model_copy(update={"targets": names}))
    y = next((array for key, array in info.arrays.items() if key.startswith("y")), None)
    if y is None:
        raise Invalid.at("", "The dataset has no targets: an NPZ needs y, and a ZIP class folders.")
    width = prod(y.shape[1:])
    numeric = not info.classes and not y.dtype.startswith("str")
    if not (
        width in (1, interface.outputs)
        if interface.classes
        else numeric and width == interface.outputs
    ):
        raise Invalid.at(
            "",
            f"The dataset's y holds {y.dtype} of shape {y.shape}, which does not fit a model for "
            f"{interface.task} with {counted(interface.outputs, 'output')}.",
        )
    return read_targets(dataset, interface)


def header_is_first_row(info: DatasetInfo, interface: Interface) -> bool:
    """Whether the model's column names were taken for data, as names such as 2024 can be."""
    if info.header is not False or not interface.features:
        return False
    first = [str(cell).removesuffix(".0") for cell in info.preview[0].values()]
    return set(interface.features) <= set(first)


def _sources(info: DatasetInfo, interface: Interface, wanted: Sequence[str]) -> dict[str, str]:
    """The table's name for each of the model's `wanted` columns."""
    given = [column.name for column in info.columns] + info.empty_columns
    if header_is_first_row(info, interface):
        raise Invalid.at("", "The first row names the columns. Upload the file with header=true.")
    if info.header:
        found = match_names(wanted, given)
    else:
        found = {k: v for k, v in _by_position(given, interface).items() if k in wanted}
    if absent := [name for name in wanted if name not in found]:
        raise Invalid(
            *(
                Problem(
                    pointer="", detail=f"The column {name!r} is missing. {suggest(name, given)}"
                )
                for name in absent[:_MOST_PROBLEMS]
            )
        )
    return found


def _by_position(given: list[str], interface: Interface) -> dict[str, str]:
    """Without a header, a file has the training file's columns, less perhaps the unused ones."""
    ordered = sorted(given, key=lambda name: int(name.removeprefix("column_")))
    unlabelled = [name for name in interface.columns if name not in interface.targets]
    whole = _with_dropped(interface.columns)
    layouts = [whole, [name for name in whole if name not in interface.targets]]
    for names in (*layouts, interface.columns, unlabelled, interface.features):
        if len(names) == len(ordered):
            return dict(zip(names, ordered, strict=True))
    if set(interface.columns) <= set(given):
        return {name: name for name in interface.columns}
    raise Invalid.at(
        "",
        f"The file has no header and {counted(len(given), 'column')}. Add a header, or give these "
        f"{len(unlabelled)} in order: {listed(unlabelled, 30)}.",
    )


def _with_dropped(columns: list[str]) -> list[str]:
    """Numbered columns, with those between them that were dropped as empty."""
    if not all(re.fullmatch(r"column_\d{1,5}", name) for name in columns):
        return columns
    last = int(columns[-1].removeprefix("column_"))
    whole = [f"column_{number}" for number in range(1, last + 1)]
    return whole if set(columns) <= set(whole) else columns


def _blocks(dataset: Dataset, interface: Interface) -> Iterator[np.ndarray]:
    info = dataset.info
    if info.kind == "images" and interface.kind == "images":
        yield from _pictures(dataset, interface)
        return
    flat_table = info.kind == "table" and all(column.type == "number" for column in info.columns)
    axes = [length for length in info.shape if length != 1]
    fits = axes in ([length for length in interface.shape if length != 1], [prod(interface.shape)])
    if not fits or interface.categories or info.empty_columns or (info.columns and not flat_table):
        takes = listed(interface.features) or f"rows of numbers of shape {interface.shape}"
        raise Invalid.at(
            "", f"The model takes {takes}, but this is {info.kind} data of shape {info.shape}."
        )
    if flat_table:
        yield dataset.table([column.name for column in info.columns]).to_numpy()
        return
    places = [interface.features.index(column.name) for column in interface.numbers]
    for x in parts(dataset, "x"):
        yield from (block[:, places] if places else block for block in each_block(x))


def _pictures(dataset: Dataset, interface: Interface) -> Iterator[np.ndarray]:
    info = dataset.info
    height, width, _ = interface.shape
    if info.shape[0] < height or info.shape[1] < width:
        raise Invalid.at(
            "",
            f"The pictures are stored at {info.shape[1]}x{info.shape[0]}, smaller than the model "
            f"takes. Upload them with image_size={width}x{height}.",
        )
    scale = (interface.pixel_max or 1) / (info.pixel_max or 1)
    for x in parts(dataset, "x"):
        for block in each_block(x):
            if info.shape != interface.shape:
                stored = block.reshape(-1, *info.shape)
                block = np.stack([pictures.resized(picture, interface.shape) for picture in stored])
            yield block * np.float32(scale)
