"""Streaming an uploaded file to disk: the body itself, or its multipart field `file`."""

import hashlib
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path

from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from python_multipart import MultipartParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import parse_options_header

from api.http.bodies import chunks, media_type, too_large
from models.errors import Invalid

SETTING = "DITHER_MAX_UPLOAD_BYTES"
MULTIPART_SLACK = 16 * 1024
WRITE_BYTES = 2**20


@dataclass(frozen=True)
class Received:
    path: Path
    bytes: int
    sha256: str
    name: str


async def receive_file(request: Request, folder: Path, name: str | None, limit: int) -> Received:
    path = folder / "upload"
    form = _Form(request) if media_type(request) == "multipart/form-data" else None
    body = chunks(request, limit, SETTING, slack=MULTIPART_SLACK if form else 0)
    digest, size = hashlib.sha256(), 0
    with path.open("wb") as file:

        def write(block: bytes) -> None:
            digest.update(block)
            file.write(block)

        async for block in _blocks(form.file(body) if form else body):
            size += len(block)
            if size > limit:
                raise too_large(limit, SETTING)
            await run_in_threadpool(write, block)
    if not size:
        raise Invalid.at("", "The file is empty. Send it as the body, or the form field 'file'.")
    return Received(
        path, size, digest.hexdigest(), name or (form.filename if form else "") or "upload"
    )


async def _blocks(pieces: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    """The same bytes in pieces large enough to be worth a trip to a thread."""
    block = bytearray()
    async for piece in pieces:
        block += piece
        if len(block) >= WRITE_BYTES:
            yield bytes(block)
            block.clear()
    yield bytes(block)


class _Form:
    """A form with the one field `file`. Starlette's parser would spool a second copy of it."""

    def __init__(self, request: Request) -> None:
        self.filename = ""
        self._boundary = parse_options_header(request.headers["content-type"])[1].get(b"boundary")
        self._header = bytearray()
        self._value = bytearray()
        self._disposition: dict[bytes, bytes] = {}
        self._data: list[bytes] = []
        self._found = self._ended = False

    async def file(self, body: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
        if not self._boundary:
            raise Invalid.at("", "The multipart content type names no boundary.")
        try:
            parser = MultipartParser(
                self._boundary,
                {
                    "on_header_field": lambda data, i, j: self._header.extend(data[i:j]),
                    "on_header_value": lambda data, i, j: self._value.extend(data[i:j]),
                    "on_header_end": self._end_header,
                    "on_headers_finished": self._begin_part,
                    "on_part_data": lambda data, i, j: self._data.append(data[i:j]),
                    "on_end": self._end,
                },
            )
            async for chunk in body:
                parser.write(chunk)
                yield b"".join(self._data)
                self._data.clear()
        except FormParserError:
            raise Invalid.at(
                "", "The body is not the multipart form that it claims to be."
            ) from None
        if not self._ended:
            raise Invalid.at("", "The multipart body is cut short: it has no closing boundary.")

    def _end_header(self) -> None:
        if self._header.lower() == b"content-disposition":
            self._disposition = parse_options_header(bytes(self._value))[1]
        self._header.clear()
        self._value.clear()

    def _begin_part(self) -> None:
        field = self._disposition.pop(b"name", b"").decode(errors="replace")
        if field != "file" or self._found:
            raise Invalid.at(
                "",
                f"The form has {'a second' if field == 'file' else 'the'} field {field!r}. Send "
                "one field, 'file'; options go in the query, as in ?delimiter=semicolon.",
            )
        self._found = True
        self.filename = self._disposition.get(b"filename", b"").decode(errors="replace")[:255]

    def _end(self) -> None:
        self._ended = True
