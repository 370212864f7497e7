import csv
import io

import pytest

from models.spreadsheet import to_csv


def read(columns):
    return list(csv.reader(io.StringIO(to_csv(columns), newline="")))


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "\rx", "  =1"])
def test_a_formula_stays_text_in_cells_and_headers(text):
    assert read({text: [text]}) == [[f"'{text}"], [f"'{text}"]]


@pytest.mark.parametrize("cell", [-1.5, 3, "-1", "+2.5e-3", "a=b", 'a,"b"\nc', "a\r=1"])
def test_everything_else_is_unchanged(cell):
    assert read({"a": [cell]}) == [["a"], [str(cell)]]
