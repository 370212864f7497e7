"""Every setting of the service, read from `DITHER_*` environment variables."""

import os
from contextlib import suppress
from math import ceil
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, PositiveFloat, PositiveInt, SecretStr, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from models.limits import GIB, Limits

MIB = 2**20


def usable_cores(quota_file: Path = Path("/sys/fs/cgroup/cpu.max")) -> int:
    """The cores that this process's affinity and its container's quota leave it."""
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    with suppress(OSError, ValueError):
        quota, period = map(int, quota_file.read_text().split())
        cores = min(cores, ceil(quota / period))
    return cores


class Settings(BaseSettings, Limits):
    """Each field is documented in docs/settings.md."""

    model_config = SettingsConfigDict(
        env_prefix="DITHER_", env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    data_dir: Path = Path("dither-data")
    database_url: str | None = Field(default=None, repr=False, pattern=r"^(sqlite|postgres)")
    broker_url: str | None = Field(default=None, repr=False, pattern=r"^(redis|sqla\+sqlite)")
    files_url: str | None = Field(default=None, repr=False)
    file_cache_bytes: PositiveInt = 16 * GIB
    retention_days: Annotated[float, Field(ge=1)] | None = None

    bootstrap_key: SecretStr | None = None
    webhook_allow: Annotated[list[str], NoDecode] = []
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    threads: PositiveInt = Field(default_factory=lambda: min(max(usable_cores() // 4, 1), 4))
    lease_seconds: PositiveFloat = 30
    checkpoint_seconds: PositiveFloat = 10
    max_worker_losses: PositiveInt = 5
    worker_growth_bytes: PositiveInt = 768 * MIB

    max_json_bytes: PositiveInt = MIB
    max_predict_bytes: PositiveInt = 32 * MIB
    max_json_depth: PositiveInt = 32
    max_queued_jobs: PositiveInt = 10_000
    max_parse_seconds: PositiveFloat = 600
    max_parse_memory_bytes: PositiveInt = 8 * GIB
    parse_processes: PositiveInt = 2
    model_cache_bytes: PositiveInt = 256 * MIB

    @property
    def records_url(self) -> str:
        return self.database_url or f"sqlite:///{self.data_dir / 'records.sqlite3'}"

    @property
    def queue_url(self) -> str:
        return self.broker_url or f"sqla+sqlite:///{self.data_dir / 'queue.sqlite3'}"

    @field_validator("data_dir")
    @classmethod
    def _absolute(cls, folder: Path) -> Path:
        return folder.expanduser().absolute()

    @field_validator("webhook_allow", mode="before")
    @classmethod
    def _split(cls, value: object) -> object:
        return value.replace(",", " ").split() if isinstance(value, str) else value
