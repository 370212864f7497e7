"""A real worker whose tasks follow a script instead of training, so it needs no TensorFlow.

A job's `name` picks the script, and its `metadata` are the script's arguments.
"""

import os
import signal
import sys
import time
from pathlib import Path

from models.errors import Failure
from models.plan.types import Rows
from models.results import Epoch, Metrics, Progress, Result, SplitMetrics
from models.tasks import Fanout, Finished, Output
from worker.engine import Engine

COMMAND = (sys.executable, "-P", __file__)
RESULT = Result(
    metrics=SplitMetrics(train=Metrics(loss=0), validation=None, test=None),
    gap={},
    robustness=[],
    rows=Rows(train=1, validation=0, test=0),
    best_epoch=1,
    epochs_run=1,
    train_seconds=0,
    export_seconds=0,
    device="cpu",
)
hoard = []


def finished(host, text):
    (host.scratch / "answer.txt").write_text(text)
    return Finished(RESULT, [host.scratch / "answer.txt"])


def where(work, host):
    return finished(host, f"{os.getpid()} {os.environ['CUDA_VISIBLE_DEVICES']}")


def count(work, host, gate):
    """Count epochs until the file `gate` exists; the answer is the epoch that it resumed at."""
    saved = host.checkpoint()
    epoch = resumed = int(saved.read_text()) if saved else 0
    while not Path(gate).exists():
        epoch += 1
        host.report(Progress(epoch=epoch), [Epoch(epoch=epoch, loss=1 / epoch)])
        host.pause(lambda file: file.write_text(str(epoch)))  # noqa: B023
        time.sleep(0.01)
    return finished(host, str(resumed))


def deaf(work, host, gate):
    """Never pauses, as while TensorFlow traces."""
    while not Path(gate).exists():
        time.sleep(0.01)
    return finished(host, str(os.getpid()))


def study(work, host, parts):
    if not work:
        return Fanout([{"part": part} for part in range(parts)], {"join": True})
    if "join" in work:
        return finished(host, " ".join(path.read_text() for path in host.outputs()))
    (host.scratch / "part").write_text(str(work["part"]))
    return Output(host.scratch / "part")


def grow(work, host, megabytes):
    hoard.append(b"x" * megabytes * 2**20)
    return where(work, host)


def die(work, host):
    os.kill(os.getpid(), signal.SIGKILL)


def fill_disk(work, host):
    (host.scratch / "big").symlink_to("/dev/full")
    (host.scratch / "big").write_bytes(b"weights")


def abort(work, host):
    os.write(2, b"Check failed: a native library's last words\n")
    os._exit(134)


def diverge(work, host):
    raise Failure("diverged", "Lower the learning rate.")


def exhaust(work, host):
    raise MemoryError


def crash(work, host):
    (host.scratch / "absent").read_text()


def run(work, plan, dataset, host):
    assert (dataset / "data").read_text() == plan.spec.data.dataset
    return globals()[plan.spec.name](work, host, **plan.spec.metadata)


if __name__ == "__main__":
    from worker.process import main

    on_gpu = os.environ["CUDA_VISIBLE_DEVICES"] != "-1"
    main(lambda threads: Engine("gpu" if on_gpu else "cpu", run))
