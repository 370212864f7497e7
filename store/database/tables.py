"""The tables. Times are seconds since 1970 by the database's clock; documents are JSON text."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
)
from sqlalchemy.types import TypeEngine

metadata = MetaData()
Serial = BigInteger().with_variant(Integer(), "sqlite")


def required(name: str, kind: type[TypeEngine[Any]], **options: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, **options)


def job_column(**options: Any) -> Column[Any]:
    return Column(
        "job", BigInteger, ForeignKey("jobs.seq", ondelete="CASCADE"), nullable=False, **options
    )


owners = Table(
    "owners",
    metadata,
    Column("name", Text, primary_key=True),
    required("webhook_secret", Text),
    required("turn", Double),
)

keys = Table(
    "keys",
    metadata,
    Column("id", Text, primary_key=True),
    required("digest", Text, unique=True),
    required("owner", Text),
    required("bootstrap", Boolean),
    required("created_at", Double),
    Column("revoked_at", Double),
)

# Parsed data, shared by every dataset with the same bytes and options.
contents = Table(
    "contents",
    metadata,
    Column("id", Text, primary_key=True),
    required("folder", Text),
    required("info", Text),
)

datasets = Table(
    "datasets",
    metadata,
    Column("seq", Serial, primary_key=True),
    required("id", Text, unique=True),
    required("owner", Text),
    required("name", Text),
    Column("content", Text, ForeignKey("contents.id"), nullable=False, index=True),
    required("created_at", Double),
    Index("ix_datasets_owner", "owner", "seq"),
    sqlite_autoincrement=True,
)

jobs = Table(
    "jobs",
    metadata,
    Column("seq", Serial, primary_key=True),
    required("id", Text, unique=True),
    required("owner", Text),
    required("status", Text),
    required("revision", Integer),
    required("attempts", Integer),
    required("device", Text),
    required("dataset", Text),
    # The job's place in line, while it has tasks that wait to be admitted.
    Column("turn", Double),
    Column("timeout_seconds", Double),
    required("created_at", Double),
    Column("started_at", Double),
    Column("finished_at", Double, index=True),
    Column("request_key", Text, unique=True),
    Column("request_digest", Text),
    Column("artifact_folder", Text),
    required("name", Text),
    required("progress", Text),
    required("warnings", Text),
    required("error", Text),
    required("artifacts", Text),
    required("spec", Text),
    required("result", Text),
    Index("ix_jobs_owner", "owner", "seq"),
    Index("ix_jobs_owner_status", "owner", "status", "seq"),
    Index("ix_jobs_status", "status", "device", "created_at"),
    Index("ix_jobs_turn", "owner", "device", "turn"),
    sqlite_autoincrement=True,
)

plans = Table(
    "plans",
    metadata,
    job_column(primary_key=True),
    required("dataset_folder", Text),
    required("plan", Text),
)

# One row per metadata entry, as a digest of its owner, key and value.
labels = Table(
    "labels",
    metadata,
    Column("digest", Text, primary_key=True),
    job_column(primary_key=True, index=True),
)

epochs = Table(
    "epochs",
    metadata,
    job_column(primary_key=True),
    Column("epoch", Integer, primary_key=True),
    required("scores", Text),
)

# Rows last only as long as their job is unfinished.
tasks = Table(
    "tasks",
    metadata,
    Column("id", Serial, primary_key=True),
    job_column(),
    required("state", Text),
    required("token", Integer),
    required("losses", Integer),
    # The blocked task that waits for this one.
    Column("follower", BigInteger, index=True),
    Column("worker", Text),
    # When a running task's lease ends, or a sent one is sent again.
    Column("due_at", Double),
    Column("checkpoint", Text),
    Column("output", Text),
    required("work", Text),
    Index("ix_tasks_job", "job", "state", "id"),
    Index("ix_tasks_state", "state"),
    sqlite_autoincrement=True,
)

workers = Table(
    "workers",
    metadata,
    Column("id", Text, primary_key=True),
    required("host", Text),
    required("pid", Integer),
    required("device", Text),
    Column("gpu", Text),
    required("threads", Integer),
    required("ready", Boolean),
    required("started_at", Double),
    required("seen_at", Double),
    required("expires_at", Double),
)

# No foreign key: an event is still owed after its job is deleted.
webhooks = Table(
    "webhooks",
    metadata,
    Column("job_id", Text, primary_key=True),
    required("owner", Text),
    required("target", Text),
    required("status", Text),
    required("attempts", Integer),
    Column("last_error", Text),
    Column("payload", Text),
    Column("due_at", Double, index=True),
)

deletions = Table(
    "deletions",
    metadata,
    Column("digest", Text, primary_key=True),
    required("deleted_at", Double, index=True),
)

# Folders to remove, but for the sub-folder `keep`.
garbage = Table(
    "garbage",
    metadata,
    Column("folder", Text, primary_key=True),
    Column("keep", Text),
    required("swept", Boolean),
    required("due_at", Double, index=True),
)

# Finished jobs, counted apart from their records so that deleting one changes no total.
tallies = Table(
    "tallies",
    metadata,
    Column("status", Text, primary_key=True),
    Column("code", Text, primary_key=True),
    Column("bucket", Integer, primary_key=True),
    required("jobs", BigInteger),
    required("seconds", Double),
)
