"""Each example trains over HTTP on real digits, and its saved model has noise where it asked."""

import io
import json
import zipfile
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"
# The classes of the saved model's layers on either side of its noise.
NEIGHBOURS = {
    "input": ["Functional", "Flatten"],
    "hidden": ["Dense", "Dense"],
    "pre-activation": ["Dense", "Activation"],
    "pooling": ["MaxPooling2D", "Conv2D"],
    "output": ["Dense", "Activation"],
    "dataset": [],
}


@pytest.mark.parametrize("name", NEIGHBOURS)
def test_an_example_learns_the_digits(name, service):
    job = service.run(json.loads((EXAMPLES / f"{name}.json").read_text()))
    assert job["status"] == "succeeded", job["error"]
    assert job["result"]["metrics"]["test"]["accuracy"] > 0.95

    with zipfile.ZipFile(io.BytesIO(service.artifact(job, "model.keras"))) as saved:
        layers = json.loads(saved.read("config.json"))["config"]["layers"]
    classes = [layer["class_name"] for layer in layers]
    noisy = [index for index, kind in enumerate(classes) if kind == "GaussianNoise"]
    assert [classes[index + side] for index in noisy for side in (-1, 1)] == NEIGHBOURS[name]
    for index in noisy:
        assert layers[index]["config"]["stddev"] == job["spec"]["noise"][0]["stddev"]
