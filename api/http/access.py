"""Who may ask. This runs before any body is read.

Until a key has existed, the service is for its own machine, and no web page may reach it there.
From then on a key is needed, as a bearer token or in the dashboard's cookie.
"""

import asyncio
from ipaddress import ip_address

from fastapi import Request, Response
from fastapi.responses import RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from api.http.problems import problem
from store.records.keys import DEFAULT_OWNER, Keys

COOKIE = "dither_key"
SIGN_IN = "/sign-in"
PROBES = ("/healthz", "/readyz")
SAFE_METHODS = ("GET", "HEAD", "OPTIONS")
ADD_A_KEY = "To serve others, make a key with `dither keys create OWNER`."


class Access:
    """Answers a stranger, or passes the request on with its owner as `scope["user"]`."""

    def __init__(self, app: ASGIApp, keys: Keys) -> None:
        self._app = app
        self._keys = keys

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = await self._admit(Request(scope)) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send)

    async def _admit(self, request: Request) -> Response | None:
        path = request.scope["path"]
        stranger = _stranger(request)
        if path in PROBES and not stranger:
            return None  # Liveness must not depend on the database.
        key = _key(request)
        locked, owner = await asyncio.to_thread(self._look_up, None if path in PROBES else key)
        if not locked:
            request.scope["user"] = DEFAULT_OWNER
            return problem(403, stranger) if stranger else None
        if not _bearer(request) and request.method not in SAFE_METHODS and _cross_origin(request):
            return problem(403, "Another site may not act with the dashboard's sign-in.")
        request.scope["user"] = owner
        if owner or path in (*PROBES, SIGN_IN) or path.startswith("/static/"):
            return None
        return _ask_for_key(request, key)

    def _look_up(self, key: str | None) -> tuple[bool, str | None]:
        """Nothing is cached, so a key works, and stops working, at once."""
        locked = self._keys.ever_existed()
        return locked, self._keys.owner(key) if locked and key else None


def still_admitted(request: Request, keys: Keys) -> bool:
    """For a reply that goes on for long: whether its request would be let in again now."""
    return not keys.ever_existed() or keys.owner(_key(request) or "") == request.scope["user"]


def _key(request: Request) -> str | None:
    return _bearer(request) or request.cookies.get(COOKIE)


def _bearer(request: Request) -> str | None:
    scheme, _, key = request.headers.get("authorization", "").partition(" ")
    return key.strip() if scheme.lower() == "bearer" else None


def _ask_for_key(request: Request, key: str | None) -> Response:
    if request.method == "GET" and "text/html" in request.headers.get("accept", ""):
        return RedirectResponse(SIGN_IN, 303)
    detail = "The key is unknown or revoked." if key else "This service needs a key."
    return problem(
        401,
        f"{detail} Send one as 'Authorization: Bearer KEY'.",
        headers={"WWW-Authenticate": "Bearer"},
    )


def _stranger(request: Request) -> str | None:
    """Why a service without keys may not answer, if it may not."""
    host = request.headers.get("host", "")
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    if not (request.client and _is_loopback(request.client.host)):
        return f"This service has no keys, so it answers only its own machine. {ADD_A_KEY}"
    # A page can point its own name at 127.0.0.1, but cannot make the browser hide that name.
    if name.lower() != "localhost" and not _is_loopback(name):
        return f"The Host {host[:100]!r} is not this machine; use localhost. {ADD_A_KEY}"
    if _cross_origin(request):
        return "The Origin is another site, which may not call a service that has no keys."
    return None


def _is_loopback(address: str) -> bool:
    try:
        return ip_address(address.removeprefix("::ffff:")).is_loopback
    except ValueError:
        return False


def _cross_origin(request: Request) -> bool:
    """The browser's own word comes first, since a proxy may have rewritten `Host`."""
    origin = request.headers.get("origin")
    if origin is None or request.headers.get("sec-fetch-site") == "same-origin":
        return False
    return origin.partition("://")[2].lower() != request.headers.get("host", "").lower()
