"""Datasets. Each owner has their own records; equal content is stored once."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

from sqlalchemy import Connection, delete, insert, select

from models.data.info import DatasetInfo
from models.spec.data import BUILTIN
from store.database.connection import Database, now, upsert
from store.database.tables import contents, datasets, jobs
from store.errors import InUse, NotFound
from store.files.files import Files
from store.files.garbage import discard, reprieve
from store.ids import digest, missing, new_id, plausible
from store.records.deletions import note_deleted, was_deleted
from store.records.job import UNFINISHED, timestamp
from store.records.pages import AnyRow, Page, paged, position

ABANDONED_SECONDS = 24 * 3600

_VIEW = select(*datasets.c["seq", "id", "name", "created_at"], contents.c.info).join(contents)


class DatasetRecord(DatasetInfo):
    id: str
    name: str
    created_at: datetime | None = None


class Datasets:
    """`content` names an upload's bytes and options together, in any stable way."""

    def __init__(self, database: Database, files: Files) -> None:
        self._database = database
        self._files = files

    def find(self, owner: str, content: str) -> DatasetRecord | None:
        """The owner's dataset of this content. Whether another owner has it must never show."""
        with self._database.read() as db, suppress(NotFound):
            return _read(db, owner, _dataset_id(owner, digest(content)))
        return None

    def add(
        self, owner: str, name: str, content: str, folder: Path, info: DatasetInfo
    ) -> DatasetRecord:
        """Store a parsed upload. The files in `folder` are used up."""
        with self._publishing(digest(content), folder, info) as db:
            return _link(db, owner, name, digest(content))

    def add_builtin(self, dataset_id: str, folder: Path, info: DatasetInfo) -> None:
        """Store `builtin:NAME` for all owners and workers. Until then `folder` cannot find it."""
        with self._publishing(dataset_id, folder, info):
            pass

    def get(self, owner: str, dataset_id: str) -> DatasetRecord:
        with self._database.read() as db:
            return _read(db, owner, dataset_id)

    def page(self, owner: str, *, limit: int = 50, after: str | None = None) -> Page[DatasetRecord]:
        """The owner's uploads, newest first."""
        query = _VIEW.where(datasets.c.owner == owner, datasets.c.seq < position(after))
        with self._database.read() as db:
            rows = db.execute(query.order_by(datasets.c.seq.desc()).limit(limit + 1)).all()
        return paged(rows, limit, _record)

    def folder(self, owner: str, dataset_id: str) -> Path:
        """The files of an upload or a stored built-in, on this machine's disk."""
        with self._database.read() as db:
            key = folder_key(db, owner, dataset_id)
        try:
            return self._files.local(key)
        except FileNotFoundError:
            raise missing("dataset", dataset_id) from None

    def delete(self, owner: str, dataset_id: str) -> bool:
        """False if the owner never had it. Raises `InUse` while a job needs it."""
        dataset_id = plausible(dataset_id)
        owned = (datasets.c.id == dataset_id) & (datasets.c.owner == owner)
        needing = select(jobs.c.id).where(
            jobs.c.status.in_(UNFINISHED), jobs.c.dataset == dataset_id
        )
        with self._database.write() as db:
            content = db.scalar(delete(datasets).where(owned).returning(datasets.c.content))
            if content is None:
                return was_deleted(db, owner, dataset_id)
            note_deleted(db, owner, dataset_id)
            if job_id := db.scalar(needing.limit(1)):
                raise InUse(f"The job {job_id} needs this dataset. Cancel it, or let it finish.")
            if db.scalar(select(datasets.c.id).where(datasets.c.content == content).limit(1)):
                return True
            last = delete(contents).where(contents.c.id == content).returning(contents.c.folder)
            key = db.execute(last).scalar_one()
            discard(db, key)
        self._files.remove(key)
        return True

    @contextmanager
    def _publishing(self, content: str, folder: Path, info: DatasetInfo) -> Iterator[Connection]:
        """Files count as garbage until the transaction that records them, so a crash leaks none."""
        key = f"datasets/{new_id('data')}"
        with self._database.write() as db:
            discard(db, key, after=ABANDONED_SECONDS)
        try:
            for file in list(folder.iterdir()):
                self._files.put(file, f"{key}/{file.name}")
        except OSError:
            self._files.remove(key)
            raise
        with self._database.write() as db:
            row = {"id": content, "folder": key, "info": info.model_dump_json()}
            new = upsert(db, contents).values(row).on_conflict_do_nothing()
            won = db.scalar(new.returning(contents.c.id)) is not None
            if won:
                reprieve(db, key)
            yield db
        if not won:
            self._files.remove(key)


def folder_key(db: Connection, owner: str, dataset_id: str) -> str:
    query = select(contents.c.folder)
    if dataset_id.startswith(BUILTIN):
        query = query.where(contents.c.id == plausible(dataset_id))
    else:
        query = query.join(datasets).where(
            datasets.c.id == plausible(dataset_id), datasets.c.owner == owner
        )
    key: str | None = db.scalar(query)
    if key is None:
        raise missing("dataset", dataset_id)
    return key


def _dataset_id(owner: str, content: str) -> str:
    return f"ds_{digest(owner, content)[:20]}"


def _link(db: Connection, owner: str, name: str, content: str) -> DatasetRecord:
    dataset_id = _dataset_id(owner, content)
    if not db.scalar(select(datasets.c.id).where(datasets.c.id == dataset_id)):
        row = {"id": dataset_id, "owner": owner, "name": json.dumps(name), "content": content}
        db.execute(insert(datasets).values(**row, created_at=now))
    return _read(db, owner, dataset_id)


def _read(db: Connection, owner: str, dataset_id: str) -> DatasetRecord:
    query = _VIEW.where(datasets.c.id == plausible(dataset_id), datasets.c.owner == owner)
    row = db.execute(query).first()
    if row is None:
        raise missing("dataset", dataset_id)
    return _record(row)


def _record(row: AnyRow) -> DatasetRecord:
    own = {"id": row.id, "name": json.loads(row.name), "created_at": timestamp(row.created_at)}
    return DatasetRecord.model_validate(json.loads(row.info) | own)
