"""Plans, packs and whole jobs in this process, for tests that look inside the engine."""

import tempfile
import time
from pathlib import Path

import numpy as np

from models.data.dataset import Dataset
from models.data.ingest import ingest
from models.data.ingest.options import UploadOptions
from models.data.prepare.load import load
from models.data.prepare.scaling import fit_scaling
from models.engine.pack import Pack
from models.engine.prepared import prepare
from models.engine.run import run_task
from models.engine.slots import strengths
from models.limits import Limits
from models.plan.planner import make_plan
from models.spec.job import JobSpec
from models.spec.noise import Placement
from models.tasks import Fanout, Finished


def arrays(folder, **contents):
    folder = Path(tempfile.mkdtemp(dir=folder))
    np.savez(folder / "data.npz", **contents)
    (folder / "stored").mkdir()
    ingest(folder / "data.npz", "data.npz", UploadOptions(), folder / "stored", Limits())
    return Dataset(folder / "stored")


def blobs(rows, features=6, classes=3, seed=0):
    generator = np.random.default_rng(seed)
    y = np.arange(rows) % classes
    x = generator.normal(size=(classes, features))[y] + generator.normal(size=(rows, features))
    return {"x": x.astype(np.float32), "y": y}


def dense(units, activation=None, **more):
    return {"type": "dense", "units": units, "activation": activation, **more}


class Job:
    def __init__(self, dataset, layers, data=None, **spec):
        spec = {"data": {"dataset": "d", **(data or {})}, "model": {"layers": layers}, **spec}
        self.dataset = dataset
        self.plan = make_plan(JobSpec.model_validate(spec), dataset, Limits())
        self.splits = load(self.plan, dataset)
        self.scaling = fit_scaling(self.plan, self.splits.train)

    def rows(self, split="train"):
        return prepare(self.plan.interface, self.scaling, getattr(self.splits, split))

    def pack(self, *members, packed=False):
        """A pack of these candidates, or of the spec's own noise."""
        noises = [[Placement(**p) for p in noise] for noise in members] or [self.plan.spec.noise]
        slots = {slot for noise in noises for slot in strengths(self.plan, noise)}
        return Pack(
            self.plan, self.scaling, self.splits.train, self.splits.validation, noises,
            seed=self.plan.spec.seed, slots=slots if packed else None,
        )  # fmt: skip

    def fits(self, *members, packed=False):
        pack = self.pack(*members, packed=packed)
        list(pack.train())
        return pack.fits

    def run(self, folder, *, backwards=False):
        """Run every task in turn, as a single worker would."""
        host, work = OneWorker(folder), {}
        while not isinstance(outcome := host.run(work, self), Finished):
            assert isinstance(outcome, Fanout)
            for part in outcome.parts[:: -1 if backwards else 1]:
                host.files.append(host.run(part, self).file)
            work = outcome.then
        self.host = host
        return outcome


class OneWorker:
    def __init__(self, folder):
        self.folder, self.began = folder, time.monotonic()
        self.files, self.progress, self.epochs = [], [], []

    @property
    def elapsed_seconds(self):
        return time.monotonic() - self.began

    def run(self, work, job):
        self.scratch = Path(tempfile.mkdtemp(dir=self.folder))
        return run_task(work, job.plan, job.dataset, self)

    def outputs(self):
        return [file for file in self.files if file]

    def checkpoint(self):
        return None

    def report(self, progress, epochs=()):
        self.progress.append(progress)
        self.epochs += epochs

    def pause(self, save=None):
        pass
