"""Reading an upload into a stored dataset."""

from pathlib import Path

from models.data.info import DatasetInfo
from models.data.ingest.options import UploadOptions
from models.data.interface import Interface
from models.limits import Limits


def ingest(
    source: Path,
    name: str,
    options: UploadOptions,
    folder: Path,
    limits: Limits,
    *,
    model: Interface | None = None,
) -> DatasetInfo:
    """Store the file `source`, which its owner calls `name`, in `folder`.

    A file that is read for a `model` takes its picture size, and its notation where in doubt.
    Raises `Invalid` or `TooLarge`, and then leaves nothing in `folder`.
    """
    # Imported here, so that reading `UploadOptions` does not load every reader.
    from models.data.ingest.formats import store

    return store(source, name, options, folder, limits, model)
