"""Uploading, listing and deleting datasets."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from api.catalog import BUILTIN_IDS
from api.dependencies import Owner, PartsDep, Scratch, StoreDep
from api.http.problems import Refusal
from api.http.uploads import receive_file
from api.openapi.operations import FILE, errors, takes
from api.schemas import DatasetPage, PageQuery, UploadQuery
from store.ids import missing
from store.records.datasets import DatasetRecord

router = APIRouter(prefix="/v1/datasets", tags=["datasets"])


@router.post("", status_code=201, openapi_extra=takes(FILE), responses=errors(413, 507))
async def upload_dataset(
    request: Request,
    response: Response,
    query: Annotated[UploadQuery, Query()],
    owner: Owner,
    parts: PartsDep,
    scratch: Scratch,
) -> DatasetRecord:
    """Upload a table, an NPZ or a ZIP of images. The same bytes and options give the same id."""
    file = await receive_file(request, scratch, query.name, parts.catalog.limits.max_upload_bytes)
    dataset = await parts.catalog.add(owner, file, query.options)
    response.headers["Location"] = f"/v1/datasets/{dataset.id}"
    return dataset


@router.get("")
def list_datasets(
    query: Annotated[PageQuery, Query()], owner: Owner, parts: PartsDep
) -> DatasetPage:
    """Your uploads, newest first, and then the built-in datasets."""
    return parts.catalog.page(owner, query.limit, query.after)


@router.get("/{dataset_id}", responses=errors(404))
async def get_dataset(dataset_id: str, owner: Owner, parts: PartsDep) -> DatasetRecord:
    """What the dataset was understood to hold."""
    return await parts.catalog.get(owner, dataset_id)


@router.delete("/{dataset_id}", status_code=204, responses=errors(404, 409))
def delete_dataset(dataset_id: str, owner: Owner, store: StoreDep) -> None:
    """Delete an upload that no unfinished job needs. Models trained on it keep working."""
    if dataset_id in BUILTIN_IDS:
        raise Refusal(409, f"{dataset_id} is built in, and cannot be deleted.")
    if not store.datasets.delete(owner, dataset_id):
        raise missing("dataset", dataset_id)
