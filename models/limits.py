"""The limits on what may be uploaded and trained."""

from pydantic import BaseModel, PositiveInt

GIB = 2**30


class Limits(BaseModel):
    """Each field is the setting `DITHER_<FIELD>`, which the message that enforces it names."""

    max_upload_bytes: PositiveInt = 2 * GIB
    max_unpacked_bytes: PositiveInt = 8 * GIB
    max_layers: PositiveInt = 256
    max_parameters: PositiveInt = 100_000_000
    max_job_memory_bytes: PositiveInt = 8 * GIB
    max_study_fits: PositiveInt = 20_000
