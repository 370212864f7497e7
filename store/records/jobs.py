"""Reading jobs. Another owner's job does not exist."""

import json
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, Select, bindparam, select

from models.plan.types import Plan
from models.results import Epoch
from store.database.connection import Database
from store.database.tables import epochs, jobs, labels, plans
from store.errors import NotFound
from store.files.files import Files
from store.ids import digest, missing, plausible
from store.records.job import ARTIFACTS, JOB_VIEW, Artifact, Status, StoredJob, stored_job
from store.records.pages import Page, paged, position

_OWNED = (jobs.c.id == bindparam("id")) & (jobs.c.owner == bindparam("owner"))
_ONE_JOB = JOB_VIEW.where(_OWNED)
_SEQ = select(jobs.c.seq).where(_OWNED)
_PLAN = select(plans.c.plan).join_from(jobs, plans).where(_OWNED)
_ARTIFACTS = select(jobs.c.artifacts, jobs.c.artifact_folder).where(_OWNED)


class Revision(NamedTuple):
    """`number` grows whenever the status, progress or epochs change."""

    status: Status
    number: int


class Jobs:
    def __init__(self, database: Database, files: Files) -> None:
        self._database = database
        self._files = files

    def get(self, owner: str, job_id: str) -> StoredJob:
        with self._database.read() as db:
            return read_job(db, owner, job_id)

    def page(
        self,
        owner: str,
        *,
        status: Status | None = None,
        metadata: Mapping[str, str] | None = None,
        limit: int = 50,
        after: str | None = None,
    ) -> Page[StoredJob]:
        """Newest first. A number or boolean in metadata matches its JSON spelling."""
        query, order = JOB_VIEW.where(jobs.c.owner == owner), jobs.c.seq
        wanted = [label(owner, key, value) for key, value in (metadata or {}).items()]
        if wanted:
            # Walking the first label's index, not all the owner's jobs, keeps a rare value cheap.
            query = JOB_VIEW.join(labels).where(labels.c.digest == wanted[0])
            order = labels.c.job
        for other in wanted[1:]:
            alias = labels.alias()
            query = query.where(
                select(alias).where(alias.c.digest == other, alias.c.job == jobs.c.seq).exists()
            )
        if status is not None:
            query = query.where(jobs.c.status == status)
        query = query.where(order < position(after)).order_by(order.desc()).limit(limit + 1)
        with self._database.read() as db:
            return paged(db.execute(query).all(), limit, stored_job)

    def revisions(self, job_ids: Collection[str]) -> dict[str, Revision]:
        """One query for any number of waiting clients. Deleted jobs are left out."""
        query = select(*jobs.c["id", "status", "revision"]).where(jobs.c.id.in_(job_ids))
        with self._database.read() as db:
            return {row.id: Revision(row.status, row.revision) for row in db.execute(query)}

    def plan(self, owner: str, job_id: str) -> Plan:
        with self._database.read() as db:
            return Plan.model_validate_json(_owned(db, _PLAN, owner, job_id).plan)

    def epochs_json(
        self, owner: str, job_id: str, *, after: int = 0, limit: int | None = None
    ) -> list[tuple[int, str]]:
        """Each epoch's number, and its `Epoch` as JSON."""
        with self._database.read() as db:
            job = _owned(db, _SEQ, owner, job_id).seq
            query = (
                select(epochs.c.epoch, epochs.c.scores)
                .where(epochs.c.job == job, epochs.c.epoch > max(0, min(after, 2**31 - 1)))
                .order_by(epochs.c.epoch)
                .limit(limit)
            )
            return [(epoch, scores) for epoch, scores in db.execute(query)]

    def epochs(self, owner: str, job_id: str, *, after: int = 0) -> list[Epoch]:
        rows = self.epochs_json(owner, job_id, after=after)
        return [Epoch.model_validate_json(scores) for _, scores in rows]

    def artifact(self, owner: str, job_id: str, name: str) -> tuple[Artifact, Path]:
        """The artifact's record, and its file on this machine's disk."""
        with self._database.read() as db:
            row = _owned(db, _ARTIFACTS, owner, job_id)
        known = {artifact.name: artifact for artifact in ARTIFACTS.validate_json(row.artifacts)}
        if name not in known:
            choices = f"It has {', '.join(known)}." if known else "It has none."
            raise NotFound(f"The job has no artifact {name[:80]!r}. {choices}")
        try:
            return known[name], self._files.local(f"{row.artifact_folder}/{name}")
        except FileNotFoundError:
            raise NotFound(f"{name} is no longer in the file store.") from None


def read_job(db: Connection, owner: str, job_id: str) -> StoredJob:
    return stored_job(_owned(db, _ONE_JOB, owner, job_id))


def label(owner: str, key: str, value: object) -> str:
    return digest(owner, key, value if isinstance(value, str) else json.dumps(value))


def _owned(db: Connection, query: Select[Any], owner: str, job_id: str) -> Row[Any]:
    row = db.execute(query, {"id": plausible(job_id), "owner": owner}).first()
    if row is None:
        raise missing("job", job_id)
    return row
