"""Telling an upload's format from its content."""

from pathlib import Path
from zipfile import ZipFile

from models.data.dataset import write_info
from models.data.info import DatasetInfo
from models.data.ingest.archives import checked_members
from models.data.ingest.arrays import read_arrays
from models.data.ingest.options import UploadOptions
from models.limits import Limits


def store(
    source: Path, name: str, options: UploadOptions, folder: Path, limits: Limits
) -> DatasetInfo:
    folder.mkdir(parents=True, exist_ok=True)
    with ZipFile(source) as archive:
        info = read_arrays(archive, checked_members(archive, limits), folder)
    write_info(info, folder)
    return info
