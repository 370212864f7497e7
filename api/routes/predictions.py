"""Using a job's model."""

import re
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, nullcontext
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.concurrency import contextmanager_in_threadpool, run_in_threadpool
from fastapi.responses import FileResponse

from api.dependencies import Owner, Parts, PartsDep, body
from api.http.bodies import SEND_JSON, is_json, parse_json, read_json
from api.http.problems import Refusal
from api.http.uploads import receive_file
from api.model_files import ModelFiles
from api.openapi.operations import FILE, errors, json_of, takes
from api.sandbox import work
from api.schemas import EvaluateRequest, PredictRequest, RawJson, UploadQuery
from models.errors import Invalid
from models.inference.predictions import Predictions
from models.results import Metrics
from models.spec.problems import validate

LARGE_BYTES = 2**18
ROWS_AS_JSON = re.compile(rb'\s*\{\s*"inputs"\s*:\s*\[')

router = APIRouter(prefix="/v1/jobs", tags=["models"])


async def model_files(job_id: str, owner: Owner, parts: PartsDep) -> ModelFiles:
    return await run_in_threadpool(parts.predictors.files, owner, job_id)


async def after_reply() -> AsyncIterator[AsyncExitStack]:
    async with AsyncExitStack() as stack:
        yield stack


Model = Annotated[ModelFiles, Depends(model_files)]
AfterReply = Annotated[AsyncExitStack, Depends(after_reply)]


@router.post(
    "/{job_id}/predict",
    response_model=Predictions,
    openapi_extra=takes(json_of(PredictRequest) | FILE),
    responses=errors(404, 409, 413, 415, 507),
)
async def predict(
    request: Request,
    model: Model,
    query: Annotated[UploadQuery, Query()],
    parts: PartsDep,
    cleanup: AfterReply,
) -> Response:
    """Predict for JSON rows, an image, or a whole file, which is read as an upload but not kept."""
    if is_json(request):
        return await _predict_rows(request, parts, model)
    folder = await cleanup.enter_async_context(
        contextmanager_in_threadpool(parts.store.files.scratch())
    )
    limits = parts.catalog.limits
    file = await receive_file(request, folder, query.name, limits.max_upload_bytes)
    with file.path.open("rb") as start:
        if ROWS_AS_JSON.match(start.read(100)):
            raise Refusal(415, f"The body holds `inputs`, but was sent as a file. {SEND_JSON}")
    call = partial(work.predict_file, model, file.path, file.name, query.options, limits)
    answer = await parts.sandbox.run(call, input_bytes=file.bytes)
    return FileResponse(answer, media_type="application/json")


@router.post(
    "/{job_id}/evaluate",
    openapi_extra=takes(json_of(EvaluateRequest)),
    responses=errors(404, 409, 413, 415),
)
async def evaluate(
    model: Model,
    request: Annotated[EvaluateRequest, body(EvaluateRequest)],
    owner: Owner,
    parts: PartsDep,
) -> Metrics:
    """The model's metrics on every labelled row of another dataset."""
    score = partial(work.evaluate, model)
    return await parts.catalog.apply(owner, request.dataset, "/dataset", score)


async def _predict_rows(request: Request, parts: Parts, model: ModelFiles) -> Response:
    if option := next(iter(request.query_params), None):
        raise Invalid.at(f"/{option}", f"The option {option} is for a file, not for JSON rows.")
    settings = parts.store.settings
    rows = await read_json(request, settings.max_predict_bytes, "DITHER_MAX_PREDICT_BYTES")

    def answer() -> str:
        inputs = validate(PredictRequest, parse_json(rows, settings.max_json_depth)).inputs
        return parts.predictors.load(model).predict_rows(inputs).model_dump_json()

    async with parts.predictors.large_requests if len(rows) > LARGE_BYTES else nullcontext():
        return RawJson(await run_in_threadpool(answer))
