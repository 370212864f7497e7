"""The outbox of webhook events. An event is owed until it is delivered or out of tries."""

import json
from dataclasses import dataclass, field

from sqlalchemy import delete, select, update

from store.database.connection import Database, now
from store.database.tables import jobs, owners, webhooks

# About two days in all.
RETRY_SECONDS = (1, 2, 5, 10, 30, 60, 300, 900, 3600, 3 * 3600, 8 * 3600, 12 * 3600, 24 * 3600)


@dataclass(frozen=True)
class Delivery:
    """`id` is the `webhook-id`, the same on every try."""

    job_id: str
    url: str
    secret: str = field(repr=False)
    payload: str
    attempts: int

    @property
    def id(self) -> str:
        return self.job_id.replace("job_", "msg_")


class Outbox:
    def __init__(self, database: Database) -> None:
        self._database = database

    def claim(self, *, limit: int, lease_seconds: float) -> list[Delivery]:
        """Events that are due. One that is not recorded within the lease is due again."""
        due = (
            select(webhooks, owners.c.webhook_secret)
            .join_from(webhooks, owners, owners.c.name == webhooks.c.owner)
            .where(webhooks.c.due_at <= now)
            .order_by(webhooks.c.due_at)
            .limit(limit)
        )
        with self._database.read() as db:
            if db.execute(due).first() is None:
                return []
        with self._database.write(durable=False) as db:
            rows = db.execute(due).all()
            claimed = webhooks.c.job_id.in_([row.job_id for row in rows])
            db.execute(update(webhooks).where(claimed).values(due_at=now + lease_seconds))
        return [
            Delivery(r.job_id, json.loads(r.target), r.webhook_secret, r.payload, r.attempts)
            for r in rows
        ]

    def record(self, delivery: Delivery, error: str | None) -> None:
        """Record a try: delivered if there is no `error`, else due again after a back-off."""
        status, due_at = "delivered", None
        if error is not None:
            status, error = "failed", error.replace("\0", "")
            if delivery.attempts < len(RETRY_SECONDS):
                status, due_at = "pending", now + RETRY_SECONDS[delivery.attempts]
        this = webhooks.c.job_id == delivery.job_id
        change = update(webhooks).where(this, webhooks.c.status == "pending")
        has_job = select(jobs.c.id).where(jobs.c.id == delivery.job_id).exists()
        with self._database.write(durable=False) as db:
            attempts = webhooks.c.attempts + 1
            db.execute(
                change.values(status=status, attempts=attempts, last_error=error, due_at=due_at)
            )
            db.execute(delete(webhooks).where(this, webhooks.c.status != "pending", ~has_job))
