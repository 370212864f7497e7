"""Pieces that a route describes itself with."""

from typing import Any

from pydantic import BaseModel

from api.http.problems import MEDIA_TYPE, ProblemDetails

REFERENCE = "#/components/schemas/{model}"
OPEN: dict[str, Any] = {"security": []}
BYTES = {"type": "string", "format": "binary"}
FILE = {
    "application/octet-stream": {"schema": BYTES},
    "multipart/form-data": {
        "schema": {"type": "object", "properties": {"file": BYTES}, "required": ["file"]}
    },
}
MEANINGS = {
    400: "The `Range` is malformed.",
    401: "The key is missing, unknown or revoked.",
    403: "The request comes from another site, or from another machine to a service without keys.",
    404: "There is no such thing, or it is another owner's.",
    409: "This cannot be done in the present state; the detail says why.",
    413: "A limit was passed; the detail names its setting.",
    415: "The content type is not `application/json`.",
    416: "The `Range` lies outside the file.",
    422: "The request has mistakes; `errors` lists them.",
    429: "The queue is full.",
    503: "The service cannot reach its storage.",
    507: "The service's disk is full.",
}


def json_of(model: type[BaseModel], media_type: str = "application/json") -> dict[str, Any]:
    return {media_type: {"schema": {"$ref": REFERENCE.format(model=model.__name__)}}}


def takes(content: dict[str, Any]) -> dict[str, Any]:
    return {"requestBody": {"required": True, "content": content}}


def gives(description: str, media_type: str, *, example: str) -> dict[str, Any]:
    """A reply that is text like `example`."""
    schema = {"type": "string", "examples": [example]}
    return {"description": description, "content": {media_type: {"schema": schema}}}


def errors(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {
        status: {"description": MEANINGS[status], "content": json_of(ProblemDetails, MEDIA_TYPE)}
        for status in statuses
    }
