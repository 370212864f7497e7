"""Real Celery workers that run scripts in place of training."""

from contextlib import ExitStack
from pathlib import Path

import pytest

from store.settings import Settings
from store.store import Store
from store.sweeper import sweeping
from tests.support import records, scripted
from tests.support.service import until
from worker.pool import Pool


class Cluster(ExitStack):
    """A store with its sweeper, and the pools started on it."""

    def __init__(self, folder, **settings):
        super().__init__()
        self.folder = folder
        self.store = Store(Settings(data_dir=folder / "data", **settings))
        self.callback(self.store.close)
        records.add_dataset(self.store)
        self.enter_context(sweeping(self.store))

    def start(self, processes=1, gpus="", **settings):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("CUDA_VISIBLE_DEVICES", gpus)
            pool = Pool(
                self.store.settings.model_copy(update=settings), processes, command=scripted.COMMAND
            )
        self.callback(pool.stop, 0)
        pool.supervise(self.store)
        return pool

    def submit(self, script, device="auto", timeout_seconds=None, **arguments):
        metadata = {k: str(v) if isinstance(v, Path) else v for k, v in arguments.items()}
        fields = {"device": device, "timeout_seconds": timeout_seconds}
        return records.submit(self.store, name=script, metadata=metadata, **fields)

    def job(self, job_id):
        return records.job(self.store, job_id)

    def wait(self, job_id):
        until(lambda: self.job(job_id).finished_at)
        return self.job(job_id)

    def answer(self, job_id):
        assert self.wait(job_id).error is None
        return self.store.jobs.artifact(records.OWNER, job_id, "answer.txt")[1].read_text()

    def pid(self, job_id):
        """The process that runs a job, once one does."""
        live = self.store.workers.live
        return until(lambda: [w.pid for w in live(records.OWNER) if w.job == job_id])[0]


@pytest.fixture
def new_cluster(tmp_path):
    with ExitStack() as stack:
        yield lambda folder=tmp_path, **settings: stack.enter_context(Cluster(folder, **settings))


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """One embedded worker, shared."""
    with Cluster(tmp_path_factory.mktemp("cluster"), max_worker_losses=2) as cluster:
        cluster.start()
        yield cluster
