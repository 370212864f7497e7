"""The API: its parts, their lifetimes, and the routes."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI

from api.catalog import Catalog
from api.dashboard import routes as dashboard
from api.dependencies import Parts
from api.http.access import Access
from api.http.observer import Observer
from api.http.problems import handle_errors
from api.openapi.document import DocumentedApp
from api.openapi.operations import errors
from api.predictors import Predictors
from api.prometheus import create_registry
from api.routes import artifacts, datasets, events, jobs, predictions, service, specs
from api.sandbox.pool import Sandbox
from api.sandbox.work import PRELOAD
from api.watcher import Watcher
from api.webhooks.guard import Guard
from api.webhooks.sender import Sender
from store.settings import Settings
from store.store import Store
from store.sweeper import sweeping


def create_app(settings: Settings) -> FastAPI:
    """To end long polls and event streams before a shutdown, call `app.state.watcher.close()`."""
    parts = _assemble(Store(settings))
    app = DocumentedApp(
        title="Dither",
        summary="Trains Keras models from JSON, and finds where noise helps them.",
        version=version("dither"),
        lifespan=_lifespan,
        responses=errors(401, 403, 422, 503),
        generate_unique_id_function=lambda route: route.name,
        separate_input_output_schemas=False,
        # These two pages would load their scripts from other sites.
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "operation_spans": False},
    )
    app.state.parts, app.state.watcher = parts, parts.watcher
    app.state.registry = create_registry(parts.store)
    handle_errors(app)
    app.add_middleware(Access, keys=parts.store.keys)
    app.add_middleware(Observer, registry=app.state.registry)
    for module in (jobs, predictions, events, artifacts, datasets, specs, service, dashboard):
        app.include_router(module.router)
    return app


def _assemble(store: Store) -> Parts:
    settings = store.settings
    sandbox = Sandbox(
        processes=settings.parse_processes,
        seconds=settings.max_parse_seconds,
        memory_bytes=settings.max_parse_memory_bytes,
        preload=PRELOAD,
    )
    return Parts(
        store=store,
        sandbox=sandbox,
        catalog=Catalog(store, sandbox),
        predictors=Predictors(store),
        watcher=Watcher(store.jobs.revisions),
        guard=Guard(settings.webhook_allow),
    )


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    parts: Parts = app.state.parts
    with sweeping(parts.store):
        async with parts.sandbox, asyncio.TaskGroup() as group:
            loops = (parts.watcher.run(), Sender(parts.store.outbox, parts.guard).run())
            tasks = [group.create_task(loop) for loop in loops]
            yield
            for task in tasks:
                task.cancel()
    parts.store.close()
