"""Jobs' models, loaded for prediction and kept within a budget of bytes."""

from asyncio import Semaphore
from threading import Condition
from typing import TYPE_CHECKING

from cachetools import LRUCache, cached

from api.http.problems import Refusal
from api.model_files import ModelFiles
from store.errors import NotFound
from store.store import Store

if TYPE_CHECKING:
    from models.inference.predictor import Predictor


class Predictors:
    def __init__(self, store: Store) -> None:
        self._jobs = store.jobs
        # Parsed JSON takes many times the room of its text.
        self.large_requests = Semaphore(2)
        cache: LRUCache[object, Predictor] = LRUCache(
            store.settings.model_cache_bytes, getsizeof=lambda predictor: predictor.bytes
        )
        # With a condition, requests that miss together load the model once.
        self.load = cached(cache, condition=Condition())(ModelFiles.load)

    def files(self, owner: str, job_id: str) -> ModelFiles:
        """Asks the store each time, so a cached model is never a stranger's or a deleted one."""
        try:
            return ModelFiles(
                onnx=self._jobs.artifact(owner, job_id, "model.onnx")[1],
                signature=self._jobs.artifact(owner, job_id, "signature.json")[1],
            )
        except NotFound:
            job = self._jobs.get(owner, job_id).parse()
            if job.status == "succeeded":
                raise
        if job.error:
            raise Refusal(409, f"The job has no model, because it failed: {job.error.detail}")
        if job.status in ("queued", "running"):
            raise Refusal(409, f"The job is {job.status}, and has no model yet. Use ?wait=60.")
        raise Refusal(409, "The job has no model, because it was cancelled.")
