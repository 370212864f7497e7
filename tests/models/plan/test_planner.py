import subprocess
import sys

import numpy as np
import pytest

from models.data.builtin import write_builtin
from models.data.dataset import Dataset
from models.errors import Invalid
from models.limits import Limits
from models.plan.planner import make_plan
from models.plan.types import Plan
from tests.models.plan.planning import dense, labels, noise, plan_of, refusals


@pytest.mark.parametrize(
    ("name", "task", "rows"),
    [
        ("digits", "classification", (1257, 270, 270)),
        ("wine", "classification", (124, 27, 27)),
        ("breast_cancer", "classification", (399, 85, 85)),
        ("diabetes", "regression", (310, 66, 66)),
    ],
)
def test_a_built_in_dataset_needs_nothing_but_its_name(tmp_path, name, task, rows):
    write_builtin(name, tmp_path)
    plan = plan_of(Dataset(tmp_path))
    assert plan.interface.task == task
    assert (plan.rows.train, plan.rows.validation, plan.rows.test) == rows
    assert (plan.spec.data.exclude, plan.warnings) == ([], [])
    assert Plan.model_validate_json(plan.model_dump_json()) == plan


def test_the_resolved_spec_leaves_nothing_open(three_classes):
    spec = plan_of(three_classes, seed=7, layers=[dense(4, "relu"), dense(3)]).spec
    assert (spec.data.task, spec.data.classes) == ("classification", [0, 1, 2])
    assert (spec.data.split.method, spec.data.split.seed) == ("random", 7)
    assert [layer.name for layer in spec.model.layers] == ["dense_1", "dense_2"]
    training = spec.training
    assert (training.epochs, training.batch_size, training.early_stopping.patience) == (
        1000,
        32,
        30,
    )
    assert training.loss == "sparse_categorical_crossentropy"


def test_every_problem_is_reported_at_once(three_classes):
    found = refusals(
        three_classes,
        layers=[dense(4, "relu", name="h1"), dense(5, "softmax")],
        noise=[{"at": "h2", "stddev": 0.1}, {"at": "input"}],
        training={"loss": "mse", "optimizer": {"type": "sgd", "clipnorm": 1, "clipvalue": 1}},
        search={"metric": "r2"},
    )
    assert set(found) == {
        "/model/layers/1/units",
        "/noise/0/at",
        "/noise/1/stddev",
        "/training/loss",
        "/training/optimizer/clipvalue",
        "/search/metric",
    }


@pytest.mark.parametrize(
    ("mistake", "pointer"),
    [
        ({"target": "y", "layers": [dense(3, name="h1")]}, "/data/target"),
        ({"layers": [{"type": "max_pooling2d"}, dense(3, name="h1")]}, "/model/layers/0/type"),
    ],
)
def test_sites_are_checked_even_when_shapes_are_unknown(three_classes, mistake, pointer):
    placements = [{"at": "h1", "stddev": 0.1}, {"at": "h7", "stddev": 0.1}]
    assert set(refusals(three_classes, noise=placements, **mistake)) == {pointer, "/noise/1/at"}


@pytest.mark.parametrize(
    ("shape", "first"),
    [
        ((6,), ["h1", "h2"]),
        ((28, 28, 1), ["conv1", "pool1", "conv2", "pool2", "flatten"]),
        ((28, 28), ["image", "conv1", "pool1"]),
        ((50, 3), ["conv1", "pool1", "conv2", "pool2", "flatten"]),
        ((4, 3), ["flatten", "h1"]),
        ((3, 9, 9), ["flatten", "h1"]),
        ((8, 8, 8, 1), ["flatten", "h1"]),
    ],
)
def test_the_default_model_suits_the_shape(upload, shape, first):
    plan = plan_of(upload.arrays(x=noise(20, *shape), y=labels(20)))
    assert [node.name for node in plan.layers][: len(first)] == first
    assert (plan.layers[-1].shape, plan.head) == ([2], "softmax")


def test_the_default_model_follows_a_binary_loss(two_classes):
    assert plan_of(two_classes, training={"loss": "binary_crossentropy"}).head == "sigmoid"


@pytest.mark.parametrize(
    ("spec", "pointer"),
    [
        ({"noise": [{"at": "dataset", "stddev": 0.1, "copies": 1000}]}, "/noise/0/copies"),
        ({"layers": [dense(500), dense(500), dense(3)]}, "/model/layers"),
        (
            {"layers": [dense(3000), dense(3)], "training": {"batch_size": 99}},
            "/training/batch_size",
        ),
    ],
)
def test_too_much_memory_is_refused_at_its_largest_cause(three_classes, spec, pointer):
    found = refusals(three_classes, limits=Limits(max_job_memory_bytes=1_000_000), **spec)
    assert "DITHER_MAX_JOB_MEMORY_BYTES" in found[pointer]


def test_one_hot_features_count_towards_memory(upload):
    dataset = upload.table({"town": [f"t{n % 150}" for n in range(3000)], "y": noise(3000)})
    limits = Limits(max_job_memory_bytes=2_000_000)
    assert "151 prepared features" in refusals(dataset, limits=limits)["/data"]


def test_data_that_is_too_large_is_refused_unread(upload):
    dataset = upload.arrays(x=noise(100, 50), y=labels(100))
    (dataset.folder / "x.npy").unlink()
    assert set(refusals(dataset, limits=Limits(max_job_memory_bytes=1000))) == {"/data/dataset"}


class TestTomorrowsData:
    @pytest.fixture
    def today(self):
        towns = labels(90, ["Oslo", "Rome", "Rome"])
        return {"id": np.arange(90), "size": noise(90), "town": towns, "y": labels(90)}

    def test_gives_the_same_interface(self, upload, today):
        plan = plan_of(upload.table(today))
        tomorrow = {"y": today["y"], "new": noise(90), "town": today["town"], "size": np.ones(90)}
        again = make_plan(plan.spec, upload.table(tomorrow), Limits())
        assert again.interface.model_copy(update={"columns": list(today)}) == plan.interface

    @pytest.mark.parametrize(
        ("change", "pointer"),
        [
            ({"size": labels(90, ["big", "small"])}, "/data/numeric/0"),
            ({"size": labels(90, ["2024-01-31", "2024-02-01"])}, "/data/numeric/0"),
            ({"size": None}, "/data/features/0"),
            ({"y": labels(90, ["a", "b", "c"])}, "/data/classes"),
        ],
    )
    def test_or_is_refused(self, upload, today, change, pointer):
        plan = plan_of(upload.table(today))
        with pytest.raises(Invalid) as caught:
            make_plan(plan.spec, upload.table(today | change), Limits())
        assert [problem.pointer for problem in caught.value.problems] == [pointer]

    def test_must_have_the_same_shape(self, upload, two_classes):
        with pytest.raises(Invalid, match=r"shape \(6,\).*shape \(7,\)"):
            make_plan(
                plan_of(two_classes).spec, upload.arrays(x=noise(40, 7), y=labels(40)), Limits()
            )


def test_planning_imports_nothing_heavy():
    code = "import sys, models.plan.planner; print(*sys.modules)"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert {"tensorflow", "keras", "sklearn", "scipy"}.isdisjoint(run.stdout.split())
