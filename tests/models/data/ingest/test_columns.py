import pytest

from tests.models.data.ingest.files import days, values


def described(dataset):
    return dataset.info.columns[-1]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.", ".5", "+2", "1e3", "−4"], [1, 0.5, 2, 1000, -4]),
        (["1,234.5", "12,345,678", "7"], [1234.5, 12_345_678, 7]),
        (["1.234,5", "2,25", "7"], [1234.5, 2.25, 7]),
        (["1 234,5", "2,25"], [1234.5, 2.25]),
        (["$1,200", "$3.50", "($4.00)"], [1200, 3.5, -4]),
        (["EUR 5", "US$ 6"], [5, 6]),
        (["12.3%", "100 %"], [0.123, 1]),
        (["1", "?", "NA", "", "null", "-", "None", "2"], [1, *[None] * 6, 2]),
        ([f"{n}.5 kg" for n in range(30)], [n + 0.5 for n in range(30)]),
    ],
)
def test_numbers_are_read_however_they_are_dressed(read, cells, expected):
    dataset = read.column(cells)
    assert values(dataset)["x"] == expected
    assert described(dataset).missing == expected.count(None)


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-01-31", "2023-12-05"],
        ["2024/1/31", "2023/12/5"],
        ["31/01/2024", "05/12/2023"],
        ["1/31/24", "12/5/23"],
        ["31.01.2024", "05.12.2023"],
        ["31 Jan 2024", "5-Dec-23"],
        ["January 31, 2024", "Dec 5th, 2023"],
        ["Wednesday, 31 January 2024", "Tue 5 Dec 2023"],
        ["20240131", "20231205", "20200101"],
        ["2024-01-31T02:00:00+02:00", "2023-12-05 12:00 AM"],
    ],
)
def test_dates_are_read_however_they_are_written(read, cells):
    dataset = read.column(cells)
    assert described(dataset).type == "datetime"
    assert values(dataset)["x"][:2] == [days(2024, 1, 31), days(2023, 12, 5)]
    assert dataset.info.preview[0]["x"] == "2024-01-31"


def test_one_late_date_settles_the_order_of_all(read):
    dataset = read.column(["01/02/2024"] * 15_000 + ["02/13/2024"])
    assert values(dataset)["x"][0] == days(2024, 1, 2)
    assert dataset.info.notation.date_order == "mdy"


def test_dates_in_both_orders_are_refused(read):
    assert "both orders" in str(read.refusal("n,x\n1,31/01/2024\n2,01/31/2024\n"))


def test_a_spreadsheets_day_numbers_are_pointed_out(read):
    dataset = read("order date,update\n45292,45292\n45300,45300\n")
    assert values(dataset)["order date"] == [45292, 45300]
    [warning] = dataset.info.warnings
    assert "'order date'" in warning


@pytest.mark.parametrize("stray", ["twelve", "about 3", "inf", "-Infinity", "1e99", "#DIV/0!"])
def test_a_stray_is_named_and_the_column_stays_numeric(read, stray):
    dataset = read.column([1.5, 2.5, stray, 4.5])
    assert values(dataset)["x"] == [1.5, 2.5, None, 4.5]
    assert dataset.info.preview[2]["x"] == stray
    assert f"column 'x', row 3 holds {stray!r}" in dataset.info.warnings[0]


@pytest.mark.parametrize(
    "cells",
    [
        ["08123", "90210", "01001"],
        ["12345678901234567891", "12345678901234567892"],
        ["1", "2", "3+", "3+", "1", "2"],
        ["10-19", "20-29", "10-19"],
        ["1.2.10", "1.2.11"],
        ["3G", "4G", "5G"],
        ["None", "Some", "Nan"],
        ["NA", "US", "DE"],
        ["=1+1", "<b>", "'; DROP"],
    ],
)
def test_codes_and_words_stay_as_written(read, cells):
    dataset = read.column(cells)
    assert described(dataset).type == "category"
    assert values(dataset)["x"] == cells


@pytest.mark.parametrize("other", ["GOOD", " good", "good.", "\uff47\uff4f\uff4f\uff44"])
def test_a_label_takes_its_commonest_spelling(read, other):
    assert values(read.column(["good", "bad", other, "good"]))["x"] == [
        "good",
        "bad",
        *["good"] * 2,
    ]


def test_a_numbered_label_is_one_label_however_it_is_padded(read):
    dataset = read.column(["1", "1", "01", "1.0", "2", "2", "02"])
    assert values(dataset)["x"] == list("1111222")
    assert "'01' as '1'" in dataset.info.warnings[0]


def test_many_codes_keep_their_padding(read):
    cells = [code for n in range(10, 30) for code in (f"0{n}", f"00{n}")] * 3
    assert values(read.column(cells))["x"] == cells


def test_the_option_missing_names_the_marks(read):
    dataset = read("a,b\n1,NA\n-999,unknown\n-999.0,yes\n", missing="-999, unknown")
    assert values(dataset) == {"a": [1, None, None], "b": ["NA", None, "yes"]}


def test_the_reply_describes_each_column(read):
    notes = [f"note {n}" for n in range(30)]
    info = read("n,note,empty\n" + "".join(f"{n},{t},\n" for n, t in enumerate(notes))).info
    number, text = info.columns
    assert (number.minimum, number.maximum, number.distinct) == (0, 29, 30)
    assert (text.type, text.missing) == ("text", 0)
    assert info.empty_columns == ["empty"]
    assert info.preview == [{"n": n, "note": notes[n]} for n in range(10)]
