"""A table's columns as a model's inputs, for training and for prediction."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from numpy.typing import NDArray

from models.data import cells
from models.data.dataset import Dataset
from models.data.interface import Floats, Interface, NumberInput
from models.data.notation import Notation
from models.data.prepare.reading import each_column
from models.data.vocabulary import Vocabulary
from models.errors import Invalid
from models.wording import shortened

Codes = NDArray[np.int32]


def table_inputs(
    dataset: Dataset, interface: Interface, sources: Mapping[str, str] | None = None
) -> tuple[Floats, Codes]:
    """Numbers [rows, numbers] with NaN for a gap or a stray, and codes [rows, categories].

    `sources` gives the dataset's name for each input, where the model was trained on another file.
    """
    info = dataset.info
    sources = sources or {name: name for name in interface.features}
    found = {column.name: column for column in info.columns}
    numbers = np.empty((info.rows, len(interface.numbers)), np.float32)
    alike = {}
    for index, column in enumerate(interface.numbers):
        given = found.get(name := sources[column.name])
        if given is None or given.type != column.type:
            numbers[:, index] = _retyped(dataset, name, column, interface.notation).to_numpy()
        elif given.unit in (None, column.unit):
            alike[name] = index
        else:
            learned = f"in {column.unit}" if column.unit else "with no unit"
            raise Invalid.at(
                "", f"Column {name!r} is in {given.unit}, but the model learned it {learned}."
            )
    for values in each_column(dataset.table, list(alike), info.rows):
        numbers[:, alike[values.name]] = values.to_numpy()
    codes = np.empty((info.rows, len(interface.categories)), np.int32)
    for index, category in enumerate(interface.categories):
        codes[:, index] = _codes(dataset, sources[category.name], Vocabulary(category.vocabulary))
    return numbers, codes


def read_cells(text: pl.Series, column: NumberInput, notation: Notation) -> pl.Series:
    """Clean cells as the training file wrote them, or plainly. Gaps are NaN, and the rest null."""
    if column.type == "datetime":
        values = cells.dates(text, notation.date_order)
    else:
        bare = cells.without_unit(text, column.unit)
        values = cells.numbers(bare)
        if notation.decimal == ",":
            with_commas = cells.numbers(bare, ",")
            doubtful = cells.depends_on_decimal(bare) & bare.str.contains(".", literal=True)
            values = with_commas.fill_null(values).set(doubtful, None)
    if not (values.null_count() or notation.missing):
        return values
    return values.set(cells.is_gap(text) | text.is_in(notation.missing or []), np.nan)


def _retyped(dataset: Dataset, name: str, column: NumberInput, notation: Notation) -> pl.Series:
    """A few rows can look like something else: `007` like a code, or `-` like a category."""
    written = dataset.written(name)
    values = read_cells(written, column, notation)
    unread = ~(cells.is_finite(values) | values.is_nan()).fill_null(False)
    if unread.any():
        row = unread.arg_true()[0]
        wanted = "numbers" if column.type == "number" else "dates such as 2024-01-31"
        raise Invalid.at(
            "",
            f"In column {name!r}, row {row + 1} holds {shortened(written[row])!r}, "
            f"but the model takes {wanted} there.",
        )
    return values


def _codes(dataset: Dataset, name: str, vocabulary: Vocabulary) -> Codes:
    codes = _look_up(dataset.written(name), vocabulary)
    if not codes.all() and name not in dataset.info.empty_columns:
        # Read by its file's own conventions, `1,5` is the category `1.5`.
        codes = np.where(codes, codes, _look_up(dataset.text([name]).to_series(), vocabulary))
    return codes


def _look_up(text: pl.Series, vocabulary: Vocabulary) -> Codes:
    text = text.fill_null("")
    distinct = text.unique()
    codes = vocabulary.codes(distinct.to_list())
    return text.replace_strict(distinct, codes, return_dtype=pl.Int32).to_numpy()
