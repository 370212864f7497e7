"""Figures about the whole service, for monitoring."""

from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass
from typing import get_args

from sqlalchemy import Connection, func, select

from models.spec.job import Device
from store.database.connection import Database, now, upsert
from store.database.tables import jobs, tallies, webhooks, workers
from store.records.job import FINAL, UNFINISHED

DURATION_BOUNDS = (0.5, 1, 2.5, 5, 10, 30, 60, 300, 900, 3600, 4 * 3600, 24 * 3600, float("inf"))


@dataclass(frozen=True)
class Figures:
    """Totals of finished jobs never fall, even when jobs are deleted."""

    unfinished: dict[str, int]  # by status
    queued: dict[str, int]  # by device asked for
    oldest_queued_seconds: dict[str, float]  # by device asked for
    workers: dict[str, int]  # by device
    finished: dict[str, int]  # by status
    failures: dict[str, int]  # by error code
    duration_buckets: list[tuple[float, int]]  # cumulative, by upper bound; start to finish
    duration_seconds: float
    pending_webhooks: int


def tally(db: Connection, status: str, code: str, seconds: float) -> None:
    row = {"status": status, "code": code, "bucket": bisect_left(DURATION_BOUNDS, seconds)}
    more = {"jobs": tallies.c.jobs + 1, "seconds": tallies.c.seconds + seconds}
    statement = upsert(db, tallies).values(**row, jobs=1, seconds=seconds)
    db.execute(statement.on_conflict_do_update(index_elements=list(row), set_=more))


def read_figures(database: Database) -> Figures:
    count = func.count().label("jobs")
    with database.read() as db:
        active = db.execute(
            select(jobs.c.status, jobs.c.device, count, (now - func.min(jobs.c.created_at)))
            .where(jobs.c.status.in_(UNFINISHED))
            .group_by(jobs.c.status, jobs.c.device)
        ).all()
        devices = db.scalars(select(workers.c.device).where(workers.c.expires_at > now)).all()
        ended = db.execute(select(tallies)).all()
        owed = db.execute(select(count).where(webhooks.c.due_at.is_not(None))).scalar_one()

    queued = {device: (n, age) for status, device, n, age in active if status == "queued"}
    failures: Counter[str] = Counter()
    for row in ended:
        if row.code:
            failures[row.code] += row.jobs
    return Figures(
        unfinished={s: sum(row.jobs for row in active if row.status == s) for s in UNFINISHED},
        queued={device: queued.get(device, (0, 0))[0] for device in get_args(Device)},
        oldest_queued_seconds={
            device: queued.get(device, (0, 0))[1] for device in get_args(Device)
        },
        workers={device: devices.count(device) for device in ("cpu", "gpu")},
        finished={s: sum(row.jobs for row in ended if row.status == s) for s in FINAL},
        failures=dict(failures),
        duration_buckets=[
            (bound, sum(row.jobs for row in ended if row.bucket <= bucket))
            for bucket, bound in enumerate(DURATION_BOUNDS)
        ],
        duration_seconds=sum(row.seconds for row in ended),
        pending_webhooks=owed,
    )
