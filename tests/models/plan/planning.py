"""Datasets and plans for tests, made as the service makes them."""

import numpy as np
import polars as pl
import pytest

from models.data.dataset import Dataset
from models.data.ingest import ingest
from models.data.ingest.options import UploadOptions
from models.errors import Invalid
from models.limits import Limits
from models.plan.planner import make_plan
from models.spec.job import JobSpec


class Uploads:
    def __init__(self, tmp_path_factory):
        self._folders = tmp_path_factory

    def table(self, columns, *, header=True):
        source = self._folders.mktemp("upload") / "table.csv"
        pl.DataFrame(columns, strict=False).write_csv(source, include_header=header)
        return self._ingest(source)

    def arrays(self, **arrays):
        source = self._folders.mktemp("upload") / "arrays.npz"
        np.savez(source, **arrays)
        return self._ingest(source)

    def _ingest(self, source):
        folder = self._folders.mktemp("dataset")
        ingest(source, source.name, UploadOptions(), folder, Limits())
        return Dataset(folder)


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).round(4)


def labels(rows, classes=("a", "b")):
    return np.resize(classes, rows)


def dense(units, activation=None, **more):
    return {"type": "dense", "units": units, "activation": activation, **more}


def plan_of(dataset, *, layers=None, limits=None, **spec):
    """Plan a spec, and check that the resolved spec gives the very same plan.

    The fields of `data` are given beside the others. A table's target is `y` unless named.
    """
    limits = limits or Limits()
    data = {key: spec.pop(key) for key in list(spec) if key not in JobSpec.model_fields}
    if any(column.name == "y" for column in dataset.info.columns):
        data.setdefault("target", "y")
    if layers:
        spec["model"] = {"layers": layers}
    posted = JobSpec.model_validate({"data": {"dataset": "ds_1", **data}, **spec})
    plan = make_plan(posted, dataset, limits)
    assert make_plan(JobSpec.model_validate(plan.spec.model_dump()), dataset, limits) == plan
    return plan


def refusals(dataset, **spec):
    """Each problem's detail, by its pointer."""
    with pytest.raises(Invalid) as caught:
        plan_of(dataset, **spec)
    return {problem.pointer: problem.detail for problem in caught.value.problems}


def warned(plan, *words):
    return any(all(word in warning for word in words) for warning in plan.warnings)
