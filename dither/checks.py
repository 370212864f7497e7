"""The doctor's checks. Each says what it found, or raises."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import unquote

from api.dashboard import words
from dither.connecting import connect, temporary
from dither.running import started
from dither_client import JobFailed
from models.values import Value
from store.database.connection import Database
from store.files.files import Files
from store.queue.broker import Broker
from store.settings import Settings, usable_cores
from worker.devices import visible_gpus

TINY_JOB = {"data": {"dataset": "builtin:wine"}, "training": {"epochs": 20}}


class Finding(Value):
    check: str
    ok: bool
    detail: str


def findings(settings: Settings, url: str | None) -> Iterator[Finding]:
    gpus = visible_gpus()
    devices = f"{words.count(usable_cores(), 'core')}, {words.count(len(gpus), 'GPU')}"
    yield Finding(check="devices", ok=True, detail=devices)
    parts = {
        "database": (settings.database_url, _database),
        "broker": (settings.broker_url, _broker),
        "files": (settings.files_url, _files),
    }
    for name, (address, check) in parts.items():
        place = address or f"embedded, in {settings.data_dir}"
        yield _finding(name, place, partial(_on_trial, check, settings))
    if url:
        yield _finding("service", url, partial(_service, url))
    for gpu in gpus:
        yield _finding("training", f"GPU {gpu}", partial(_train, gpu))
    if not gpus:
        yield _finding("training", "CPU", partial(_train, None))


def _finding(name: str, place: str, check: Callable[[], str | None]) -> Finding:
    shown, secrets = _split_secrets(place)
    try:
        ok, remark = True, check()
    except Exception as error:
        # A driver's own error is under `orig`, and may quote any part of a URL that it misread.
        ok, remark = False, str(getattr(error, "orig", error)).partition("\n")[0] or repr(error)
        for secret in secrets:
            remark = re.sub(rf"(?<![^\W_]){secret}(?![^\W_])", "***", remark, flags=re.IGNORECASE)
    return Finding(check=name, ok=ok, detail=f"{shown}: {remark}" if remark else shown)


def _split_secrets(place: str) -> tuple[str, list[str]]:
    """A URL without its user and query, and the words in them. A password may hold any mark."""
    scheme, separator, rest = place.partition("://")
    if not separator:
        return place, []
    user, _, rest = rest.rpartition("@")
    address, _, query = rest.partition("?")
    if "?" in user:
        address, query = "…", rest
    hidden = f"{user.partition(':')[2] or user} {query}"
    return f"{scheme}://{address}", re.findall(r"[^\W_]+", f"{hidden} {unquote(hidden)}")


def _on_trial(check: Callable[[Settings], None], settings: Settings) -> None:
    with _data_dir(settings.data_dir) as folder:
        check(settings.model_copy(update={"data_dir": folder}))


@contextmanager
def _data_dir(folder: Path) -> Iterator[Path]:
    """`folder`, or a stand-in where it would be made, so that a check leaves nothing new."""
    if folder.exists():
        yield folder
    else:
        with TemporaryDirectory(dir=next(filter(Path.exists, folder.parents))) as name:
            yield Path(name)


def _database(settings: Settings) -> None:
    database = Database(settings.records_url)
    with database.write():
        pass
    database.engine.dispose()


def _broker(settings: Settings) -> None:
    with closing(Broker(settings)) as broker:
        broker.check()


def _files(settings: Settings) -> None:
    Files(settings).check()


def _service(url: str) -> None:
    with connect(url) as client:
        list(client.jobs(limit=1))


def _train(gpu: str | None) -> str:
    os.environ["CUDA_VISIBLE_DEVICES"] = gpu or "-1"
    with temporary(workers=1, device="auto") as client:
        *_, job = started(client.watch(client.submit(TINY_JOB)))
    if job.status != "succeeded" or job.result is None:
        raise JobFailed(job)
    if gpu and job.result.device != "gpu":
        raise RuntimeError("TensorFlow cannot use it. Install Dither with its `gpu` extra.")
    return "trained and exported a tiny model"
