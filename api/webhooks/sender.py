"""Delivering the outbox's events, signed as Standard Webhooks."""

import asyncio
import logging
import ssl
from datetime import UTC, datetime
from functools import cached_property

import httpx
import structlog
from fastapi.concurrency import run_in_threadpool
from standardwebhooks import Webhook

from api.webhooks.guard import Address, Guard, Unresolved, parse
from models.errors import Invalid
from store.records.webhooks import Delivery, Outbox

POLL_SECONDS = 0.1
CONNECT_SECONDS = 4
MOST_AT_ONCE = 256

log = structlog.get_logger()
# httpx logs URLs, and a webhook's URL is often its secret.
logging.getLogger("httpx").setLevel(logging.WARNING)


class Sender:
    def __init__(self, outbox: Outbox, guard: Guard, *, seconds: float = 10) -> None:
        self._outbox = outbox
        self._guard = guard
        self._seconds = seconds

    async def run(self) -> None:
        """Each delivery is a task of its own, so a slow receiver delays no other."""
        sending: set[asyncio.Task[None]] = set()
        async with asyncio.TaskGroup() as group:
            while True:
                for delivery in await self._claim(MOST_AT_ONCE - len(sending)):
                    task = group.create_task(self._deliver(delivery))
                    sending.add(task)
                    task.add_done_callback(sending.discard)
                await asyncio.sleep(POLL_SECONDS)

    async def send(self, delivery: Delivery) -> str | None:
        """Try once. Returns what went wrong, in words fit for the job's owner."""
        try:
            async with asyncio.timeout(self._seconds):
                status = await self._post_to_any(delivery)
        except (Invalid, Unresolved) as error:
            return str(error)
        except TimeoutError, httpx.TimeoutException:
            return "The receiver did not answer in time."
        except httpx.ConnectError:
            return "The connection was refused, or its TLS certificate is not trusted."
        except httpx.HTTPError:
            return "The receiver closed the connection, or did not answer in HTTP."
        if httpx.codes.is_success(status):
            return None
        redirect = " Redirects are not followed." if httpx.codes.is_redirect(status) else ""
        return f"The receiver answered {status}.{redirect}"

    async def _claim(self, limit: int) -> list[Delivery]:
        try:
            return await run_in_threadpool(
                self._outbox.claim, limit=limit, lease_seconds=self._seconds + 5
            )
        except Exception:
            log.exception("reading the outbox failed")
            await asyncio.sleep(5)
            return []

    async def _deliver(self, delivery: Delivery) -> None:
        try:
            error = await self.send(delivery)
            await run_in_threadpool(self._outbox.record, delivery, error)
            log.info("webhook tried", job_id=delivery.job_id, error=error)
        except Exception:
            log.exception("sending a webhook failed", job_id=delivery.job_id)

    async def _post_to_any(self, delivery: Delivery) -> int:
        url = parse(delivery.url)
        *others, last = await self._guard.addresses(url)
        for address in others:
            try:
                return await self._post(delivery, url, address)
            except httpx.ConnectError, httpx.ConnectTimeout:
                continue
        return await self._post(delivery, url, last)

    async def _post(self, delivery: Delivery, url: httpx.URL, address: Address) -> int:
        """Connect to the very address that was checked, and read nothing but the status."""
        now = datetime.now(UTC)
        headers = {
            "host": url.netloc.decode(),
            "content-type": "application/json",
            "user-agent": "Dither",
            "webhook-id": delivery.id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": Webhook(delivery.secret).sign(delivery.id, now, delivery.payload),
        }
        # A shared client would carry cookies from one owner's receiver to another's.
        timeout = httpx.Timeout(None, connect=CONNECT_SECONDS)
        async with (
            httpx.AsyncClient(verify=self._tls, trust_env=False, timeout=timeout) as client,
            client.stream(
                "POST",
                url.copy_with(host=str(address)),
                content=delivery.payload,
                headers=headers,
                extensions={"sni_hostname": url.raw_host.decode()},
            ) as response,
        ):
            return response.status_code

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return httpx.create_ssl_context()
