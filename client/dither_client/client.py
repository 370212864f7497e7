"""The client: one method for each thing that the service does."""

import os
import time
import warnings
from collections import deque
from collections.abc import Collection, Iterator, Mapping
from functools import partial
from itertools import islice
from math import inf
from pathlib import Path
from typing import Any, Self, Unpack
from urllib.parse import quote
from uuid import uuid4

from pydantic import ValidationError

from dither_client import downloads, rows, terminal, uploads
from dither_client.errors import ApiError, DitherError, JobFailed, Unreachable, WaitTimeout
from dither_client.resources import Artifact, Dataset, Job, Page, Plan, Predictions
from dither_client.results import Epoch, Json, Metrics, Reply
from dither_client.transport import Transport
from dither_client.uploads import UploadOptions

DEFAULT_URL = "http://127.0.0.1:8000"
PAGE_SIZE = 100
PREDICT_BATCH_BYTES = 4 * 2**20
JSON = {"Content-Type": "application/json"}


class Client:
    """A connection to a Dither service. A job or a dataset may be given as its id.

    `url` and `api_key` default to DITHER_URL and DITHER_API_KEY. A request may wait `timeout`
    seconds for an answer, or `data_timeout` if the service has to read data for it. Lost
    connections, 429s and 5xx are retried for `retry_seconds`.
    """

    def __init__(
        self,
        url: str | None = None,
        *,
        api_key: str | None = None,
        timeout: float = 30,
        data_timeout: float = 660,
        retry_seconds: float = 10,
    ) -> None:
        self._transport = Transport(
            url or os.environ.get("DITHER_URL") or DEFAULT_URL,
            (os.environ.get("DITHER_API_KEY", "") if api_key is None else api_key).strip(),
            timeout=timeout,
            retry_seconds=retry_seconds,
        )
        self._data_timeout = data_timeout
        self.url = self._transport.url

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._transport.close()

    def upload(
        self, source: Any, *, name: str | None = None, **options: Unpack[UploadOptions]
    ) -> Dataset:
        """Upload a path, a pandas or polars DataFrame, or arrays such as `{"x": x, "y": y}`."""
        return self._post_file(Dataset, "/v1/datasets", source, name, options)

    def dataset(self, dataset: Dataset | str) -> Dataset:
        return self._get(Dataset, _path("datasets", dataset))

    def datasets(self) -> Iterator[Dataset]:
        return self._list(Page[Dataset], "/v1/datasets", limit=PAGE_SIZE)

    def delete_dataset(self, dataset: Dataset | str) -> None:
        self._transport.request("DELETE", _path("datasets", dataset))

    def validate(self, spec: Mapping[str, Any]) -> Plan:
        """Check `spec` without training. Fails exactly when submitting it would."""
        return self._post(Plan, "/v1/jobs/validate", rows.encode(spec))

    def submit(self, spec: Mapping[str, Any], *, idempotency_key: str | None = None) -> Job:
        """Start a job. However often the request is retried, it starts only one."""
        key = {"Idempotency-Key": idempotency_key or uuid4().hex}
        return self._post(Job, "/v1/jobs", rows.encode(spec), key)

    def from_keras(self, model: Any) -> Json:
        """A spec's `model` and `noise`, from a Keras model or the output of its `to_json()`."""
        text = model if isinstance(model, str) else model.to_json()
        imported = self._post(Reply, "/v1/specs/from-keras", text.encode()).model_dump()
        for warning in imported.get("warnings", ()):
            warnings.warn(warning, stacklevel=2)
        return {"model": imported["model"], "noise": imported["noise"]}

    def job(self, job: Job | str) -> Job:
        return self._get(Job, _path("jobs", job))

    def jobs(
        self,
        *,
        status: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        limit: int | None = None,
    ) -> Iterator[Job]:
        """Matching jobs, newest first. Pages are fetched as they are needed."""
        filters = {
            f"metadata.{key}": "null" if value is None else value
            for key, value in (metadata or {}).items()
        }
        size = min(limit or PAGE_SIZE, PAGE_SIZE)
        return islice(
            self._list(Page[Job], "/v1/jobs", status=status, limit=size, **filters), limit
        )

    def cancel(self, job: Job | str) -> Job:
        return self._post(Job, _path("jobs", job, "cancel"), b"")

    def delete(self, job: Job | str) -> None:
        self._transport.request("DELETE", _path("jobs", job))

    def metrics(self, job: Job | str, *, after: int = 0) -> list[Epoch]:
        """A row for each epoch so far, from epoch `after` + 1."""
        return list(self._list(Page[Epoch], _path("jobs", job, "metrics"), after=after))

    def watch(
        self,
        job: Job | str,
        *,
        interval: float = 0.5,
        timeout: float | None = None,
        outage_seconds: float = 300,
    ) -> Iterator[Job]:
        """The job every `interval` seconds, and a last time the moment it ends.

        Once it has answered, the service may be away for `outage_seconds` at a stretch.
        """
        deadline = time.monotonic() + (inf if timeout is None else timeout)
        # With only an id, a service that does not answer is more likely wrong than restarting.
        current = job if isinstance(job, Job) else self.job(job)
        yield current
        while not current.finished:
            left = deadline - time.monotonic()
            if left <= 0:
                raise WaitTimeout(f"{current.id} is still {current.status} after {timeout:g} s.")
            poll = partial(self._poll, current, min(interval, left, 60))
            current = self._transport.retrying(poll, seconds=min(outage_seconds, left))
            yield current

    def wait(
        self, job: Job | str, *, progress: bool | None = None, timeout: float | None = None
    ) -> Job:
        """The job, once it has succeeded. Raises `JobFailed` if it fails or is cancelled.

        `progress` shows by default on a terminal or in a notebook. True adds lines in a pipe.
        """
        updates = self.watch(job, timeout=timeout)
        if progress is not False:
            updates = terminal.shown(updates, lines=bool(progress))
        (last,) = deque(updates, maxlen=1)
        if last.status != "succeeded":
            raise JobFailed(last)
        return last

    def download(
        self, job: Job | str, folder: str | os.PathLike[str], *, names: Collection[str] = ()
    ) -> list[Path]:
        """Save the job's artifacts, or only `names`, each checked against its SHA-256."""
        job = job if isinstance(job, Job) and job.finished else self.job(job)
        artifacts = {artifact.name: artifact for artifact in job.artifacts}
        if not artifacts:
            raise DitherError(f"{job.id} has no artifacts: its status is {job.status}.")
        if unknown := sorted(set(names) - set(artifacts)):
            raise DitherError(f"{job.id} has no {unknown[0]!r}, only {', '.join(artifacts)}.")
        wanted, folder = list(names or artifacts), Path(folder)
        for name in wanted:
            downloads.check_name(name)
        with downloads.staging(folder) as staged:
            for name in wanted:
                self._transport.retrying(partial(self._fetch, job, artifacts[name], staged))
            downloads.move_in(staged, warnings.warn)
        return [folder / name for name in wanted]

    def report(self, job: Job | str, path: str | os.PathLike[str]) -> Path:
        """Save the job's report: one HTML page that opens offline."""
        page = self._transport.request("GET", _path("jobs", job, "report"))
        return downloads.save(page, Path(path), warnings.warn)

    def predict(self, job: Job | str, inputs: Any) -> Predictions:
        """Predict for raw rows: a list of dicts or of lists, an array, or a DataFrame."""
        if isinstance(inputs, str | bytes | os.PathLike | Mapping):
            raise TypeError("Give a list of rows, or call `predict_file` for a file or an image.")
        parts: list[Predictions] = []
        for batch in rows.batches(rows.encode_rows(inputs), PREDICT_BATCH_BYTES):
            self._predict_batch(_path("jobs", job, "predict"), batch, parts)
        return Predictions.joined(parts)

    def predict_file(
        self, job: Job | str, file: str | os.PathLike[str] | bytes, **options: Unpack[UploadOptions]
    ) -> Predictions:
        """Predict for an image, or for every row of a file of any kind that `upload` takes."""
        return self._post_file(Predictions, _path("jobs", job, "predict"), file, None, options)

    def evaluate(self, job: Job | str, dataset: Dataset | str) -> Metrics:
        """The model's metrics on other labelled data."""
        body = rows.encode({"dataset": _id(dataset)})
        return self._post(Metrics, _path("jobs", job, "evaluate"), body)

    def _poll(self, job: Job, seconds: float) -> Job:
        limit = seconds + self._transport.timeout
        params = {"wait": f"{seconds:.3f}"}
        reply = self._transport.once("GET", _path("jobs", job), params=params, timeout=limit)
        return self._read(Job, reply)

    def _fetch(self, job: Job, artifact: Artifact, folder: Path) -> None:
        # Not `artifact.url`, which could send the API key to another host.
        path = _path("jobs", job, "artifacts", artifact.name)
        with self._transport.stream("GET", path) as response:
            downloads.write_checked(response.iter_bytes(), folder / artifact.name, artifact.sha256)

    def _predict_batch(self, path: str, batch: list[bytes], parts: list[Predictions]) -> None:
        """Add to `parts`, halving a batch that is over this service's limit."""
        try:
            parts.append(self._post(Predictions, path, b'{"inputs":[%b]}' % b",".join(batch)))
        except ApiError as error:
            if error.status != 413 or len(batch) < 2:
                raise error.after_rows(sum(len(part.predictions) for part in parts)) from None
            self._predict_batch(path, batch[: len(batch) // 2], parts)
            self._predict_batch(path, batch[len(batch) // 2 :], parts)

    def _get[R: Reply](self, kind: type[R], path: str, params: Json | None = None) -> R:
        return self._read(kind, self._transport.request("GET", path, params=_given(params or {})))

    def _list[R: Reply](self, kind: type[Page[R]], path: str, **params: Any) -> Iterator[R]:
        while True:
            page = self._get(kind, path, params)
            yield from page.data
            if page.next is None:
                return
            params["after"] = page.next

    def _post[R: Reply](
        self, kind: type[R], path: str, body: bytes, headers: Json | None = None
    ) -> R:
        reply = self._transport.request(
            "POST", path, content=body, headers=JSON | (headers or {}), timeout=self._data_timeout
        )
        return self._read(kind, reply)

    def _post_file[R: Reply](
        self, kind: type[R], path: str, source: Any, name: str | None, options: UploadOptions
    ) -> R:
        with uploads.as_file(source) as (own_name, file):
            params = _given({"name": name or own_name, **options})
            send = partial(self._transport.once, "POST", path, timeout=self._data_timeout)
            reply = self._transport.retrying(lambda: send(params=params, **uploads.body(file)))
        return self._read(kind, reply)

    def _read[R: Reply](self, kind: type[R], reply: bytes) -> R:
        try:
            return kind.model_validate_json(reply)
        except ValidationError as error:
            raise Unreachable(f"What answers at {self.url} is not a Dither service.") from error


def _id(resource: Job | Dataset | str) -> str:
    return resource if isinstance(resource, str) else resource.id


def _path(collection: str, resource: Job | Dataset | str, *rest: str) -> str:
    return "/".join(["/v1", collection, quote(_id(resource), safe=""), *rest])


def _given(params: Mapping[str, Any]) -> Json:
    return {name: value for name, value in params.items() if value is not None}
