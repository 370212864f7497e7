import json
import subprocess
import sys
from datetime import date
from pathlib import Path

import numpy as np
import pytest

from models.errors import Invalid

ROW = {
    "size": 2.125,
    "weight": 20.5,
    "sent": "2024-02-01",
    "depot": "08123",
    "city": "Köln",
    "fragile": "true",
}
WITHOUT_DITHER = Path(__file__).parents[1] / "engine" / "export" / "without_dither.py"


def test_answers_are_the_users_own_labels(german):
    answer = german.rows(ROW | {"size": 0.1}, ROW | {"size": 2.9})
    assert answer.predictions == answer.classes == ["01", "02"]
    np.testing.assert_allclose(np.sum(answer.probabilities, axis=1), 1, atol=1e-6)


def test_columns_come_in_any_order_and_case(german):
    renamed = {f" {name.upper()}": value for name, value in reversed(ROW.items())} | {"more": 1}
    expected = german.rows(ROW).probabilities
    assert german.rows(renamed).probabilities == expected
    assert german.rows(list(ROW.values())).probabilities == expected


@pytest.mark.parametrize(
    ("column", "usual", "others"),
    [
        ("size", 2.125, ["2,125", "2.1250"]),
        ("size", None, ["", "NA", -999, "-999"]),
        ("weight", 20.5, ["20,5 kg", "20.5kg"]),
        ("sent", "2024-02-01", ["01/02/2024", "1 Feb 2024", 20240201, 19754]),
        ("depot", "08123", [8123, 8123.0, "8123"]),
        ("city", "Köln", ["KÖLN ", "Ko\u0308ln"]),
        ("city", None, ["Atlantis", ""]),
        ("fragile", "true", [True, "TRUE", 1]),
    ],
)
def test_a_value_means_the_same_however_it_is_spelled(german, column, usual, others):
    expected = german.rows(ROW | {column: usual}).probabilities
    assert expected != german.rows(ROW | {column: "Bonn" if column == "city" else 0}).probabilities
    for other in others:
        assert german.rows(ROW | {column: other}).probabilities == expected, other


@pytest.mark.parametrize(
    ("row", "pointer", "cause"),
    [
        ({k: v for k, v in ROW.items() if k != "city"}, "/inputs/1/city", "'city' is missing"),
        (ROW | {"size": "large"}, "/inputs/1/size", "finite number"),
        (ROW | {"size": "2.125"}, "/inputs/1/size", "finite number"),
        (ROW | {"size": 10**400}, "/inputs/1/size", "finite number"),
        (ROW | {"weight": "3 lb"}, "/inputs/1/weight", "finite number"),
        (ROW | {"sent": 1706745600}, "/inputs/1/sent", "a date"),
        (ROW | {"city": ["Bonn"]}, "/inputs/1/city", "a category"),
        ([1, 2], "/inputs/1", "array of 6 values"),
    ],
)
def test_a_mistake_is_pointed_at(german, row, pointer, cause):
    with pytest.raises(Invalid, match=cause) as caught:
        german.rows(ROW, row)
    assert [problem.pointer for problem in caught.value.problems] == [pointer]


def test_predict_agrees_with_every_downloaded_model(service, german, parcels, tmp_path):
    rows = [*json.loads(parcels.write_json()), ROW | {"weight": "7 kg", "city": "Atlantis"}]
    reply = service.http.post(f"/v1/jobs/{german.job['id']}/predict", json={"inputs": rows})
    formats = ["model.keras", "saved_model.zip", "model.onnx"]
    for name in formats:
        (tmp_path / name).write_bytes(service.artifact(german.job, name))
    raw = {
        "numbers": [
            [
                row["size"],
                row["weight"] and float(row["weight"].removesuffix(" kg")),
                row["sent"] and (date.fromisoformat(row["sent"]) - date(1970, 1, 1)).days,
            ]
            for row in rows
        ],
        "categories": [[r["depot"], r["city"] or "", str(r["fragile"]).lower()] for r in rows],
    }
    command = [sys.executable, "-I", WITHOUT_DITHER]
    outputs = json.loads(
        subprocess.check_output(command, input=json.dumps(raw), cwd=tmp_path, text=True)
    )
    for name in formats:
        np.testing.assert_allclose(outputs[name], reply.json()["probabilities"], atol=1e-4)
