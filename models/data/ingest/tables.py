"""Storing a table."""

from pathlib import Path

import polars as pl

from models.data.dataset import TABLE, value_field
from models.data.info import PREVIEW_ROWS, Column, DatasetInfo


def store_frame(frame: pl.DataFrame, folder: Path) -> DatasetInfo:
    frame.rename({n: value_field(i) for i, n in enumerate(frame.columns)}).write_parquet(
        folder / TABLE
    )
    columns = [
        Column(
            name=values.name,
            type="number",
            missing=values.null_count(),
            distinct=values.n_unique(),
            minimum=values.min(),
            maximum=values.max(),
            integer=(values == values.floor()).all(),
            monotonic=values.is_sorted() or values.is_sorted(descending=True),
        )
        for values in frame
    ]
    return DatasetInfo(
        kind="table",
        rows=frame.height,
        columns=columns,
        shape=[frame.width],
        preview=frame.head(PREVIEW_ROWS).to_dicts(),
    )
