import gzip
import io
import pickle
from datetime import date

import numpy as np
import polars as pl
import pytest
from PIL import Image

from models.errors import TooLarge
from models.limits import Limits
from tests.models.data.ingest.files import archive, days, npz, picture, values, workbook

ROWS = [
    ["city", "day", "height", "count", "member"],
    ["Zürich", date(2024, 2, 1), 1.234, 3, True],
    ["Paris", date(2024, 3, 2), None, 1200, False],
    ["Paris", date(2024, 1, 5), 1.5e-12, 7, True],
]
EXPECTED = {
    "city": ["Zürich", "Paris", "Paris"],
    "day": [days(2024, 2, 1), days(2024, 3, 2), days(2024, 1, 5)],
    "height": [1.234, None, 1.5e-12],
    "count": [3, 1200, 7],
    "member": ["true", "false", "true"],
}
FRAME = pl.DataFrame(ROWS[1:], ROWS[0], orient="row")


def parquet(frame):
    file = io.BytesIO()
    frame.write_parquet(file)
    return file.getvalue()


FILES = {
    "a.xlsx": workbook({"Data": ROWS}),
    "formatted.xlsx": workbook({"表1": [], "表2": ROWS, "表3": []}, formatted_rows=50),
    "titled.xlsx": workbook({"About": [["Notes"]], "Data": [["Survey"], [], *ROWS]}, corner=(2, 1)),
    "a.parquet": parquet(FRAME),
    "narrow.parquet": parquet(
        FRAME.cast({"height": pl.Float32, "city": pl.Categorical, "day": pl.Datetime("ns")})
    ),
    "a.jsonl": FRAME.write_ndjson().encode(),
    "commented.jsonl": f"// made by hand\n{FRAME.write_ndjson()}".encode(),
    "a.json": FRAME.write_json().encode(),
    "a.jsonl.gz": gzip.compress(FRAME.write_ndjson().encode()),
    "a.csv.gz": gzip.compress(FRAME.write_csv().encode()),
}
ARRAYS = npz(x=np.zeros((4, 2)), y=np.arange(4))
PICTURE = picture(Image.effect_noise((32, 32), 50))


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_table_with_or_without_its_name(read, name):
    assert values(read(FILES[name], name)) == values(read(FILES[name])) == EXPECTED


def test_two_sheets_of_data_need_the_option_sheet(read):
    book = workbook({"2023": [["a", "b"], [1, 2], [3, 4]], "Now": ROWS})
    assert "option sheet" in str(read.refusal(book))
    assert values(read(book, sheet="Now")) == values(read(book, sheet="2")) == EXPECTED
    assert "Did you mean 'Now'" in str(read.refusal(book, sheet="now"))


def test_numbers_stored_as_numbers_survive_text_with_decimal_commas(read):
    frame = pl.DataFrame({"a": [1.234, 2.125], "b": ["1,5", "2,25"], "c": ["1.234", "7"]})
    expected = {"a": [1.234, 2.125], "b": [1.5, 2.25], "c": [1234, 7]}
    book = workbook({"Data": [frame.columns, *frame.rows()]})
    for content in (book, parquet(frame), frame.write_ndjson()):
        assert values(read(content)) == values(read(content, decimal=",", missing="x")) == expected


def test_json_rows_may_differ_in_their_keys(read):
    dataset = read('{"a": 1, "b": "x"}\n\n{"c": [1], "a": 2.5}\n')
    assert values(dataset) == {"a": [1, 2.5], "b": ["x", None], "c": [None, "[1]"]}
    assert "'c' holds lists" in dataset.info.warnings[0]


def test_nested_parquet_columns_are_dropped_and_named(read):
    dataset = read(parquet(FRAME.with_columns(tags=pl.Series([[1], [2], []]))))
    assert values(dataset) == EXPECTED
    assert "'tags'" in dataset.info.warnings[0]


