import csv
import io
import json
import shutil
from zipfile import ZipFile

import numpy as np
import pytest
from PIL import Image


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_a_folder_predicts_as_its_service_does(dither, service, saved, table):
    folder, job = saved
    alone = dither("predict", folder, table).stdout
    assert alone == dither("predict", job["id"], table, "--url", service.url).stdout
    assert list(rows(alone)[0]) == ["prediction", "probability_=1+1", "probability_[red]b"]
    assert {row["prediction"] for row in rows(alone)} == {"'=1+1", "[red]b"}
    answer = json.loads(dither("predict", folder, table, "--json").stdout)
    assert (len(answer["predictions"]), answer["classes"]) == (80, ["=1+1", "[red]b"])


def test_predictions_go_to_a_file_but_never_over_the_input(dither, saved, table, tmp_path):
    folder, _ = saved
    assert dither("predict", folder, table, "--out", "a.csv").stdout == ""
    assert len(rows((tmp_path / "a.csv").read_text())) == 80
    assert "input file" in dither("predict", folder, table, "--out", table, code=2).stderr


def test_a_file_in_the_way_of_predictions_is_kept(dither, saved, table, tmp_path):
    (tmp_path / "a.csv").write_text("mine")
    for _ in range(2):
        dither("predict", saved[0], table, "--out", "a.csv")
    assert len(rows((tmp_path / "a.csv").read_text())) == 80
    assert [path.read_text() for path in tmp_path.glob("earlier*/*")] == ["mine"]


def test_a_missing_column_is_named(dither, saved, tmp_path):
    (tmp_path / "a.csv").write_text("height,other\n1,2\n")
    assert "'[/bold] :smile:' is missing" in dither("predict", saved[0], "a.csv", code=2).stderr


def test_a_changed_model_is_refused(dither, saved, table, tmp_path):
    folder = shutil.copytree(saved[0], tmp_path / "copy")
    (folder / "model.onnx").write_bytes(b"another model")
    assert "has changed" in dither("predict", folder, table, code=2).stderr


def test_several_targets_get_a_column_each(dither, service, table):
    targets = ["--target", "height", "--target", "[/bold] :smile:"]
    trained = dither("train", table, *targets, "--epochs", 1, "--out", "m", "--url", service.url)
    assert "Mean absolute error" in trained.stdout
    first = rows(dither("predict", "m", table).stdout)[0]
    assert list(first) == ["prediction_height", "prediction_[/bold] :smile:"]


def test_images_train_from_a_zip_and_predict_alone_or_together(dither, service, tmp_path):
    random = np.random.default_rng(0)
    with ZipFile(tmp_path / "photos.zip", "w") as archive:
        for number in range(24):
            Image.fromarray(random.integers(0, 255, (8, 8), np.uint8)).save("one.png")
            archive.write("one.png", f"{'ab'[number // 12]}/{number}.png")
    dither("train", "photos.zip", "--epochs", 1, "--out", "m", "--url", service.url)
    (alone,) = rows(dither("predict", "m", "one.png").stdout)
    together = {row["file"]: row for row in rows(dither("predict", "m", "photos.zip").stdout)}
    expected = float(together["b/23.png"]["probability_a"])
    assert float(alone["probability_a"]) == pytest.approx(expected, abs=1e-5)
