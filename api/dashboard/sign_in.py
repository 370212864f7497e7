"""Signing in keeps an API key in a cookie that scripts and other sites cannot use."""

from typing import Annotated
from urllib.parse import parse_qsl

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import RedirectResponse

from api.dashboard.rendering import page
from api.dependencies import StoreDep
from api.http.access import COOKIE
from api.http.bodies import chunks

FORM_BYTES = 4096

router = APIRouter(include_in_schema=False)


async def posted_key(request: Request) -> str:
    """Anyone may post here, so the form is bounded before it is parsed."""
    body = b"".join([chunk async for chunk in chunks(request, FORM_BYTES, "the sign-in form")])
    return dict(parse_qsl(body.decode(errors="replace"))).get("key", "").strip()


@router.get("/sign-in")
def form(request: Request, store: StoreDep) -> Response:
    if not store.keys.ever_existed():
        return RedirectResponse("/", 303)
    return page(request, "sign_in.html")


@router.post("/sign-in")
def sign_in(
    request: Request, store: StoreDep, key: Annotated[str, Depends(posted_key)]
) -> Response:
    if store.keys.owner(key) is None:
        return page(request, "sign_in.html", 401, refused=True)
    reply = RedirectResponse("/", 303)
    # Behind a proxy that ends TLS, only the browser knows that the page came over HTTPS.
    secure = request.headers.get("origin", "").startswith("https://")
    reply.set_cookie(COOKIE, key, httponly=True, samesite="strict", secure=secure)
    return reply


@router.post("/sign-out")
def sign_out() -> Response:
    reply = RedirectResponse("/sign-in", 303)
    reply.delete_cookie(COOKIE, httponly=True, samesite="strict")
    return reply
