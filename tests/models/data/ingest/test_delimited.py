import csv
import gzip
import io
import random

import pytest

from tests.models.data.ingest.files import archive, days, values

CLEAN = """\
city,day,height,count
Zürich,2024-01-31,1.5,3
Besançon,2024-02-01,-20.25,1200
Zürich,2024-03-02,,7
Málaga,2024-12-25,1234.5,0
"""
EXPECTED = {
    "city": ["Zürich", "Besançon", "Zürich", "Málaga"],
    "day": [days(2024, 1, 31), days(2024, 2, 1), days(2024, 3, 2), days(2024, 12, 25)],
    "height": [1.5, -20.25, None, 1234.5],
    "count": [3, 1200, 7, 0],
}
HEADER, BODY = CLEAN.split("\n", 1)
SAVED = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "cr cr lf, and empty columns": CLEAN.replace("\n", ",,\r\r\n"),
    "no final newline": CLEAN.strip(),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "a sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "aligned": CLEAN.replace(",,", ",?,").replace(",", "    "),
    "stray spaces": CLEAN.replace(",", " , ").replace("\n", " \n"),
    "all quoted": "".join(f'"{line}"\n' for line in CLEAN.replace(",", '","').splitlines()),
    "a title": "Survey of heights\nMade on: 2025-01-01\n\n" + CLEAN,
    "a padded title": "Survey,,,\n,,,\n" + CLEAN,
    "comments": "# made by hand, twice\n" + CLEAN.replace("\nMálaga", "\n# checked\nMálaga"),
    "units": f"{HEADER}\n,,cm,pieces\n{BODY}",
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n"),
    "an empty first column": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "a repeated header": CLEAN.replace("Málaga", f"{HEADER}\nMálaga"),
    "a total and a note": CLEAN + "Total,,1215.75,1210\nSource: our own survey\n",
    "NA": CLEAN.replace(",,", ",NA,"),
    "a byte-order mark": CLEAN.encode("utf-8-sig"),
    "windows": CLEAN.encode("cp1252"),
    "utf-16 with no mark": CLEAN.encode("utf-16-le"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "decomposed accents": CLEAN.replace("ü", "u\u0308", 1),
    "gzip": gzip.compress(CLEAN.encode()),
    "zip": archive({"data/table.csv": CLEAN, "README": "", "__MACOSX/data/._table.csv": "x"}),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_table_reads_the_same_however_it_is_saved(read, how):
    assert values(read(SAVED[how])) == EXPECTED


@pytest.mark.parametrize("how", ["a title", "units", "a total and a note", "windows"])
def test_what_was_skipped_or_guessed_is_said(read, how):
    assert read(SAVED[how]).info.warnings
    assert not read(CLEAN).info.warnings


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "cell", ["a, b", 'said "hi"', "two\nlines", "two\r\nlines", '{"a": [1, 2]}']
)
def test_a_quoted_cell_keeps_its_text(read, cell, ending):
    file = io.StringIO()
    csv.writer(file, lineterminator=ending).writerows([["n", "text"], [1, cell], [2, "plain"]])
    assert values(read(file.getvalue())) == {"n": [1, 2], "text": [cell, "plain"]}


def test_a_file_of_many_blocks_loses_no_row(read):
    notes = ["plain", "a, b", 'a "b"', "two\nlines", "x" * 300]
    cells = random.Random(0).choices(notes, k=130_000)
    file = io.StringIO()
    csv.writer(file).writerows([("n", "note"), *enumerate(cells)])
    assert values(read(file.getvalue())) == {"n": list(range(len(cells))), "note": cells}


def test_a_table_that_is_kept_on_disk_reads_the_same(read, monkeypatch):
    monkeypatch.setattr("models.data.ingest.grid._CELLS_IN_MEMORY", 5)
    assert values(read(CLEAN)) == EXPECTED


def test_an_accent_far_into_a_windows_file_is_read(read):
    content = "n,city\n" + "1,Paris\n" * 20_000 + "2,Málaga\n"
    assert values(read(content.encode("cp1252")))["city"][-1] == "Málaga"


def test_without_a_header_columns_are_numbered(read):
    dataset = read(BODY)
    assert dataset.info.header is False
    assert values(dataset) == {f"column_{n}": v for n, v in enumerate(EXPECTED.values(), 1)}


def test_words_that_recur_are_data_and_not_a_header(read):
    assert read("p,x,s\ne,x,s\ne,b,y\np,x,y\n").info.rows == 4
    assert read("kind,cap,skin\ne,x,s\ne,b,y\np,x,y\n").info.rows == 3


def test_aligned_numbers_before_a_tab_and_a_quoted_name(read):
    content = '18.0   8   130.0   3504.\t"red car"\n9.5    4   ?       980.\t"a blue van"\n' * 2
    found = values(read(content))
    assert [column[:2] for column in found.values()] == [
        [18, 9.5],
        [8, 4],
        [130, None],
        [3504, 980],
        ["red car", "a blue van"],
    ]


@pytest.mark.parametrize("header", ['"","a","b"', '"a","b"'])
def test_row_names_without_a_name_get_a_column(read, header):
    found = values(read(f'{header}\n"1",5,x\n"2",6,y\n"3",9,x\n'))
    assert found == {"column_1": [1, 2, 3], "a": [5, 6, 9], "b": ["x", "y", "x"]}


