"""What routes ask for. Each is async, since FastAPI would give a plain function a thread."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, cast

from fastapi import Depends, Request
from pydantic import BaseModel

from api.catalog import Catalog
from api.http.bodies import parse_json, read_json
from api.predictors import Predictors
from api.sandbox.pool import Sandbox
from api.watcher import Watcher
from api.webhooks.guard import Guard
from models.spec.problems import validate
from store.records.job import StoredJob
from store.settings import Settings
from store.store import Store


@dataclass(frozen=True)
class Parts:
    """The long-lived parts of one API process."""

    store: Store
    sandbox: Sandbox
    catalog: Catalog
    predictors: Predictors
    watcher: Watcher
    guard: Guard


async def parts(request: Request) -> Parts:
    return cast(Parts, request.app.state.parts)


async def store(request: Request) -> Store:
    return (await parts(request)).store


async def settings(request: Request) -> Settings:
    return (await store(request)).settings


async def owner(request: Request) -> str:
    """Set by `api.http.access`."""
    return cast(str, request.scope["user"])


async def owned_job(request: Request, job_id: str) -> StoredJob:
    return await asyncio.to_thread((await store(request)).jobs.get, await owner(request), job_id)


PartsDep = Annotated[Parts, Depends(parts)]
StoreDep = Annotated[Store, Depends(store)]
SettingsDep = Annotated[Settings, Depends(settings)]
Owner = Annotated[str, Depends(owner)]
OwnedJob = Annotated[StoredJob, Depends(owned_job)]


def scratch(store: StoreDep) -> Iterator[Path]:
    """An empty folder that lasts until the reply has been sent."""
    with store.files.scratch() as folder:
        yield folder


async def json_value(request: Request, settings: SettingsDep) -> Any:
    body = await read_json(request, settings.max_json_bytes, "DITHER_MAX_JSON_BYTES")
    return parse_json(body, settings.max_json_depth)


Scratch = Annotated[Path, Depends(scratch)]
JsonBody = Annotated[Any, Depends(json_value)]


def body[Model: BaseModel](model: type[Model]) -> Any:
    """A JSON body of this model. FastAPI's own would be read without limits."""

    async def validated(value: JsonBody) -> Model:
        return validate(model, value)

    return Depends(validated)
