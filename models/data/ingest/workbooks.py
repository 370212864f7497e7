"""Reading a sheet of a workbook."""

from pathlib import Path

import fastexcel
import polars as pl

from models.data.ingest.body import keep_data_rows
from models.data.ingest.grid import Grid, Table, fields
from models.data.ingest.layout import HEAD_ROWS, find_layout
from models.data.ingest.options import UploadOptions
from models.errors import Invalid, suggest


def read_workbook(source: Path, options: UploadOptions, grid: Grid) -> Table:
    # Given a path, the reader would go by its extension.
    book = fastexcel.read_excel(source.read_bytes())
    name, text, warnings = _choose_sheet(book, options.sheet)
    sheet = _with_exact_numbers(text, book, name).slice(options.skip_rows or 0)
    head = sheet.head(HEAD_ROWS).fill_null("").rows()
    layout = find_layout(head, header=options.header, titles=options.skip_rows is None)
    warnings += layout.warnings + keep_data_rows([sheet.slice(layout.start)], layout.names, grid)
    names = layout.names or [""] * sheet.width
    typed = _typed_columns(text, book, name, (options.skip_rows or 0) + layout.start)
    return Table(grid, names, header=layout.names is not None, typed=typed, warnings=warnings)


def _choose_sheet(
    book: fastexcel.ExcelReader, wanted: str | None
) -> tuple[str, pl.DataFrame, list[str]]:
    """The sheet asked for, or else the only one that holds more than notes."""
    if wanted is not None:
        numbered = {str(number): name for number, name in enumerate(book.sheet_names, 1)}
        name = wanted if wanted in book.sheet_names else numbered.get(wanted)
        if name is None:
            raise Invalid.at(
                "/sheet", f"There is no sheet {wanted!r}. {suggest(wanted, book.sheet_names)}"
            )
        return name, _load(book, name).to_polars(), []
    loaded = {name: _load(book, name) for name in book.sheet_names}
    sheets = {
        name: s.to_polars() for name, s in loaded.items() if s.visible == "visible" and s.width
    }
    if not sheets:
        raise Invalid.at("/sheet", "Every visible sheet of the workbook is empty.")
    sizes = {name: sum(column.count() for column in sheet) for name, sheet in sheets.items()}
    tables = [name for name, sheet in sheets.items() if min(sheet.shape) > 1] or list(sheets)
    name = max(tables, key=sizes.__getitem__)
    rivals = [other for other in tables if sizes[other] > sizes[name] / 4]
    if len(rivals) > 1:
        raise Invalid.at(
            "/sheet",
            f"The sheets {', '.join(map(repr, rivals))} each hold a table. "
            "Upload with the option sheet to pick one.",
        )
    others = ", ".join(repr(other) for other in sheets if other != name)
    warning = f"Read the sheet {name!r}, and not {others}. The option sheet picks another."
    return name, sheets[name], [warning] if others else []


def _load(
    book: fastexcel.ExcelReader, name: str, dtype: fastexcel.DType = "string"
) -> fastexcel.ExcelSheet:
    return book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype)


def _with_exact_numbers(text: pl.DataFrame, book: fastexcel.ExcelReader, name: str) -> pl.DataFrame:
    """Read as text, a number is cut to nine decimals, so numbers are read again as such."""
    columns = []
    for written, number in zip(text, _load(book, name, "float").to_polars(), strict=True):
        rounded = (written.cast(pl.Float64, strict=False) != number).fill_null(False)
        columns.append(number.cast(pl.String).zip_with(rounded, written))
    return pl.DataFrame(dict(zip(fields(text.width), columns, strict=True)))


def _typed_columns(
    text: pl.DataFrame, book: fastexcel.ExcelReader, name: str, start: int
) -> set[int]:
    """Columns with no digits in their text cells. Read as a boolean, a text cell is null."""
    flags = _load(book, name, "boolean").to_polars()
    return {
        position
        for position, (written, flag) in enumerate(zip(text[start:], flags[start:], strict=True))
        if not written.filter(flag.is_null()).str.contains(r"\d").any()
    }
