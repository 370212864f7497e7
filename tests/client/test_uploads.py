import os
import threading

import numpy as np
import pandas as pd
import polars as pl
import pytest

from dither_client import ApiError, DitherError

TYPES = {
    "size": "number",
    "tiny": "number",
    "count": "number",
    "colour": "category",
    "day": "datetime",
    "kind": "category",
}


def as_polars(frame):
    rows = frame.astype(object).where(frame.notna(), None).to_dict("records")
    return pl.DataFrame(rows, schema_overrides={"day": pl.Datetime})


@pytest.mark.parametrize("convert", [lambda frame: frame, as_polars], ids=["pandas", "polars"])
def test_a_frame_keeps_its_types_gaps_and_digits_but_not_its_index(client, frame, convert):
    dataset = client.upload(convert(frame))
    assert {column.name: column.type for column in dataset.columns} == TYPES
    assert [column.missing for column in dataset.columns] == [1, 0, 1, 1, 1, 0]
    assert [row["tiny"] for row in dataset.preview[:5]] == frame["tiny"].head().tolist()
    assert dataset.preview[0]["day"] == frame["day"].iloc[0].date().isoformat()


def test_an_infinity_in_a_frame_is_named_and_not_taken_for_a_gap(client):
    (column,) = client.upload(pd.DataFrame({"a": [*range(30), np.inf]})).columns
    assert (column.type, column.missing, column.strays[0]["row"]) == ("number", 0, 31)


def test_repeated_column_names_are_refused_rather_than_merged(client):
    with pytest.raises(DitherError, match="more than one column named 'a'"):
        client.upload(pd.DataFrame([[1, 2]], columns=["a", "a"]))


def test_arrays_upload_with_labels_from_a_frame(client, frame):
    arrays = {"x": np.zeros((120, 4, 2)), "y": frame["kind"].to_numpy(dtype=object)}
    dataset = client.upload(arrays)
    assert (dataset.kind, dataset.rows, dataset.shape) == ("arrays", 120, [4, 2])
    assert client.upload(arrays).id == dataset.id


@pytest.mark.parametrize("odd", [None, np.nan, 3])
def test_an_array_of_mixed_objects_is_refused(client, odd):
    with pytest.raises(DitherError, match="'y' must hold only numbers, or only text"):
        client.upload({"x": np.zeros((2, 1)), "y": np.array(["a", odd], dtype=object)})


def test_a_path_uploads_with_options(client, tmp_path):
    path = tmp_path / "années & co.txt"
    path.write_text("a|b\n1|2\n3|4\n")
    dataset = client.upload(path, delimiter="|", header=False)
    assert (dataset.name, dataset.rows, len(dataset.columns)) == (path.name, 3, 2)
    assert dataset.id in [each.id for each in client.datasets()]
    client.delete_dataset(dataset)
    with pytest.raises(ApiError) as caught:
        client.dataset(dataset)
    assert caught.value.status == 404


def test_a_pipe_uploads_whole(client, tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    threading.Thread(target=pipe.write_text, args=("a,b\n" + "1,2\n" * 50_000,)).start()
    assert client.upload(pipe).rows == 50_000


def test_what_is_not_data_is_named(client, tmp_path):
    with pytest.raises(FileNotFoundError):
        client.upload(tmp_path / "absent.csv")
    with pytest.raises(TypeError, match="not ndarray"):
        client.upload(np.zeros(3))
