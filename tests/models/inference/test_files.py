import json

import numpy as np
import polars as pl
import pytest
from PIL import Image

from models.errors import Invalid
from tests.models.data.ingest.files import archive, npz, picture, workbook

HEADER = "size;weight;sent;depot;city;fragile\n"
ROW = [2.125, 20.5, "2024-02-01", "08123", "Köln", True]


@pytest.mark.parametrize(
    "content",
    [
        HEADER + "2,125;20,5 kg;01/02/2024;08123;Köln;true\n",
        "2,125;20,5 kg;01/02/2024;8123;köln;TRUE\n",
        "2,125;20,5;01/02/2024;8123;Köln;1;02\n",
        "Fragile,City,Depot,Sent,Weight,Size\ntrue,Köln,8123.0,2024-02-01,20.5,2.125\n",
        workbook({"Data": [HEADER.strip().split(";"), ROW]}),
    ],
    ids=["as trained", "no header", "with its target", "commas", "workbook"],
)
def test_one_row_is_read_as_the_training_file_was(german, content):
    assert german.file(content).probabilities == german.rows(ROW).probabilities


def test_going_by_the_training_file_is_said(german):
    warnings = german.file(HEADER + "2,125;20;01/02/2024;08123;Köln;true\n").warnings
    assert ["decimal=," in warnings[0], "date_order=dmy" in warnings[1]] == [True, True]


def test_a_file_saved_another_way_is_not_guessed_at(german):
    content = HEADER.replace(";", ",") + "2.125,20.5,02/01/2024,08123,Köln,true\n"
    with pytest.raises(Invalid, match="date_order"):
        german.file(content)
    assert german.file(content, date_order="mdy").probabilities == german.rows(ROW).probabilities


def test_gaps_and_empty_columns_are_missing_values(german):
    answer = german.file(HEADER + "-999;NA;;08123;;true\n")
    assert answer.probabilities == german.rows([None, None, None, "08123", None, 1]).probabilities


def test_a_whole_file_agrees_with_its_rows(german, parcels):
    expected = german.rows(*json.loads(parcels.write_json())).probabilities
    assert german.file(parcels.write_csv()).probabilities == expected


def test_a_missing_column_or_another_unit_is_named(german, parcels):
    with pytest.raises(Invalid, match="'city' is missing"):
        german.file(parcels.drop("city").write_csv())
    with pytest.raises(Invalid, match="'weight' is in lb, but the model learned it in kg"):
        german.file(parcels.write_csv().replace(" kg", " lb"))


@pytest.mark.parametrize("labels", [("01", "02"), ("1", "2"), ("1.0", "2.0")])
def test_evaluating_matches_labels_however_they_are_spelled(german, parcels, labels):
    right = np.array(german.file(parcels.write_csv()).predictions) == parcels["zone"].to_numpy()
    other = parcels.with_columns(pl.col("zone").replace(["01", "02"], labels))
    metrics = german.evaluate(other.write_csv())
    assert metrics.accuracy == pytest.approx(right.mean())
    assert metrics.accuracy > 0.85


def test_evaluating_names_a_new_label_or_a_missing_target(german, parcels):
    with pytest.raises(Invalid, match="holds '03'"):
        german.evaluate(parcels.with_columns(pl.col("zone").replace("02", "03")).write_csv())
    with pytest.raises(Invalid, match="'zone' is missing"):
        german.evaluate(parcels.drop("zone").write_csv())


def test_a_column_that_was_dropped_as_empty_keeps_its_place(train):
    pairs = np.random.default_rng(0).normal(size=(200, 2)).round(3)
    content = "".join(f"{a},,{b},{1000 + 100 * b:.1f}\n" for a, b in pairs)
    model = train(content.encode(), {"target": "column_4"})
    expected = model.rows([0.5, 1.5]).predictions
    assert expected == pytest.approx([1150], abs=25)
    for row in ("0.5,,1.5\n", "0.5,,1.5,0\n", "0.5,1.5\n"):
        assert model.file(row).predictions == expected


def test_numbers_that_name_the_columns_are_not_predicted_from(train):
    rows = np.random.default_rng(0).normal(size=(60, 3)).round(3)
    content = "400,500,600\n" + "".join(f"{a},{b},{c}\n" for a, b, c in rows)
    model = train(content.encode(), {"target": "600"}, header=True)
    assert model.file("500,400\n2,1\n").predictions == model.rows([1, 2]).predictions
    with pytest.raises(Invalid, match="header=true"):
        model.evaluate("400,500,600\n1,2,3\n")


def shade(level, size=(70, 70)):
    return picture(Image.new("L", size, level))


@pytest.fixture(scope="module")
def shades(train):
    members = {f"dark/{n}.png": shade(n) for n in range(20)}
    members |= {f"light/{n}.png": shade(255 - n) for n in range(20)}
    return train(archive(members), {}, image_size="70x8")


def test_a_picture_is_answered_alone_in_a_zip_or_as_pixels(shades):
    pictures = {"a.png": shade(5, (300, 200)), "b.png": picture(Image.new("RGB", (9, 9), "white"))}
    together = shades.file(archive(pictures))
    assert (together.files, together.predictions) == (list(pictures), ["dark", "light"])
    alone = [shades.file(content).probabilities[0] for content in pictures.values()]
    pixels = np.stack([np.full((8, 70), 5), np.full((8, 70), 255)])
    for answer in (together, shades.rows(*pixels.tolist()), shades.file(npz(x=pixels))):
        np.testing.assert_allclose(answer.probabilities, alone, atol=1e-6)


def test_the_wrong_kind_of_input_is_refused(shades, german):
    with pytest.raises(Invalid, match="not trained on pictures"):
        german.file(shade(0))
    with pytest.raises(Invalid, match=r"takes rows of numbers of shape \[8, 70, 1\]"):
        shades.file("a,b\n1,2\n")
    with pytest.raises(Invalid, match=r"has shape \[70, 8\]"):
        shades.rows(np.zeros((70, 8)).tolist())
