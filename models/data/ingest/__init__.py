"""Reading an upload into a stored dataset."""

from pathlib import Path

from models.data.info import DatasetInfo
from models.data.ingest.options import UploadOptions
from models.limits import Limits


def ingest(
    source: Path,
    name: str,
    options: UploadOptions,
    folder: Path,
    limits: Limits,
    *,
    picture_shape: list[int] | None = None,
) -> DatasetInfo:
    """Store the file `source`, which its owner calls `name`, in `folder`.

    `picture_shape` is a model's, when pictures are read for it to predict from.
    Raises `Invalid` or `TooLarge`, and then leaves nothing in `folder`.
    """
    # Imported here, so that reading `UploadOptions` does not load every reader.
    from models.data.ingest.formats import store

    return store(source, name, options, folder, limits, picture_shape)
