"""The Python client for Dither."""

from dither_client.client import Client
from dither_client.errors import (
    ApiError,
    BadDownload,
    DitherError,
    JobFailed,
    Unreachable,
    WaitTimeout,
)
from dither_client.resources import Dataset, Job, Plan, Predictions, Problem
from dither_client.results import Metrics, Result, Study
from dither_client.uploads import UploadOptions

__all__ = [
    "ApiError",
    "BadDownload",
    "Client",
    "Dataset",
    "DitherError",
    "Job",
    "JobFailed",
    "Metrics",
    "Plan",
    "Predictions",
    "Problem",
    "Result",
    "Study",
    "Unreachable",
    "UploadOptions",
    "WaitTimeout",
]