def test_arrays_are_stored_as_they_are(read):
    x, y = np.arange(24, dtype=np.uint8).reshape(4, 2, 3), np.array(list("abab"))
    dataset = read(npz(X_train=x[:3], y_train=y[:3], x_valid=x[3:], y_valid=y[3:], more=x))
    assert (dataset.info.rows, dataset.info.shape) == (4, [2, 3])
    assert dataset.arrays()["x_val"].tolist() == x[3:].tolist()
    assert dataset.arrays()["y_train"].tolist() == list("aba")
    assert "'more'" in dataset.info.warnings[0]


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"x": np.array([{}, []], object), "y": [0, 1]}, "object array"),
        ({"a": [1], "b": [1]}, "holds 'a', 'b'"),
        ({"x": [[1], [2]], "y": [0]}, "x has 2 rows but y has 1"),
        ({"x": [[1, 2], [3, np.inf]], "y": [0, 1]}, "x[1, 1] is inf"),
        ({"x": ["a", "b"], "y": [0, 1]}, "must hold numbers"),
        ({"x": np.zeros((0, 2)), "y": []}, "is empty"),
        ({"x_train": [[1]], "y_train": [0], "x_test": [[1, 2]], "y_test": [0]}, "must match"),
    ],
)
def test_unusable_arrays_are_refused(read, arrays, cause):
    assert cause in str(read.refusal(npz(**arrays)))


@pytest.mark.parametrize("share", [0.1, 0.5, 0.97])
@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.jsonl", "a.csv.gz", "a.npz", "a.zip"])
def test_a_truncated_file_is_refused(read, name, share):
    content = (FILES | {"a.npz": ARRAYS, "a.zip": archive({"a/1.png": PICTURE})})[name]
    assert "truncated" in str(read.refusal(content[: int(len(content) * share)], name))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", FILES["a.xlsx"], "looks like a workbook"),
        ("a.xlsx", b"a,b\n1,2\n", "looks like text"),
        ("a.npz", FILES["a.parquet"], "looks like Parquet"),
        ("a.csv", ARRAYS, "looks like an NPZ"),
        ("a.csv", PICTURE, "a single picture"),
        ("a.csv", b"<!DOCTYPE html><p>Sign in</p>", "a web page"),
        ("a.npz", pickle.dumps([1]), "a pickle"),
        ("a.csv", np.random.default_rng(0).bytes(2000), "not text"),
        ("a.zip", archive({"a.csv": "a\n1\n", "b.csv": "b\n1\n"}), "not pictures or one table"),
        ("a.gz", gzip.compress(FILES["a.csv.gz"]), "archive inside an archive"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mislabelled_file_is_told_what_it_is(read, name, content, cause):
    assert cause in str(read.refusal(content, name))


@pytest.mark.parametrize("name", ["../a/1.png", "a/../../1.png", "..\\a\\1.png", "/a/1.png"])
def test_a_name_that_leaves_the_archive_is_refused(read, name):
    assert "leads outside" in str(read.refusal(archive({"b/1.png": PICTURE, name: PICTURE})))


LARGE = {
    "gzip": gzip.compress(b"a,b\n" + b"1,2\n" * 50_000),
    "zip": archive({"a.csv": "a,b\n" + "1,2\n" * 50_000}),
    "npz": npz(x=np.zeros((50_000, 2)), y=np.zeros(50_000)),
    "parquet": parquet(pl.DataFrame({"a": [0] * 50_000})),
    "pictures": archive({f"a/{n}.png": picture(Image.new("RGB", (64, 64))) for n in range(10)}),
}


@pytest.mark.parametrize("kind", LARGE)
def test_unpacking_stops_at_the_limit(read, kind):
    error = read.refusal(LARGE[kind], limits=Limits(max_unpacked_bytes=100_000))
    assert isinstance(error, TooLarge)
    assert "DITHER_MAX_UNPACKED_BYTES" in str(error)


@pytest.mark.parametrize(
    ("name", "option"),
    [("a.csv.gz", {"sheet": "1"}), ("a.xlsx", {"delimiter": ";"}), ("a.jsonl", {"header": True})],
)
def test_an_option_is_never_ignored(read, name, option):
    assert "does not apply" in str(read.refusal(FILES[name], name, **option))
