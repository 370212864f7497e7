"""One attempt at one task: the `Host` that it runs in, and the recording of its outcome."""

import errno
import hashlib
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy.exc import SQLAlchemyError

from models.errors import Failure
from models.results import Epoch, Progress
from models.tasks import Fanout, Finished, Outcome, Output
from store.queue.leases import Lease, Report, Superseded, merge_progress
from store.records.job import Artifact
from store.store import Store

# How long a task that cannot checkpoint just now may go on once it is asked to stop.
UNSAVED_SECONDS = 2.0
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Unreachable(BaseException):
    """The database or file store failed, which is not the job's fault."""


class Attempt:
    """The task calls it from the main thread; `flush` and `hand_back` come from any thread."""

    def __init__(self, store: Store, lease: Lease, scratch: Path) -> None:
        self.lease = lease
        self.stopping_since: float | None = None
        self.superseded_since: float | None = None
        self._store = store
        self._folder = scratch
        self._started = self._saved_at = time.monotonic()
        self._checkpoint = lease.checkpoint
        self._saves = 0
        self._progress: Progress | None = None
        self._epochs: dict[int, Epoch] = {}
        self._reporting = threading.Lock()
        self._writing = threading.Lock()

    @property
    def scratch(self) -> Path:
        folder = self._folder / "task"
        folder.mkdir(exist_ok=True)
        return folder

    @property
    def elapsed_seconds(self) -> float:
        return self.lease.elapsed_seconds + time.monotonic() - self._started

    def outputs(self) -> list[Path]:
        with reaching():
            return [self._store.files.local(k) for k in self._store.leases.outputs(self.lease.job)]

    def checkpoint(self) -> Path | None:
        if self._checkpoint is None:
            return None
        with reaching():
            try:
                return self._store.files.local(self._checkpoint)
            except FileNotFoundError:
                # As after restoring a backup. Starting over gives the same result.
                return None

    def report(self, progress: Progress, epochs: Sequence[Epoch] = ()) -> None:
        with self._reporting:
            self._progress = merge_progress(self._progress or progress, progress)
            self._epochs.update((epoch.epoch, epoch) for epoch in epochs)

    def pause(self, save: Callable[[Path], None] | None = None) -> None:
        if self.superseded_since is not None:
            raise Superseded
        stopping_since, moment = self.stopping_since, time.monotonic()
        due = moment - self._saved_at >= self._store.settings.checkpoint_seconds
        if save is not None and (due or stopping_since is not None):
            self._save(save)
        if stopping_since is not None and (save or moment - stopping_since > UNSAVED_SECONDS):
            self.hand_back()
            raise Superseded

    def flush(self) -> None:
        """Write what was reported, and learn whether the task is still ours."""
        self._write(self._store.leases.record)

    def hand_back(self) -> None:
        self._write(self._store.leases.hand_back)

    def fail(self, failure: Failure) -> None:
        self._write(lambda lease, report: self._store.leases.fail(lease, report, failure))

    def publish(self, outcome: Outcome) -> None:
        leases = self._store.leases
        match outcome:
            case Fanout():
                self._write(lambda lease, report: leases.fan_out(lease, report, outcome))
            case Output(file=None):
                self._write(lambda lease, report: leases.complete(lease, report, None))
            case Output(file=Path() as file):
                folder = f"{self.lease.folder}/output"
                with self._storing(folder, [file]):
                    key = f"{folder}/{file.name}"
                    self._write(lambda lease, report: leases.complete(lease, report, key))
            case Finished():
                artifacts = [_describe(self.lease.job_id, file) for file in outcome.artifacts]
                with self._storing(self.lease.artifact_folder, outcome.artifacts):
                    self._write(
                        lambda lease, report: leases.finish(lease, report, outcome, artifacts)
                    )

    def _save(self, save: Callable[[Path], None]) -> None:
        self._saves += 1
        file, folder = self._folder / "checkpoint", f"{self.lease.folder}/{self._saves}"
        key, record = f"{folder}/{file.name}", self._store.leases.record
        save(file)
        with self._storing(folder, [file]):
            self._write(lambda lease, report: record(lease, report, checkpoint=key))
        earlier, self._checkpoint = self._checkpoint, key
        if earlier is not None:
            with reaching():
                self._store.files.remove(earlier.rpartition("/")[0])
        self._saved_at = time.monotonic()

    @contextmanager
    def _storing(self, folder: str, files: Sequence[Path]) -> Iterator[None]:
        """Store files for the block to publish, and take them away if it may not."""
        with reaching():
            self._store.leases.record(self.lease, Report())
            try:
                for file in files:
                    self._store.files.put(file, f"{folder}/{file.name}")
                yield
            except (Superseded, Exception) as error:
                # After any other error the write may have been committed, and needs its files.
                if isinstance(error, Superseded) or out_of_room(error):
                    self._store.files.remove(folder)
                raise

    def _write(self, write: Callable[[Lease, Report], None]) -> None:
        """Make a conditional write that carries along everything reported so far."""
        with self._writing, reaching():
            with self._reporting:
                report = Report(self._progress, tuple(self._epochs.values()))
            try:
                write(self.lease, report)
            except Superseded:
                self.superseded_since = self.superseded_since or time.monotonic()
                raise
            with self._reporting:
                if self._progress is report.progress:
                    self._progress = None
                for epoch in report.epochs:
                    if self._epochs[epoch.epoch] is epoch:
                        del self._epochs[epoch.epoch]


@contextmanager
def reaching() -> Iterator[None]:
    """Tell trouble with the database or file store from trouble with the job or this disk."""
    try:
        yield
    except Exception as error:
        if out_of_room(error):
            raise
        if isinstance(error, SQLAlchemyError):
            raise Unreachable("could not reach the database") from error
        raise Unreachable("could not use the file store") from error


def out_of_room(error: BaseException) -> bool:
    # TensorFlow, HDF5 and the databases keep only the text of the system's error.
    texts = ("No space left on device", "database or disk is full")
    return getattr(error, "errno", None) in NO_ROOM or any(text in str(error) for text in texts)


def _describe(job_id: str, file: Path) -> Artifact:
    with file.open("rb") as content:
        sha256 = hashlib.file_digest(content, "sha256").hexdigest()
    url = f"/v1/jobs/{job_id}/artifacts/{file.name}"
    return Artifact(name=file.name, url=url, bytes=file.stat().st_size, sha256=sha256)
