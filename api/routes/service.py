"""The service itself: health, workers, figures and the webhook secret."""

import asyncio
from collections.abc import Callable

import structlog
from anyio import move_on_after, to_thread
from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from api.dependencies import Owner, StoreDep
from api.http.problems import Refusal
from api.openapi.operations import OPEN, gives
from api.schemas import Health, Readiness, WebhookSecret, WorkerPage

CHECK_SECONDS = 3

router = APIRouter(tags=["service"])
log = structlog.get_logger()


@router.get("/healthz", openapi_extra=OPEN)
async def check_health() -> Health:
    """The process is alive."""
    return Health()


@router.get("/readyz", openapi_extra=OPEN)
async def check_readiness(store: StoreDep) -> Readiness:
    """The service can accept jobs: its database and files answer."""
    checks = store.checks()
    results = await asyncio.gather(*(_passes(*check) for check in checks.items()))
    passed = dict(zip(checks, results, strict=True))
    if down := [part for part, works in passed.items() if not works and part != "broker"]:
        raise Refusal(503, f"The service cannot reach its {' or its '.join(down)}.")
    return Readiness(status="ok" if all(results) else "degraded", checks=passed)


@router.get("/v1/workers")
def list_workers(owner: Owner, store: StoreDep) -> WorkerPage:
    """The live training processes, their devices, and which of your jobs they are training."""
    return WorkerPage(data=store.workers.live(owner))


@router.get(
    "/metrics",
    response_class=Response,
    responses={200: gives("The figures.", "text/plain", example='dither_workers{device="cpu"} 2')},
)
def get_prometheus_metrics(request: Request) -> Response:
    """Figures about the whole service, for Prometheus."""
    figures = generate_latest(request.app.state.registry)
    return Response(figures, media_type=CONTENT_TYPE_PLAIN_0_0_4)


@router.get("/v1/webhooks/secret")
def get_webhook_secret(response: Response, owner: Owner, store: StoreDep) -> WebhookSecret:
    """The secret that signs your webhooks."""
    response.headers["Cache-Control"] = "no-store"
    return WebhookSecret(secret=store.keys.webhook_secret(owner))


async def _passes(part: str, check: Callable[[], None]) -> bool:
    try:
        with move_on_after(CHECK_SECONDS):
            await to_thread.run_sync(check, abandon_on_cancel=True)
            return True
    except Exception as error:
        log.warning("check failed", part=part, error=type(error).__name__)
    return False
