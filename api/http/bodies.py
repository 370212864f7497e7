"""Request bodies: bounded before they are read, and JSON that is safe to store and show."""

from codecs import BOM_UTF8
from collections.abc import AsyncIterator, Iterator
from typing import Any

from fastapi import Request
from pydantic_core import from_json

from api.http.problems import Refusal
from models.errors import Invalid, Problem, TooLarge
from models.spec.problems import pointer_to

SEND_JSON = "Send JSON with the header 'Content-Type: application/json'."


def media_type(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


def is_json(request: Request) -> bool:
    kind = media_type(request)
    return kind == "application/json" or kind.endswith("+json")


def too_large(limit: int, setting: str) -> Invalid:
    return TooLarge.at("", f"The body is larger than {limit:,} bytes ({setting}).")


async def chunks(
    request: Request, limit: int, setting: str, *, slack: int = 0
) -> AsyncIterator[bytes]:
    """The body as it arrives. `slack` leaves room for a wrapping that the limit does not count."""
    if int(request.headers.get("content-length", 0)) > limit + slack:
        raise too_large(limit, setting)
    received = 0
    async for chunk in request.stream():
        received += len(chunk)
        if received > limit + slack:
            raise too_large(limit, setting)
        yield chunk


async def read_json(request: Request, limit: int, setting: str) -> bytes:
    if not is_json(request):
        arrived = repr(media_type(request)) if media_type(request) else "missing"
        raise Refusal(415, f"The content type is {arrived}. {SEND_JSON}")
    return b"".join([chunk async for chunk in chunks(request, limit, setting)])


def parse_json(body: bytes, max_depth: int) -> Any:
    """NaN and infinities pass, so that the model they land in can point at them."""
    too_deep = Invalid.at(
        "", f"The body is nested more than {max_depth} levels deep (DITHER_MAX_JSON_DEPTH)."
    )
    try:
        value = from_json(body.removeprefix(BOM_UTF8))
    except ValueError as error:
        if "recursion limit" in str(error):
            raise too_deep from None
        raise Invalid.at("", f"The body is not JSON in UTF-8: {error}.") from None
    if _deeper_than(max_depth, value):
        raise too_deep
    if b"\\u0000" in body and (nul := next(_nul_problems(value, ""), None)):
        raise Invalid(nul)
    return value


def _deeper_than(depth: int, value: Any) -> bool:
    level = [[value]]
    for _ in range(depth + 1):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if type(child) in (dict, list)
        ]
    return bool(level)


def _nul_problems(value: Any, pointer: str) -> Iterator[Problem]:
    """PostgreSQL stores no NUL character, so no store is given one."""
    if isinstance(value, str) and "\0" in value:
        yield Problem(pointer=pointer, detail=f"{value!r:.100} has a NUL character. Remove it.")
    elif isinstance(value, dict | list):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _nul_problems(key, pointer)
            yield from _nul_problems(child, pointer + pointer_to(key))
