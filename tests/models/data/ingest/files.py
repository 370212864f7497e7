"""Files as people save them, and a way to read them as an upload is read."""

import io
from datetime import date, datetime
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pytest
import xlsxwriter
from PIL import ExifTags, Image

from models.data.dataset import Dataset
from models.data.ingest import ingest
from models.data.ingest.options import UploadOptions
from models.errors import Invalid
from models.limits import Limits


class Reader:
    def __init__(self, tmp_path_factory):
        self._folders = tmp_path_factory

    def __call__(self, content, name="upload", **options):
        return self._ingest(content, name, self._folders.mktemp("dataset"), Limits(), options)

    def column(self, cells, delimiter=",", **options):
        """A dataset with `cells` in its column `x`."""
        lines = [f'{row}{delimiter}"{cell}"' for row, cell in enumerate(cells)]
        return self("\n".join([f"row{delimiter}x", *lines, ""]), **options)

    def refusal(self, content, name="upload", limits=None, **options):
        folder = self._folders.mktemp("refused")
        with pytest.raises(Invalid) as caught:
            self._ingest(content, name, folder, limits or Limits(), options)
        assert not list(folder.iterdir())
        assert str(folder.parent) not in str(caught.value)
        return caught.value

    def source(self, content):
        path = self._folders.mktemp("source") / "upload"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def _ingest(self, content, name, folder, limits, options):
        ingest(self.source(content), name, UploadOptions(**options), folder, limits)
        return Dataset(folder)


def values(dataset):
    """Every column's values, by name."""
    names = [column.name for column in dataset.info.columns]
    return dataset.table(names).to_dict(as_series=False)


def days(*moment):
    return (datetime(*moment) - datetime(1970, 1, 1)).total_seconds() / 86_400


def workbook(sheets, *, corner=(0, 0), formatted_rows=0):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        dated, bold = book.add_format({"num_format": "dd/mm/yy"}), book.add_format({"bold": True})
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for row in range(formatted_rows):
                sheet.write_row(row, 0, [None] * 9, bold)
            for row, cells in enumerate(rows, corner[0]):
                for column, cell in enumerate(cells, corner[1]):
                    sheet.write(row, column, cell, dated if isinstance(cell, date) else None)
    return file.getvalue()


def archive(members):
    file = io.BytesIO()
    with ZipFile(file, "w", ZIP_DEFLATED) as packed:
        for name, content in members.items():
            packed.writestr(name, content)
    return file.getvalue()


def npz(**arrays):
    file = io.BytesIO()
    np.savez_compressed(file, **arrays)
    return file.getvalue()


def picture(image, format="PNG", *, orientation=None):
    """A file of a Pillow image, or of an array of pixels."""
    image = Image.fromarray(image) if isinstance(image, np.ndarray) else image
    exif, file = Image.Exif(), io.BytesIO()
    if orientation:
        exif[ExifTags.Base.Orientation] = orientation
    image.save(file, format, exif=exif)
    return file.getvalue()
