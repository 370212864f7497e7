"""Making specs."""

from fastapi import APIRouter

from api.dependencies import JsonBody
from api.openapi.operations import errors, json_of, takes
from api.schemas import KerasModel
from models.plan.from_keras import Imported, from_keras

router = APIRouter(prefix="/v1/specs", tags=["specs"])


@router.post("/from-keras", openapi_extra=takes(json_of(KerasModel)), responses=errors(413, 415))
def spec_from_keras(config: JsonBody) -> Imported:
    """Turn the output of `model.to_json()` into `model` and `noise`. No weights carry over."""
    return from_keras(config)