@pytest.mark.parametrize("header", ["0,1,2", "2021,2022,2023"])
def test_numbers_can_name_columns(read, header):
    dataset = read(f"{header}\n5.5,1.5,3.5\n2.5,0.5,1.5\n7.5,9.5,0.5\n")
    assert list(values(dataset)) == header.split(",")


def test_repeated_and_odd_names_are_kept_apart(read):
    found = values(read('a,a,a_2,*,^a$,"two\nlines",\n1,2,3,4,5,6,7\n'))
    names = ["a", "a_3", "a_2", "*", "^a$", "two lines", "column_7"]
    assert found == {name: [n] for n, name in enumerate(names, 1)}


@pytest.mark.parametrize(
    "content",
    [
        "n,colour\n1,#ff0000\n2,#00ff00\n,#0000ff\n",
        "colour,n\n#ff0000,1\n#00ff00,2\n#0000ff,\n",
        "colour,n\nred,1\ntan,2\nyellow,\n",
        "red,,\nred,1,2\ntan,3,4\n",
    ],
)
def test_a_first_or_last_row_with_one_cell_is_still_data(read, content):
    assert read(content).info.rows == 3


def test_short_rows_are_padded_and_counted(read):
    dataset = read("a,b,c\n1,2,3\n4,5\n6,7,8\n")
    assert values(dataset)["c"] == [3, None, 8]
    assert "line 3" in dataset.info.warnings[0]


@pytest.mark.parametrize(
    ("content", "option", "setting", "expected"),
    [
        ("a,b;c\nd,e;f\n", "delimiter", "semicolon", {"a,b": ["d,e"], "c": ["f"]}),
        ("x\n14,41\n2,5\n", "delimiter", ";", {"x": [14.41, 2.5]}),
        (
            "p,a,\nq,b,1\nr,c,2\n",
            "header",
            False,
            {"column_1": list("pqr"), "column_2": list("abc"), "column_3": [None, 1, 2]},
        ),
        ("a,7\n1,2\n3,4\n", "header", True, {"a": [1, 3], "7": [2, 4]}),
        ("a;b\nx;1.234\ny;5\n", "decimal", ",", {"a": ["x", "y"], "b": [1234, 5]}),
        ("a;b\nx;1,234\ny;5\n", "decimal", ",", {"a": ["x", "y"], "b": [1.234, 5]}),
        ("a,b\n1,01/02/2024\n", "date_order", "mdy", {"a": [1], "b": [days(2024, 1, 2)]}),
        ("a,b\n1,、あ\n".encode("shift_jis"), "encoding", "shift_jis", {"a": [1], "b": ["、あ"]}),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(
    read, content, option, setting, expected
):
    [problem] = read.refusal(content).problems
    assert problem.pointer == f"/{option}"
    assert option in problem.detail
    assert values(read(content, **{option: setting})) == expected


def test_skip_rows_says_where_the_table_starts(read):
    assert values(read("x,y\n8,9\na,b\n1,2\n", skip_rows=2)) == {"a": [1], "b": [2]}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("\n \n", "no table"),
        ("a,b\n", "no data rows"),
        ("a,b,c\n1,2,3\n4,5,6\n7,8", "Line 4 has 2 cells"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "Line 3 has 3 cells"),
        ('a,b\n1,x\n2,"y\n3,z\n', "quote that opens on line 3"),
        ('a,b\n1,x\n2,"y\n3,z\n4,"w"\n', "quote that opens on line 3"),
    ],
)
def test_a_broken_table_is_refused_with_its_cause(read, content, cause):
    assert cause in str(read.refusal(content))


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1251", "Москва Казань"),
        ("koi8-r", "Москва Казань"),
        ("cp1253", "Αθήνα Πάτρα"),
        ("cp1255", "חיפה ירושלים"),
        ("cp1256", "القاهرة دبي"),
        ("shift_jis", "東京 大阪 名古屋"),
        ("gbk", "北京 上海 广州"),
        ("euc-kr", "서울 부산 대구"),
    ],
)
def test_another_script_is_read_with_the_option_encoding(read, encoding, words):
    cities = words.split() * 6
    content = "city,note\n" + "".join(f"{city},the customer was happy\n" for city in cities)
    assert values(read(content.encode(encoding), encoding=encoding))["city"] == cities


@pytest.mark.parametrize("word", ["°C", "µg", "m²", "Ø", "à", "Tromsø", "crème", "a\u2013b"])
def test_a_lone_western_sign_is_read_as_windows_1252(read, word):
    content = "label,n\n" + "".join(f"{word},{n}\n" for n in range(300))
    assert values(read(content.encode("cp1252")))["label"] == [word] * 300


def test_years_name_columns_of_numbers_that_grow(read):
    content = "country,2020,2021\nPeru,33,34\nChad,16,17\nFiji,1,2\n"
    assert values(read(content))["2021"] == [34, 17, 2]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("31 Jan 2024\n1 Feb 2024\n", [days(2024, 1, 31), days(2024, 2, 1)]),
        ("net weight\n" + "".join(f"{n} kg\n" for n in range(30)), list(range(30))),
    ],
)
def test_one_column_of_dates_or_measures_is_not_split_at_its_spaces(read, content, expected):
    [problem] = read.refusal(content).problems
    assert problem.pointer == "/delimiter"
    assert list(values(read(content, delimiter=";")).values()) == [expected]
